"""The parts of some samples' log odds, in one form for every model that can explain."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from protodoctor.features.cohort import Cohort
from protodoctor.models.interface import Model
from protodoctor.models.prototype.organs import OrganModel


@dataclass(frozen=True)
class Prototypes:
    """A model's courses, or its cohorts."""

    ids: np.ndarray
    numbers: np.ndarray  # by which the model cites their training samples
    cases: np.ndarray  # prototype, outcome: the training samples that are nearest to each


@dataclass(frozen=True)
class Blend:
    """The courses that stand for one organ, or for the whole stay, in each sample."""

    organ: str | None
    variables: list[int]
    courses: np.ndarray  # sample, slot: positions among the model's courses
    strengths: np.ndarray  # likewise. All are 0 where nothing of the organ was measured
    contributions: np.ndarray  # likewise

    @property
    def strongest(self) -> np.ndarray:
        """Each sample's leading citation, or -1 if it has none."""
        own = np.take_along_axis(self.courses, self.strengths.argmax(axis=1)[:, None], axis=1)
        return np.where(self.strengths.any(axis=1), own[:, 0], -1)


@dataclass(frozen=True)
class Survey:
    """baseline + cohort_share + the blends' contributions is the logit of each sample's risk."""

    courses: Prototypes
    cohorts: Prototypes
    is_blended: bool  # whether strengths are shares that add up to 1, or else similarities
    baseline: float
    cohort: np.ndarray  # sample: a position among the cohorts
    cohort_share: np.ndarray
    blends: list[Blend]
    # The course-by-cohort adjustment is the product of these two, summed over their columns.
    state: np.ndarray  # sample, column: what follows from the measurements
    adjustments: np.ndarray  # sample, column: what follows from the static values

    @property
    def by_organ(self) -> bool:
        return self.blends[0].organ is not None

    @property
    def totals(self) -> np.ndarray:
        """(sample, blend): what each organ adds."""
        return np.stack([blend.contributions.sum(axis=1) for blend in self.blends], axis=1)

    @property
    def logits(self) -> np.ndarray:
        return np.asarray(self.baseline + self.cohort_share + self.totals.sum(axis=1))

    @property
    def adjustment(self) -> np.ndarray:
        return np.asarray((self.state * self.adjustments).sum(axis=1))

    @property
    def nearest(self) -> np.ndarray:
        """Each sample's strongest course, in the organ that stands out most before adjustment."""
        strongest = np.stack([blend.strongest for blend in self.blends], axis=1)
        leading = np.abs(self.state).argmax(axis=1) if self.by_organ else 0
        return np.asarray(strongest[np.arange(len(strongest)), leading])


def can_explain(model: Model) -> bool:
    return isinstance(model, OrganModel) or hasattr(getattr(model, "network", None), "cohort_parts")


def survey(model: Model, cohort: Cohort) -> Survey:
    """Split the log odds that a model gives a cohort, under the model's calibration."""
    if isinstance(model, OrganModel):
        return _survey_organs(model, cohort)
    from protodoctor.explain.decomposition import survey_network  # only networks wait for PyTorch

    return survey_network(model, cohort)


def _survey_organs(model: OrganModel, cohort: Cohort) -> Survey:
    parts, tables, blends, first = model.parts(cohort), model.tables, [], 0
    contributions = parts.contributions
    for k, (organ, variables) in enumerate(model.organs.items()):
        own = first + parts.courses[:, k], parts.strengths[:, k], contributions[:, k]
        blends.append(Blend(organ, variables, *own))
        first += len(model.courses[organ].numbers) if organ in model.courses else 0
    numbers = np.concatenate([courses.numbers for courses in model.courses.values()])
    cases = np.concatenate([courses.cases for courses in model.courses.values()])
    cohorts = np.arange(len(tables["cohort_numbers"]))
    return Survey(
        courses=Prototypes(np.arange(len(numbers)), numbers, cases),
        cohorts=Prototypes(cohorts, tables["cohort_numbers"], tables["cohort_cases"]),
        is_blended=True,
        baseline=parts.baseline,
        cohort=model.cohorts_of(cohort),
        cohort_share=parts.cohort,
        blends=blends,
        state=parts.unscaled.sum(axis=2),
        adjustments=parts.scales - 1,
    )


def cited_rows(model: Model, numbers: np.ndarray) -> np.ndarray:
    """Return the rows of `model.prototypes` that hold some cited samples."""
    return np.searchsorted(_cited_numbers(model), numbers)


@lru_cache(maxsize=1)
def _cited_numbers(model: Model) -> np.ndarray:
    return np.array([cited.number for cited in model.card.cited])
