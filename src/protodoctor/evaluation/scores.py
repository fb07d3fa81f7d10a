"""Score every run's test predictions."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.cohorts.tasks import Identity
from protodoctor.core.origin import Origin
from protodoctor.evaluation import bootstrap
from protodoctor.evaluation.curves import curve_points
from protodoctor.evaluation.protocols import compare_protocols
from protodoctor.evaluation.risks import Risks, outcome_counts
from protodoctor.evaluation.subgroups import subgroup_scores
from protodoctor.features.cohort import StoredCohort
from protodoctor.metrics.alarms import utility
from protodoctor.metrics.calibration import calibration
from protodoctor.metrics.ranking import areas
from protodoctor.models.card import Card
from protodoctor.models.storage import read_card

PREDICTIONS = ["protocol", "hours", "model", "seed", "stay_id", "label", "risk", "^alarm$"]
RUN = ["study", "protocol", "hours", "task", "feature_set", "model", "run"]
ORIGIN = ["source", "release", "preset", "split"]
# The exact sizes of what a row's scores rest on. They decide whether the scores may be shared.
COUNTS = ["stays", "positive", "validation_stays", "validation_positive"]


def score_models(
    runs: list[Path],
    folders: list[Path],
    cohorts: list[Path],
    described: Path,
    draws: int,
    predictions: Path,
    metrics: Path,
    intervals: Path,
    curves: Path,
    subgroups: Path,
    protocols: Path,
) -> None:
    """`runs` holds the predictions for each of `cohorts`. One is `described` in detail."""
    cards = [read_card(folder) for folder in folders]
    rows, gaps, by_cohort = [], [], {}
    for run, path in zip(runs, cohorts, strict=True):
        cohort, frame = StoredCohort(path.parent), pl.read_parquet(run, glob=False)
        identity, risks = cohort.identity, Risks.of(frame)
        by_cohort[identity.protocol, identity.hours] = risks
        validation = cohort.facts["parts"]["val"]
        own = [card for card in cards if card.cohort_name == identity.cohort_name]
        rows += [_score_run(card, frame, validation) for card in own]
        window = {"protocol": pl.lit(identity.protocol), "hours": pl.lit(identity.hours, pl.Int64)}
        gaps.append(bootstrap.intervals(risks, draws).with_columns(**window))
        if path == described:
            curve_points(risks).write_parquet(curves)
            tested = cohort.stays.filter(split="test")
            subgroup_scores(risks, tested, cohort.schema, draws).write_parquet(subgroups)
    every = [pl.scan_parquet(run, glob=False).select(PREDICTIONS) for run in runs]
    pl.concat(every, how="diagonal").sink_parquet(predictions)
    write_rows(rows, cards[0].origin, metrics)
    pl.concat(gaps).write_parquet(intervals)
    compare_protocols(by_cohort, draws).write_parquet(protocols)


def score(labels: np.ndarray, risks: np.ndarray) -> dict[str, float | None]:
    scores = {name: float(area) for name, area in areas(labels, risks).items()}
    return scores | {"brier": float(np.mean((risks - labels) ** 2))} | calibration(labels, risks)


def of_cohort(table: pl.DataFrame, identity: Identity) -> pl.DataFrame:
    """Return one cohort's rows of the metrics or the intervals."""
    return table.filter(pl.col("hours").eq_missing(identity.hours), protocol=identity.protocol)


def _score_run(card: Card, predictions: pl.DataFrame, validation: dict[str, int]) -> dict[str, Any]:
    run = predictions.filter(model=card.recipe.name, seed=card.recipe.seed)
    labels = run["label"].to_numpy()
    projected = "risk_unprojected" in run and not run["risk_unprojected"].has_nulls()
    before = areas(labels, run["risk_unprojected" if projected else "risk"].to_numpy())
    return {
        "study": "protodoctor",
        "protocol": card.protocol,
        "hours": card.hours,
        "task": card.task.name,
        "feature_set": "all",
        "model": card.recipe.name,
        "run": card.recipe.seed,
        **score(labels, run["risk"].to_numpy()),
        **{
            f"{name}_unprojected": float(area) if projected else None
            for name, area in before.items()
        },
        **_utility(card, run),
        "validation_auroc": card.fitted["validation_auroc"],
        **outcome_counts(run),
        "validation_stays": validation["stays"],
        "validation_positive": validation["positive"],
    }


def _utility(card: Card, run: pl.DataFrame) -> dict[str, float]:
    if not card.task.utility:
        return {}
    stays, labels, alarms = run["stay_id"].rle_id(), run["label"], run["alarm"]
    return {"utility": utility(stays.to_numpy(), labels.to_numpy(), alarms.to_numpy())}


def write_rows(rows: list[dict[str, Any]], origin: Origin, path: Path) -> None:
    """Write one study's rows of metrics.csv. Each counts its `stays`, and those `positive`."""
    made_from = {name: getattr(origin, name) for name in ORIGIN}
    frame = pl.DataFrame([row | made_from for row in rows], infer_schema_length=None)
    (frame if rows else pl.DataFrame(schema=[*RUN, "auroc", "auprc", *ORIGIN])).write_parquet(path)
