"""What every model does: fit, predict, and hand over the arrays that it is stored as."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.features.cohort import Cohort, StayId
from protodoctor.features.hourly import HourlyCohort
from protodoctor.models.card import Card, Cited
from protodoctor.models.peers import Peers

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Workspace:
    """Where a fit runs, and where it keeps what it needs to go on after an interruption."""

    folder: Path
    key: str = ""  # names the data and the code, so that another run's state is not resumed
    device: str = "cpu"
    own_process: bool = False  # whether the fit may change how the whole process computes


class Model(ABC):
    """A card and some arrays. `code` is what the model's entry in the registry names."""

    def __init__(self, card: Card, code: Any = None) -> None:
        self.card, self.code = card, code
        self.cited_events: pl.DataFrame | None = None
        self.peers: Peers | None = None  # of a model that explains, unless it has format 1

    @property
    def settings(self) -> dict[str, Any]:
        return self.card.recipe.settings

    @abstractmethod
    def fit(self, training: Cohort, validation: Cohort, workspace: Workspace) -> None:
        """Learn, and note in `card.fitted` what was chosen. No model is given the test stays."""

    @abstractmethod
    def logits(self, cohort: Cohort) -> np.ndarray:
        """Return the log odds of each sample, before the card's calibration."""

    @abstractmethod
    def weights(self) -> Arrays:
        """Return all that `restore` needs."""

    @abstractmethod
    def restore(self, weights: Arrays) -> None:
        """Become the model that gave these weights."""

    def risks(self, cohort: Cohort) -> np.ndarray:
        calibration = self.card.calibration
        logits = np.concatenate([self.logits(own) for own in cohort.batches()], dtype=np.float64)
        return logistic(calibration.slope * logits + calibration.intercept)

    def other_risks(self, cohort: Cohort) -> Arrays:
        """Return, by name, the risks of any earlier stage of the model that audits compare."""
        return {}

    def cite(self, training: Cohort, numbers: Iterable[int]) -> None:
        """Keep some training samples with the model. The first sample has the number 1."""
        self.card.cited = [
            Cited(number=number, **training.samples.row(number - 1, named=True))
            for number in sorted(set(numbers))
        ]
        self.cited_events = training.events_of([cited.stay_id for cited in self.card.cited])

    def stay_ids(self, numbers: Iterable[int]) -> list[StayId]:
        """Return the ids of cited samples' stays."""
        ids = {cited.number: cited.stay_id for cited in self.card.cited}
        return [ids[int(number)] for number in numbers]

    @cached_property
    def prototypes(self) -> Cohort:
        """The training samples that the model cites, in the order of `card.cited`."""
        card, events = self.card, self.cited_events
        assert events is not None
        if card.hours:
            return Cohort.from_events(events, card.description, card.hours)
        samples = pl.DataFrame([cited.model_dump(exclude={"number"}) for cited in card.cited])
        return HourlyCohort.at(samples, events, card.description, card)


def logistic(logits: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def log_loss(labels: np.ndarray, logits: np.ndarray) -> float:
    return float(np.mean(np.logaddexp(0, logits) - labels * logits))
