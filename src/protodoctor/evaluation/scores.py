"""Score every run's test predictions."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.evaluation.bootstrap import paired_differences
from protodoctor.ranking import areas
from protodoctor.stamp import Stamp

RUN = ["protocol", "hours", "model", "seed"]


def score_models(
    runs: list[Path],
    facts: Path,
    stamp: Stamp,
    draws: int,
    predictions: Path,
    metrics: Path,
    differences: Path,
) -> None:
    frames = [pl.read_parquet(path, glob=False) for path in runs]
    together = pl.concat(frames, how="diagonal")
    together.select(*RUN, "stay_id", "label", "risk").write_parquet(predictions)
    origin = {"source": stamp.source, "release": stamp.with_release(facts).release}
    origin |= {"preset": stamp.preset, "split": stamp.split}
    pl.DataFrame([score(frame) | origin for frame in frames], infer_schema_length=None).write_csv(
        metrics
    )
    paired_differences(together, draws).write_parquet(differences)


def score(run: pl.DataFrame) -> dict[str, Any]:
    protocol, hours, model, seed = run.select(RUN).row(0)
    labels, risks = run["label"].to_numpy(), run["risk"].to_numpy()
    scores = {name: float(area) for name, area in areas(labels, risks).items()}
    before = areas(labels, run["risk_unprojected"].to_numpy()) if "risk_unprojected" in run else {}
    return {
        "study": "protodoctor",
        "protocol": protocol,
        "hours": hours,
        "task": "mortality",
        "feature_set": "all",
        "model": model,
        "run": seed,
        **scores,
        "brier": float(np.mean((risks - labels) ** 2)),
        **{f"{name}_unprojected": float(before[name]) if before else None for name in scores},
    }
