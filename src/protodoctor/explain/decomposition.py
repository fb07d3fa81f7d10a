"""Split ProtoDoctor's logit into a baseline, the cohort's share and each course's."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from protodoctor.explain.survey import Blend, Prototypes, Survey
from protodoctor.features.cohort import Cohort
from protodoctor.models.interface import Model
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.prototype.courses import CourseNetwork
from protodoctor.models.prototype.pahnet import PahNet
from protodoctor.models.prototype.plus import ProtoDoctorPlus


def array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().double().numpy()


def merge_twins(stay_ids: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Return the first prototype of each different stay, and 0/1 (prototype, merged prototype)."""
    ids = stay_ids.numpy()
    first = np.sort(np.unique(ids, return_index=True)[1])
    return first, (ids[:, None] == ids[first]).astype(np.float64)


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


def survey_network(model: Model, cohort: Cohort) -> Survey:
    assert isinstance(model, NetworkModel) and isinstance(model.network, CourseNetwork)
    network, stays, calibration = model.network, model.stays(cohort), model.card.calibration
    weights, slope = Weights.of(network), calibration.slope
    strengths = array(network.likeness(stays))[:, weights.course_ids]
    member, cohort_stays = network.cohort(stays).numpy(), network.cohort_parts()[1].numpy()
    adjustments, excess = slope * weights.interaction.T[member], strengths - weights.mean_state
    whole_stay = Blend(
        organ=None,
        variables=list(range(len(cohort.schema.variables))),
        courses=np.broadcast_to(np.arange(len(weights.course)), strengths.shape),
        strengths=strengths,
        contributions=(slope * weights.course + adjustments) * excess,
    )
    return Survey(
        courses=Prototypes(weights.course_ids, weights.course_stays, weights.cases.sum(axis=1)),
        cohorts=Prototypes(np.arange(len(cohort_stays)), cohort_stays, weights.cases.sum(axis=0)),
        is_blended=isinstance(network, ProtoDoctorPlus),
        baseline=slope * weights.baseline + calibration.intercept,
        cohort=member,
        cohort_share=slope * (weights.average_patients[member] - weights.baseline),
        blends=[whole_stay],
        state=excess,
        adjustments=adjustments,
    )


def match_prototypes(
    model: Model, training: Cohort, cohort: Cohort
) -> tuple[np.ndarray, np.ndarray | None]:
    """For a network with no courses, return the number of each stay's nearest prototype.

    Where the prototypes' contributions add up, return those too, as (stay, merged prototype).
    """
    assert isinstance(model, NetworkModel)
    network = model.network
    _, twins = merge_twins(network.prototype_stays())
    likeness = array(network.likeness(model.stays(cohort)))
    numbers = network.prototype_stays().numpy()[likeness.argmax(axis=1)]
    if not isinstance(network, PahNet):
        return numbers, None
    mean = array(network.likeness(model.stays(training))).mean(axis=0)
    return numbers, (likeness - mean) * array(network.output.weight) @ twins
