"""Check, from a run's own files, that nothing of the test stays reached a model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.features.cohort import StoredCohort
from protodoctor.features.scaling import Scaler, fit_scaling
from protodoctor.metrics.ranking import auroc
from protodoctor.models.card import Card
from protodoctor.models.storage import read_card
from protodoctor.models.tabular.estimator import Rows
from protodoctor.models.tabular.logistic import Logistic
from protodoctor.models.tabular.model import fit_best
from protodoctor.sources.cleaning import inside

MASKS = "Test AUROC of a model that sees only which values were measured"
COLUMNS = {"cohort": pl.String, "check": pl.String, "auroc": pl.Float64}
COLUMNS |= {"stays": pl.Int64, "positive": pl.Int64}


def check_leakage(cohorts: list[Path], folders: list[Path], checks: Path) -> None:
    """Write a row for each check that holds, and stop the run at one that does not."""
    cards, rows = [read_card(folder) for folder in folders], []
    for cohort in (StoredCohort(path.parent) for path in cohorts):
        name = cohort.identity.cohort_name
        for claim, holds in check(cohort, [card for card in cards if card.cohort_name == name]):
            require(holds, claim, name)
            rows.append({"cohort": name, "check": claim})
        if not cohort.identity.task.hourly:
            score = {"cohort": name, "check": MASKS, "auroc": auroc_of_masks(cohort)}
            rows.append(score | cohort.facts["parts"]["test"])
    pl.DataFrame(rows, COLUMNS).write_parquet(checks)


def require(holds: bool, claim: str, cohort: str) -> None:
    if not holds:
        raise InputError(
            f'The leakage check "{claim}" fails for the cohort {cohort}, so its scores cannot be '
            "trusted. If files under restricted/ were edited or copied in from another run, start "
            "again with a new `out`. Otherwise this is a fault of protodoctor; please report it."
        )


def keeps_patients_apart(stays: pl.DataFrame, part: str) -> bool:
    return bool(stays.group_by("subject_id").agg(pl.col(part).n_unique())[part].eq(1).all())


def check(cohort: StoredCohort, cards: list[Card]) -> Iterator[tuple[str, bool]]:
    """Yield what should hold of a cohort and its models, and whether it does."""
    yield "No patient is in two parts of the split", keeps_patients_apart(cohort.stays, "split")
    if not cohort.identity.task.hourly:
        hours = pl.read_parquet(cohort.folder / "events.parquet", columns=["hours"], glob=False)
        yield "No event lies outside the window", hours.select(inside(cohort.hours).all()).item()
    cited = {sample.stay_id for card in cards for sample in card.cited}
    if cited:
        training = set(cohort.stays.filter(split="train")["stay_id"])
        yield "Every prototype is a training stay", cited <= training
    scalings = [card.scaling for card in cards if "grid" in card.scaling]
    if scalings:
        part = cohort.part("train")
        fresh = fit_scaling(part.grid, part.statics, cohort.schema)
        same = all(
            np.allclose([scaling[name].mean, scaling[name].sd], [scaler.mean, scaler.sd])
            for scaling in scalings
            for name, scaler in fresh.items()
        )
        yield "Every network's scales are those of the training stays", same


def auroc_of_masks(cohort: StoredCohort) -> float:
    """Return the test AUROC of a model that knows only how often each variable was measured."""
    masks = cohort.grid[..., -len(cohort.schema.variables) :]
    counts = np.hstack([part.sum(axis=1) for part in np.array_split(masks, 4, axis=1)])
    features = np.hstack([np.log1p(counts), masks.any(axis=1)])
    features = Scaler.fit(features[cohort.rows("train")]).apply(features)
    train, val, test = (
        Rows(features[rows], cohort.labels[rows], cohort.patients[rows])
        for rows in map(cohort.rows, ("train", "val", "test"))
    )
    model = Logistic()
    fit_best(model, [{"C": penalty} for penalty in (0.001, 0.01, 0.1)], train, val)
    return auroc(test.labels, model.logits(test.features))
