"""Score every run's test predictions."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.evaluation.bootstrap import intervals as bootstrap_intervals
from protodoctor.metrics.calibration import calibration
from protodoctor.metrics.ranking import areas
from protodoctor.report.stamp import Stamp

RUN = ["protocol", "hours", "model", "seed"]
ORIGIN = ["source", "release", "preset", "split"]


def score_models(
    runs: list[Path],
    facts: Path,
    stamp: Stamp,
    draws: int,
    predictions: Path,
    metrics: Path,
    intervals: Path,
) -> None:
    frames = [pl.read_parquet(path, glob=False) for path in runs]
    together = pl.concat(frames, how="diagonal")
    together.select(*RUN, "stay_id", "label", "risk").write_parquet(predictions)
    write_rows([_score_run(frame) for frame in frames], stamp.with_release(facts), metrics)
    bootstrap_intervals(together, draws).write_parquet(intervals)


def score(labels: np.ndarray, risks: np.ndarray) -> dict[str, float | None]:
    scores = {name: float(area) for name, area in areas(labels, risks).items()}
    return scores | {"brier": float(np.mean((risks - labels) ** 2))} | calibration(labels, risks)


def _score_run(run: pl.DataFrame) -> dict[str, Any]:
    protocol, hours, model, seed = run.select(RUN).row(0)
    labels = run["label"].to_numpy()
    before = areas(labels, run.get_column("risk_unprojected", default=run["risk"]).to_numpy())
    return {
        "study": "protodoctor",
        "protocol": protocol,
        "hours": hours,
        "task": "mortality",
        "feature_set": "all",
        "model": model,
        "run": seed,
        **score(labels, run["risk"].to_numpy()),
        **{
            f"{name}_unprojected": float(area) if "risk_unprojected" in run else None
            for name, area in before.items()
        },
    }


def write_rows(rows: list[dict[str, Any]], stamp: Stamp, path: Path) -> None:
    """Write one study's rows of metrics.csv."""
    origin = {name: getattr(stamp, name) for name in ORIGIN}
    names = ["study", "protocol", "hours", "task", "feature_set", "model", "run", "auroc", "auprc"]
    frame = pl.DataFrame([row | origin for row in rows], infer_schema_length=None)
    (frame if rows else pl.DataFrame(schema=names + ORIGIN)).write_parquet(path)


def write_metrics(parts: list[Path], every_part: list[Path], stamp: Stamp, metrics: Path) -> None:
    """Join the studies' rows. A study that was not asked for stays in if its settings match."""
    frames = [pl.read_parquet(path, glob=False) for path in every_part if path.exists()]
    rows = pl.concat([f for f in frames if f.height] or frames, how="diagonal_relaxed")
    own = rows.cast(dict.fromkeys(ORIGIN, pl.String))
    own = own.filter(source=stamp.source, preset=stamp.preset, split=stamp.split)
    own.select(pl.exclude(ORIGIN), *ORIGIN).write_csv(metrics)
