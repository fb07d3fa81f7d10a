"""A run's test predictions in the schema that MEDS's evaluator reads."""

from pathlib import Path

import meds
import polars as pl
import pyarrow.parquet

from protodoctor.cohorts.tasks import Task
from protodoctor.sources.meds.folder import MedsFolder
from protodoctor.sources.meds.labels import COLUMNS, fact_of, place_labels, read_labels

DECIDING_RISK = 0.5  # for a model that has no alarm threshold


def write_meds_predictions(
    predictions: Path, all_stays: Path, data: Path, dataset: Path | None, task: Task, folder: Path
) -> None:
    """Write a file for each window, model and seed."""
    rows, stays = (pl.read_parquet(path, glob=False) for path in (predictions, all_stays))
    if fact_of(task.name) in task.label.replace('""', '"'):  # each label keeps its own time
        labels = read_labels(MedsFolder(data, dataset).label_files[task.name])
        rows = rows.join(place_labels(labels, stays)[0], on=["stay_id", "hours"])
    else:
        rows = rows.join(stays.select("stay_id", "subject_id", "admitted"), on="stay_id")
        rows = rows.with_columns(
            prediction_time=pl.col("admitted") + pl.duration(hours="hours"),
            boolean_value=pl.col("label") == 1,
        )
    window = pl.lit("hourly") if task.hourly else pl.format("{}h", "hours")
    rows = rows.with_columns(window=window).sort("subject_id", "prediction_time")
    for (hours, model, seed), own in rows.group_by("window", "model", "seed"):
        path = folder / str(hours) / str(model) / f"seed{seed}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        pyarrow.parquet.write_table(_in_schema(own), path)


def _in_schema(rows: pl.DataFrame) -> pyarrow.Table:
    table = meds.LabelSchema.align(rows.select(COLUMNS).to_arrow())
    risk = rows["risk"].cast(pl.Float32)
    decision = rows["alarm"].cast(pl.Boolean) if "alarm" in rows else risk >= DECIDING_RISK
    table = table.append_column("predicted_boolean_value", decision.to_arrow())
    return table.append_column("predicted_boolean_probability", risk.to_arrow())
