"""Which training stays belong to each of a model's courses and cohorts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from protodoctor.explain.decomposition import Parts, Weights, decompose
from protodoctor.explain.describe import describe_course, late_levels
from protodoctor.features.cohort import StayId, StoredCohort
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.prototype.courses import CourseNetwork
from protodoctor.models.storage import load_model


@dataclass(frozen=True)
class Survey:
    """One seed's view of some stays of its own cohort."""

    weights: Weights
    parts: Parts
    course_stays: list[StayId]
    cohort_stays: list[StayId]

    @classmethod
    def of(cls, folder: Path, cohort: StoredCohort, rows: np.ndarray) -> "Survey":
        model = load_model(folder)
        assert isinstance(model, NetworkModel)
        network = model.network
        assert isinstance(network, CourseNetwork)
        parts = decompose(network, model.stays(cohort.take(rows)))
        weights, people = Weights.of(network), network.cohort_parts()[1].tolist()
        return cls(weights, parts, model.stay_ids(weights.course_stays), model.stay_ids(people))

    @property
    def nearest(self) -> np.ndarray:
        return np.asarray(self.parts.strengths.argmax(axis=1))


@dataclass(frozen=True)
class Neighbourhood:
    """A prototype and the training stays nearest to it, as rows of the cohort."""

    id: int
    stay_id: StayId
    rows: np.ndarray
    description: str  # of the neighbours' medians, so of no single patient


def courses(survey: Survey, cohort: StoredCohort, rows: np.ndarray) -> list[Neighbourhood]:
    """Return the courses, deadliest first. `survey` is of the training stays, at `rows`."""
    found = []
    for k, (number, stay) in enumerate(
        zip(survey.weights.course_ids, survey.course_stays, strict=True)
    ):
        own = rows[survey.nearest == k]
        words = (
            describe_course(late_levels(cohort.grid[own], cohort.schema), cohort.schema)
            if len(own)
            else ""
        )
        found.append(Neighbourhood(int(number), stay, own, words))
    return _deadliest_first(found, cohort)


def cohorts(survey: Survey, cohort: StoredCohort, rows: np.ndarray) -> list[Neighbourhood]:
    found = [
        Neighbourhood(int(c), survey.cohort_stays[c], rows[survey.parts.cohort == c], "")
        for c in np.unique(survey.parts.cohort)
    ]
    return _deadliest_first(found, cohort)


def _deadliest_first(found: list[Neighbourhood], cohort: StoredCohort) -> list[Neighbourhood]:
    return sorted(found, key=lambda n: -cohort.labels[n.rows].sum() / max(1, len(n.rows)))
