"""Score every run's test predictions."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.core.origin import Origin
from protodoctor.evaluation.bootstrap import intervals as bootstrap_intervals
from protodoctor.metrics.calibration import calibration
from protodoctor.metrics.ranking import areas
from protodoctor.models.card import Card
from protodoctor.models.storage import read_card

RUN = ["protocol", "hours", "model", "seed"]
ORIGIN = ["source", "release", "preset", "split"]


def score_models(
    runs: list[Path],
    folders: list[Path],
    draws: int,
    predictions: Path,
    metrics: Path,
    intervals: Path,
) -> None:
    together = pl.concat([pl.read_parquet(path, glob=False) for path in runs], how="diagonal")
    cards = [read_card(folder) for folder in folders]
    together.select(*RUN, "stay_id", "label", "risk").write_parquet(predictions)
    write_rows([_score_run(card, together) for card in cards], cards[0].origin, metrics)
    bootstrap_intervals(together, draws).write_parquet(intervals)


def score(labels: np.ndarray, risks: np.ndarray) -> dict[str, float | None]:
    scores = {name: float(area) for name, area in areas(labels, risks).items()}
    return scores | {"brier": float(np.mean((risks - labels) ** 2))} | calibration(labels, risks)


def _score_run(card: Card, predictions: pl.DataFrame) -> dict[str, Any]:
    protocol, hours, model, seed = card.protocol, card.hours, card.recipe.name, card.recipe.seed
    run = predictions.filter(protocol=protocol, hours=hours, model=model, seed=seed)
    labels = run["label"].to_numpy()
    projected = "risk_unprojected" in run and not run["risk_unprojected"].has_nulls()
    before = areas(labels, run["risk_unprojected" if projected else "risk"].to_numpy())
    return {
        "study": "protodoctor",
        "protocol": protocol,
        "hours": hours,
        "task": card.task.name,
        "feature_set": "all",
        "model": model,
        "run": seed,
        **score(labels, run["risk"].to_numpy()),
        **{
            f"{name}_unprojected": float(area) if projected else None
            for name, area in before.items()
        },
        "validation_auroc": card.fitted["validation_auroc"],
    }


def write_rows(rows: list[dict[str, Any]], origin: Origin, path: Path) -> None:
    """Write one study's rows of metrics.csv."""
    made_from = {name: getattr(origin, name) for name in ORIGIN}
    names = ["study", "protocol", "hours", "task", "feature_set", "model", "run", "auroc", "auprc"]
    frame = pl.DataFrame([row | made_from for row in rows], infer_schema_length=None)
    (frame if rows else pl.DataFrame(schema=names + ORIGIN)).write_parquet(path)


def write_metrics(parts: list[Path], every_part: list[Path], run_key: str, metrics: Path) -> None:
    """Join the studies' rows. A study that was not asked for stays in unless it is outdated.

    `run_key` makes this job run again whenever outdated parts may have been moved aside.
    """
    frames = [pl.read_parquet(path, glob=False) for path in every_part if path.exists()]
    rows = pl.concat([f for f in frames if f.height] or frames, how="diagonal_relaxed")
    rows.select(pl.exclude(ORIGIN), *ORIGIN).write_csv(metrics)
