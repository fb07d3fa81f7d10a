"""One stay's explanation."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.schema import Record
from protodoctor.explain.decomposition import Weights, decompose
from protodoctor.explain.describe import describe_course, describe_patient, late_levels
from protodoctor.features.cohort import Cohort, StayId
from protodoctor.models.card import Card
from protodoctor.models.interface import Model
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.prototype.courses import CourseNetwork
from protodoctor.models.storage import find_entry
from protodoctor.prediction.events_file import Events
from protodoctor.prediction.predict import one_stay

NOTICE = "This is a research tool and not a medical device."


class Share(Record):
    """A prototype's part in one prediction. `stay_id` is the training stay that it is."""

    id: int
    stay_id: StayId
    contribution: float  # to the logit
    description: str
    training_stays: int  # that are nearest to it
    training_deaths: int


class CourseShare(Share):
    strength: float


class Explanation(Record):
    """baseline + cohort.contribution + the courses' contributions = logit(risk)."""

    stay_id: StayId
    risk: float
    risk_unadjusted: float  # without the course-by-cohort adjustment
    baseline: float
    cohort: Share
    courses: list[CourseShare]  # the largest contribution first
    notice: str = NOTICE

    @property
    def best_match(self) -> CourseShare:
        return max(self.courses, key=lambda course: course.strength)


@dataclass(frozen=True)
class Case:
    """An explanation, with the stays that its figure draws."""

    explanation: Explanation
    card: Card
    patient: Cohort
    prototypes: Cohort


def logistic(logit: float) -> float:
    return math.exp(-float(np.logaddexp(0, -logit)))


def study_case(model: Model, events: Events, stay: StayId | None, hour: int | None = None) -> Case:
    """Explain `stay`, or the only stay of `events`."""
    if not isinstance(model, NetworkModel) or not isinstance(model.network, CourseNetwork):
        name = model.card.recipe.name
        raise InputError(
            f"The model is {name}, whose risk does not split into courses. It offers "
            f"`protodoctor predict`, and {find_entry(model.card, Path(name)).offers}. "
            "To explain a stay, name a protodoctor model."
        )
    patient = one_stay(model, events, stay, hour)
    prototypes = model.prototypes
    explanation = _explain(model, model.network, patient, prototypes)
    return Case(explanation, model.card, patient, prototypes)


def _explain(
    model: NetworkModel, network: CourseNetwork, patient: Cohort, prototypes: Cohort
) -> Explanation:
    schema, weights = patient.schema, Weights.of(network)
    parts, levels = decompose(network, model.stays(patient)), late_levels(prototypes.grid, schema)
    courses = [
        CourseShare(
            id=weights.course_ids[k],
            stay_id=stay,
            strength=parts.strengths[0, k],
            contribution=parts.course_shares[0, k],
            description=describe_course(levels[prototypes.rows_of([stay])], schema),
            training_stays=weights.cases[k].sum(),
            training_deaths=weights.cases[k, :, 1].sum(),
        )
        for k, stay in enumerate(model.stay_ids(weights.course_stays))
    ]
    c = int(parts.cohort[0])
    (stay,) = model.stay_ids([int(network.cohort_parts()[1][c])])
    statics = prototypes.stays.row(by_predicate=pl.col("stay_id") == stay, named=True)
    cohort = Share(
        id=c,
        stay_id=stay,
        contribution=parts.cohort_share[0],
        description=", ".join(f"{k}: {v}" for k, v in describe_patient(statics, schema).items()),
        training_stays=weights.cases[:, c].sum(),
        training_deaths=weights.cases[:, c, 1].sum(),
    )
    logit = weights.baseline + cohort.contribution + parts.course_shares.sum()
    return Explanation(
        stay_id=patient.stays["stay_id"][0],
        risk=model.risks(patient)[0],
        risk_unadjusted=logistic(logit - parts.adjustment[0]),
        baseline=weights.baseline,
        cohort=cohort,
        courses=sorted(courses, key=lambda course: -abs(course.contribution)),
    )
