"""Several models' risks for the same samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

SAMPLE = ["stay_id", "hours"]


@dataclass(frozen=True)
class Risks:
    samples: pl.DataFrame  # stay_id, hours, subject_id and label, in order of stay and hour
    by_model: dict[str, list[np.ndarray]]  # an array for each seed

    @classmethod
    def of(cls, predictions: pl.DataFrame, by: str = "model") -> Self:
        """Take one cohort's rows of `prediction.held_out.prediction_rows`."""
        by_model: dict[str, list[np.ndarray]] = {}
        for unsorted in predictions.partition_by(by, "seed"):
            run = unsorted.sort(SAMPLE)
            by_model.setdefault(run[by][0], []).append(run["risk"].to_numpy())
        return cls(run.select(*SAMPLE, "subject_id", "label"), by_model)

    @property
    def labels(self) -> np.ndarray:
        return self.samples["label"].to_numpy()

    def of_stays(self, stay_ids: pl.Series) -> Self:
        kept = self.samples["stay_id"].is_in(stay_ids.implode()).to_numpy()
        by_model = {model: [run[kept] for run in runs] for model, runs in self.by_model.items()}
        return type(self)(self.samples.filter(kept), by_model)


def stay_outcomes(samples: pl.DataFrame) -> pl.DataFrame:
    """Return a row a stay. Its label is 1 if that of any of its samples is."""
    by_stay = samples.group_by("stay_id", maintain_order=True)
    return by_stay.agg(pl.col("subject_id").first(), pl.col("label").max())


def outcome_counts(samples: pl.DataFrame) -> dict[str, int]:
    """Count the stays, and those that have the outcome at any hour."""
    labels = stay_outcomes(samples)["label"]
    return {"stays": len(labels), "positive": int(labels.sum())}
