"""Models of the window summaries, and how they are stored without pickle."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save

from protodoctor.core.files import resolve
from protodoctor.features.cohort import Cohort
from protodoctor.features.scaling import encode_statics
from protodoctor.features.trends import trends
from protodoctor.models.card import WEIGHTS, Card

Arrays = dict[str, np.ndarray]


class Rows(NamedTuple):
    features: np.ndarray  # stay, feature; NaN where a value is missing
    labels: np.ndarray


@dataclass(frozen=True)
class Fitted:
    arrays: Arrays  # what the `logits` function of the model's module needs
    chosen: dict[str, Any]  # on the validation stays


def design(cohort: Cohort, reads: str, rows: np.ndarray | slice) -> np.ndarray:
    """Return the benchmark's "summaries" or the "trends", then the static values."""
    own = trends(cohort.grid[rows], cohort.schema) if reads == "trends" else cohort.summaries[rows]
    statics = encode_statics(cohort.stays[rows], cohort.schema)
    return np.hstack([own.reshape(len(own), -1), statics])


def log_loss(labels: np.ndarray, logits: np.ndarray) -> float:
    return float(np.mean(np.logaddexp(0, logits) - labels * logits))


@dataclass(frozen=True)
class TabularModel:
    card: Card
    arrays: Arrays

    def risks(self, cohort: Cohort, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        logits = resolve(self.card.recipe.code.split(":")[0] + ":logits")
        features = design(cohort, self.card.recipe.settings["reads"], rows)
        values = logits(self.arrays, features).astype(np.float64)
        return np.asarray(np.exp(-np.logaddexp(0, -values)))

    def save(self, folder: Path) -> None:
        self.card.write(folder)
        (folder / WEIGHTS).write_bytes(save(self.arrays))

    @classmethod
    def load(cls, folder: Path, card: Card) -> Self:
        return cls(card, load_file(folder / WEIGHTS))
