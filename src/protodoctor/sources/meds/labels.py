"""MEDS label files as tasks.

A task's labels become one fact of each stay: a text with a character for each whole hour, which
is 1, 0 or a dot for no label. So one label a stay, and a label an hour, are the same to later code.
"""

from pathlib import Path
from typing import Any

import meds
import polars as pl

from protodoctor.sources.cleaning import drop_rows
from protodoctor.sources.meds.folder import MedsFolder, parquet_files, read_standard
from protodoctor.sources.meds.stays import find_stays

COLUMNS = ["subject_id", "prediction_time", "boolean_value"]
ENOUGH_LABELS = 200  # to tell whether they all lie at one hour of their stays
WINDOWS = range(2, 337)  # the hours that the setting `hours` allows


def fact_of(task: str) -> str:
    return f"labels of {task}"


def task_entry(name: str, is_hourly: bool) -> dict[str, Any]:
    """Return the task in the form of config/tasks.yaml."""
    column = fact_of(name).replace('"', '""')
    label = f"""CASE substr("{column}", hours, 1) WHEN '1' THEN true WHEN '0' THEN false END"""
    return {"label": label, "hourly": is_hourly}


def read_labels(path: Path) -> pl.DataFrame:
    pieces = (read_standard(file, meds.LabelSchema, COLUMNS) for file in parquet_files(path))
    return pl.concat(rows for file in pieces for rows in file)


def place_labels(labels: pl.DataFrame, stays: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
    """Give each label its `stay_id` and, as `hours`, the last whole hour that it may know of."""
    starts = stays.select("stay_id", "subject_id", "admitted", "los_hours").sort("admitted")
    placed = labels.sort("prediction_time").join_asof(
        starts,
        left_on="prediction_time",
        right_on="admitted",
        by="subject_id",
        check_sortedness=False,
    )
    seconds = (pl.col("prediction_time") - pl.col("admitted")).dt.total_seconds()
    reasons = {
        "empty value": pl.col("boolean_value").is_null(),
        "in no stay": pl.col("stay_id").is_null() | (seconds > 3600 * pl.col("los_hours") + 1),
        "in a stay's first hour": pl.col("hours") < 1,
    }
    return drop_rows(placed.with_columns(hours=seconds // 3600), reasons)


def as_fact(placed: pl.DataFrame, name: str) -> pl.DataFrame:
    """Return `stay_id` and the fact. Of several labels in one hour, the earliest counts."""
    labels = placed.unique(["stay_id", "hours"], keep="first").sort("stay_id", "hours")
    since_last = pl.col("hours") - pl.col("hours").shift(fill_value=0).over("stay_id")
    digit = pl.col("boolean_value").cast(pl.Int8).cast(pl.String)
    spelled = labels.select("stay_id", digit.str.pad_start(since_last, ".").alias(fact_of(name)))
    return spelled.group_by("stay_id").agg(pl.all().str.join())


def fixed_hours(folder: MedsFolder, files: dict[str, Path]) -> dict[str, int]:
    """Return the tasks whose labels all lie at one hour of their stays, with that hour.

    This runs before any job, so it reads only as many shards as it takes to tell.
    """
    waiting = {name: read_labels(path) for name, path in files.items()}
    hours: dict[str, list[int]] = {name: [] for name in files}
    for shard in folder.shards:
        if not waiting:
            break
        stays = find_stays(folder, [shard])
        for name, labels in waiting.items():
            own = labels.join(stays, on="subject_id", how="semi")
            hours[name] += place_labels(own, stays)[0]["hours"].to_list()
        waiting = {name: rows for name, rows in waiting.items() if len(hours[name]) < ENOUGH_LABELS}
    return {name: own[0] for name, own in hours.items() if len(set(own)) == 1 and own[0] in WINDOWS}
