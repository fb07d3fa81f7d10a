"""Split ProtoDoctor's logit into a baseline, the cohort's share and each course's."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from protodoctor.models.nn.network import Network, Stays
from protodoctor.models.prototype.courses import CourseNetwork


def array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().double().numpy()


def merge_twins(stay_ids: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Return the first prototype of each different stay, and 0/1 (prototype, merged prototype)."""
    ids = stay_ids.numpy()
    first = np.sort(np.unique(ids, return_index=True)[1])
    return first, (ids[:, None] == ids[first]).astype(np.float64)


def nearest_course(network: Network, stays: Stays) -> np.ndarray:
    """Return, for each stay, the position among the merged prototypes of the one most like it."""
    first, _ = merge_twins(network.prototype_stays())
    return np.asarray(array(network.likeness(stays))[:, first].argmax(axis=1))


@dataclass(frozen=True)
class Weights:
    """The last layer, with the prototypes that are one stay merged into one course."""

    course_ids: np.ndarray  # a course is known by the position of its first prototype
    course_stays: np.ndarray
    course: np.ndarray
    cohort: np.ndarray
    interaction: np.ndarray  # course, cohort
    mean_state: np.ndarray
    cases: np.ndarray  # course, cohort, outcome: the training stays nearest to each course

    @classmethod
    def of(cls, network: CourseNetwork) -> "Weights":
        first, twins = merge_twins(network.course_stays)
        return cls(
            course_ids=first,
            course_stays=network.course_stays.numpy()[first],
            course=array(network.course_weight) @ twins,
            cohort=array(network.cohort_parts()[0]),
            interaction=twins.T @ array(network.interaction),
            mean_state=array(network.mean_state)[first],
            cases=np.einsum("pm,pco->mco", twins, array(network.cases)).astype(int),
        )

    @property
    def average_patients(self) -> np.ndarray:
        """The logit, in each cohort, of a stay that is like the average training stay."""
        return np.asarray(self.mean_state @ (self.course[:, None] + self.interaction) + self.cohort)

    @property
    def baseline(self) -> float:
        return float(np.average(self.average_patients, weights=self.cases.sum(axis=(0, 2))))


@dataclass(frozen=True)
class Parts:
    """baseline + cohort_share + course_shares.sum(axis=1) is each stay's logit."""

    strengths: np.ndarray  # stay, course
    cohort: np.ndarray
    cohort_share: np.ndarray
    course_shares: np.ndarray  # stay, course
    adjustment: np.ndarray  # what dW adds to the logit, beyond what it adds to an average stay


def decompose(network: CourseNetwork, stays: Stays) -> Parts:
    weights = Weights.of(network)
    strengths = array(network.likeness(stays))[:, weights.course_ids]
    cohort = network.cohort(stays).numpy()
    adjustments = weights.interaction.T[cohort]
    excess = strengths - weights.mean_state
    return Parts(
        strengths=strengths,
        cohort=cohort,
        cohort_share=weights.average_patients[cohort] - weights.baseline,
        course_shares=(weights.course + adjustments) * excess,
        adjustment=(adjustments * excess).sum(axis=1),
    )
