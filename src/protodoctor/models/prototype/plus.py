"""ProtoDoctor+: a stay is a blend of a few training stays, and its logit is the blend of theirs.

An encoder learns the risk, from outcomes and from a teacher. Projection then keeps it only as a
measure of likeness: two courses are alike when they are as severe, and the same variables make
them so. Two patients are alike when the encoder weighs the same courses alike for both.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from protodoctor.metrics.calibration import calibration
from protodoctor.models.nn.network import Shape, Stays
from protodoctor.models.prototype.blending import blend, fit_weights, medoids
from protodoctor.models.prototype.courses import CourseNetwork
from protodoctor.models.prototype.evidence import JOINED, Evidence
from protodoctor.models.prototype.landmarks import trusted_slope

if TYPE_CHECKING:
    from protodoctor.models.prototype.teacher import Teacher

LESSON_WEIGHT = 5.0
SEVERITY_WEIGHT = 2.0  # in a distance, against 1 for all the variables' evidence together
REACH = 2.0  # the squared distance, beyond the nearest course's, that a blend can span
TILT = 0.35  # of k-means towards the severe stays, which are few and differ most
DEMOGRAPHIC_WEIGHT = 0.3
LEAST_LEAD = 0.015  # of the training stays, whose explanation a course must lead to be kept
PAIRINGS = 4  # other patients' static values that each training course is weighed with


class ProtoDoctorPlus(CourseNetwork):
    reads = "trends"
    seed: Tensor
    typical_statics: Tensor
    typical_parts: Tensor  # variable, 1 + JOINED: the training stays' mean
    stretch: Tensor
    courses: Tensor
    course_totals: Tensor  # the encoder's summed parts for each course
    cohorts: Tensor
    cohort_weight: Tensor
    cohort_stays: Tensor

    def __init__(
        self, shape: Shape, courses: int, cohorts: int, teachers: int, teacher_rate: float
    ) -> None:
        courses, cohorts = min(courses, shape.training_stays), min(cohorts, shape.training_stays)
        super().__init__(courses, cohorts)
        self.encoder, self.teaching = Evidence(shape), (teachers, teacher_rate)
        self.teacher: Teacher | None = None
        self.lessons: tuple[Tensor, ...] = ()
        variables = len(shape.channels)
        sizes = {
            "typical_statics": [shape.statics],
            "typical_parts": [variables, 1 + JOINED],
            "stretch": [1 + variables],
            "courses": [courses, 1 + variables],
            "course_totals": [courses, 1 + JOINED],
            "course_weight": [courses],
            "cohorts": [cohorts, courses + shape.statics],
            "cohort_weight": [cohorts],
            "interaction": [courses, cohorts],
        }
        for name, size in sizes.items():
            self.register_buffer(name, torch.zeros(size))
        self.register_buffer("cohort_stays", torch.zeros(cohorts, dtype=torch.int64))
        self.register_buffer("seed", torch.randint(2**30, ()))
        self.register_load_state_dict_pre_hook(_take_sizes)

    def prepare(self, training: Stays) -> None:
        self.encoder.learn_ranks(training.grid)

    def before_epoch(self, training: Stays) -> None:
        if self.teacher is None:  # not in a checkpoint: a resumed run grows the same one again
            from protodoctor.models.prototype.teacher import Teacher

            ranked = self.encoder.rank(training.grid)
            self.teacher = Teacher(ranked, training, *self.teaching, int(self.seed))
        self.lessons = self.teacher.lessons()

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, Tensor | float]:
        if self.training:
            self.encoder.average()
            return self.encoder(self.encoder.rank(grid), statics, drops=True), self._learn(
                len(grid)
            )
        if not self.cases.any():  # not projected yet
            return self.encoder(self.encoder.rank(grid), statics), 0.0
        member = one_hot(self._nearest_cohort(statics), len(self.cohorts))
        return self.weigh(blend(self._place(self._parts(grid)), self.courses, REACH), member), 0.0

    def _learn(self, count: int) -> Tensor | float:
        if not self.lessons:
            return 0.0
        rows = torch.randint(len(self.lessons[0]), (count,))
        ranked, statics, risks = (lesson[rows] for lesson in self.lessons)
        return LESSON_WEIGHT * binary_cross_entropy_with_logits(
            self.encoder(ranked, statics), risks
        )

    def _parts(self, trends: Tensor) -> Tensor:
        return self.encoder.parts(self.encoder.rank(trends))

    def _place(self, parts: Tensor) -> Tensor:
        """Return the course's logit in a typical patient, then what each variable adds to it."""
        total = parts.sum(dim=0)
        severity = self.encoder.finish(total, self.typical_statics)
        without = self.encoder.finish(
            total - parts + self.typical_parts[:, None], self.typical_statics
        )
        return torch.cat([severity[None], severity - without]).T * self.stretch

    def _describe(self, statics: Tensor) -> Tensor:
        """Return the logits that the courses would have in these patients, and who they are."""
        logits = self.encoder.finish(self.course_totals, statics[:, None])
        return torch.cat(
            [logits * len(self.course_totals) ** -0.5, DEMOGRAPHIC_WEIGHT * statics], 1
        )

    def _nearest_cohort(self, statics: Tensor) -> Tensor:
        return (self._describe(statics)[:, None] - self.cohorts).square().sum(dim=2).argmin(dim=1)

    def embed(self, stays: Stays) -> Tensor:
        return self.scan(stays, lambda batch: self._place(self._parts(batch.grid)))

    def likeness(self, stays: Stays) -> Tensor:
        """Return each course's part in each stay's blend. Most are zero, and they add up to 1."""
        return blend(self.embed(stays), self.courses, REACH)

    def cohort(self, stays: Stays) -> Tensor:
        return self.scan(stays, lambda batch: self._nearest_cohort(batch.statics))

    def cohort_parts(self) -> tuple[Tensor, Tensor]:
        return self.cohort_weight, self.cohort_stays

    @torch.no_grad()
    def project(self, training: Stays) -> None:
        """Choose the prototypes, and fit the weights that make their blend match the encoder."""
        parts = self.scan(training, lambda batch: self._parts(batch.grid).transpose(0, 1))
        self.typical_statics, self.typical_parts = training.statics.mean(dim=0), parts.mean(dim=0)
        self.stretch.fill_(1)
        variances = self.embed(training).var(dim=0)
        self.stretch.fill_(float(variances[1:].sum() + 1e-12) ** -0.5)
        self.stretch[0] = SEVERITY_WEIGHT * float(variances[0] + 1e-12) ** -0.5
        places, totals, count = self.embed(training), parts.sum(dim=1), len(training)
        chosen = medoids(places, len(self.courses), (TILT * places[:, 0]).softmax(dim=0) * count)
        self.course_totals = totals[chosen]
        described = self.scan(training, lambda batch: self._describe(batch.statics))
        people = medoids(described, len(self.cohorts), torch.ones(count))
        self.cohorts, self.cohort_stays = described[people], training.ids[people]
        cohort = self.cohort(training)
        # Row 0 pairs each course with its own patient, and the others with other patients.
        pairs = torch.stack([torch.arange(count).roll(n) for n in range(PAIRINGS + 1)])
        targets = self.encoder.finish(totals, training.statics[pairs])
        while True:
            state = blend(places, places[chosen], REACH)
            fitted = fit_weights(state, cohort[pairs], targets, len(people))
            shares = state * (fitted[0] + fitted[2].T[cohort])
            leads = [one_hot(size.argmax(dim=1), len(chosen)) for size in (shares.abs(), state)]
            least = torch.stack(leads).sum(dim=1).amin(dim=0)
            if least.min() >= LEAST_LEAD * count:
                break
            chosen = chosen[torch.arange(len(chosen), device=least.device) != least.argmin()]
        self.course_weight, self.cohort_weight, self.interaction = fitted
        self.courses, self.course_stays = places[chosen], training.ids[chosen]
        self.mean_state = torch.zeros_like(self.course_weight)  # a course outside a blend adds 0
        self.count_cases(state, cohort, training.labels)

    @torch.no_grad()
    def calibrate(self, training: Stays, validation: Stays) -> None:
        """Scale the weights as the validation stays ask, then match the training stays' rate."""

        def outcomes(stays: Stays) -> tuple[np.ndarray, np.ndarray]:
            return stays.labels.cpu().numpy(), self.logits(stays).sigmoid().cpu().numpy()

        slope = trusted_slope(*outcomes(validation), float(validation.labels.sum()))
        for weight in (self.course_weight, self.cohort_weight, self.interaction):
            weight *= slope
        self.cohort_weight += calibration(*outcomes(training))["calibration_intercept"] or 0


def _take_sizes(network: ProtoDoctorPlus, state: dict[str, Tensor], *_: Any) -> None:
    """Projection drops prototypes, so saved buffers may be smaller than a fresh network's."""
    for name, buffer in network.named_buffers(recurse=False):
        buffer.resize_(state.get(name, buffer).shape)
