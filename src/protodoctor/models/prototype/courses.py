"""The form of explanation that ProtoDoctor and ProtoDoctor+ share."""

import torch
from torch import Tensor

from protodoctor.models.nn.network import Network, Stays


class CourseNetwork(Network):
    """logit = (course_weight + interaction @ cohort) . state + cohort_weight . cohort."""

    course_weight: Tensor
    interaction: Tensor  # course, cohort
    course_stays: Tensor
    # Over the training stays, set by `project`, for explanations:
    mean_state: Tensor  # from which a course's contribution is measured
    cases: Tensor  # (course, cohort, outcome): the stays nearest to each course, by cohort

    def __init__(self, courses: int, cohorts: int) -> None:
        super().__init__()
        self.register_buffer("course_stays", torch.zeros(courses, dtype=torch.int64))
        self.register_buffer("mean_state", torch.zeros(courses))
        self.register_buffer("cases", torch.zeros(courses, cohorts, 2, dtype=torch.int64))

    def cohort_parts(self) -> tuple[Tensor, Tensor]:
        """Return each cohort's weight, and the id of the stay that it is."""
        raise NotImplementedError

    def cohort(self, stays: Stays) -> Tensor:
        raise NotImplementedError

    def weigh(self, state: Tensor, member: Tensor) -> Tensor:
        """Return logits. Outside training they are doubles, which their parts add up to."""
        precision = state.dtype if self.training else torch.float64
        state, member = state.to(precision), member.to(precision)
        weights = self.course_weight + member @ self.interaction.to(precision).T  # stay, course
        cohort_weight, _ = self.cohort_parts()
        return (weights * state).sum(dim=1) + member @ cohort_weight.to(precision)

    def count_cases(self, state: Tensor, cohort: Tensor, labels: Tensor) -> None:
        self.cases = cohort.new_zeros(*self.interaction.shape, 2)
        cell = state.argmax(dim=1), cohort, labels.long()
        self.cases.index_put_(cell, torch.ones_like(cohort), accumulate=True)

    def prototype_stays(self) -> Tensor:
        return self.course_stays
