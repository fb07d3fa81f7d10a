"""Check, from a run's own files, that nothing of the test stays reached a model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.features.cohort import StoredCohort
from protodoctor.features.scaling import fit_scaling
from protodoctor.metrics.ranking import auroc
from protodoctor.models.storage import PROTOTYPES, read_card
from protodoctor.models.tabular.logistic import fit_logistic, logits
from protodoctor.models.tabular.model import Rows
from protodoctor.sources.cleaning import inside


def keeps_patients_apart(stays: pl.DataFrame, part: str) -> bool:
    return bool(stays.group_by("subject_id").agg(pl.col(part).n_unique())[part].eq(1).all())


def check(cohort: StoredCohort, folders: list[Path]) -> Iterator[tuple[str, bool]]:
    """Yield what should hold of a cohort and its model folders, and whether it does."""
    yield "No patient is in two parts of the split", keeps_patients_apart(cohort.stays, "split")
    hours = pl.read_parquet(cohort.folder / "events.parquet", columns=["hours"], glob=False)
    yield "No event lies outside the window", hours.select(inside(cohort.hours).all()).item()
    training = cohort.stays.filter(split="train")["stay_id"].implode()
    files = [folder / PROTOTYPES for folder in folders if (folder / PROTOTYPES).exists()]
    if files:
        ids = pl.read_parquet(files, columns=["stay_id"], glob=False)["stay_id"]
        yield (
            f"Every prototype of {len(files)} models is a training stay",
            ids.is_in(training).all(),
        )
    scalings = [card.scaling for card in map(read_card, folders) if "grid" in card.scaling]
    if scalings:
        part = cohort.part("train")
        fresh = fit_scaling(part.grid, part.statics, cohort.schema)
        same = all(
            np.allclose([scaler.mean, scaler.sd], [fresh[name].mean, fresh[name].sd])
            for scaling in scalings
            for name, scaler in scaling.items()
        )
        yield f"The scales of {len(scalings)} networks are those of the training stays", same


def auroc_of_masks(cohort: StoredCohort) -> float:
    """Return the test AUROC of a model that knows only how often each variable was measured."""
    masks = cohort.grid[..., -len(cohort.schema.variables) :]
    counts = np.hstack([part.sum(axis=1) for part in np.array_split(masks, 4, axis=1)])
    features = np.hstack([np.log1p(counts), masks.any(axis=1)])
    train, val, test = (
        Rows(features[rows], cohort.labels[rows], cohort.patients[rows])
        for rows in map(cohort.rows, ("train", "val", "test"))
    )
    _, arrays = fit_logistic(train, val, [0.001, 0.01, 0.1])
    return auroc(test.labels, logits(arrays, test.features))
