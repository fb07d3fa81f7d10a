"""Who is in the cohort of an hourly task, and at which hours."""

import polars as pl

from protodoctor.cohorts.filters import Flow, apply_filters, task_filters
from protodoctor.cohorts.labels import judge
from protodoctor.cohorts.tasks import Task
from protodoctor.core.schema import TOLERANCE
from protodoctor.sources.catalog import Protocol
from protodoctor.sources.cleaning import is_measurement


def select_hours(
    stays: pl.DataFrame, events: pl.DataFrame, protocol: Protocol, task: Task, where: str | None
) -> tuple[pl.DataFrame, pl.DataFrame, Flow]:
    """Return the chosen stays, their samples, and how many stays each filter leaves.

    A sample is a whole hour at which the patient is alive in the unit. A stay's `label` is 1 if
    that of any of its hours is.
    """
    stays = _with_span(stays, events.filter(is_measurement(protocol)))
    # Every stay gets at least one row, so that those left out are counted with their outcome.
    first = pl.col("first_hour").fill_null(1)
    hours = pl.int_ranges(first, pl.max_horizontal(first, "last_hour") + 1)
    samples = stays.with_columns(hours=hours).explode("hours")
    samples = judge(samples, None, protocol.description, task, where)

    filters = {"present": pl.col("first_hour") <= pl.col("last_hour")} | task_filters(samples)
    passed, passes = pl.lit(True), {}
    for name, keep in filters.items():
        passed = passes[name] = passed & keep.fill_null(False)
    samples = samples.select("stay_id", "hours", "label", **passes)
    by_stay = samples.group_by("stay_id").agg(pl.col("label").max(), pl.col(*passes).any())
    stays = stays.join(by_stay, on="stay_id", maintain_order="left")
    chosen, flow = apply_filters(stays, {name: pl.col(name) for name in passes})

    is_chosen = pl.col("stay_id").is_in(chosen["stay_id"].implode())
    return chosen, samples.filter(is_chosen, *passes).select("stay_id", "hours", "label"), flow


def _with_span(stays: pl.DataFrame, measurements: pl.DataFrame) -> pl.DataFrame:
    """Add each stay's first and last whole hour, unless the source gives them.

    The first follows the first measurement. The last is the last in the unit and alive or, in a
    source without lengths of stay, the last before the record ends.
    """
    times = measurements.group_by("stay_id").agg(
        first_measured=pl.col("hours").min(), last_measured=pl.col("hours").max()
    )
    stays = stays.join(times, on="stay_id", how="left", maintain_order="left")
    ends = ("last_hour", "los_hours", "last_measured")
    end = pl.col(next(name for name in ends if name in stays))
    if "death_hours" in stays:
        end = pl.when(pl.col("death_hours") < end).then("death_hours").otherwise(end)
    after_first = pl.col("first_measured").clip(lower_bound=0).floor() + 1
    return stays.with_columns(
        first_hour=(pl.col("first_hour") if "first_hour" in stays else after_first).cast(pl.Int64),
        last_hour=(end + TOLERANCE).floor().cast(pl.Int64),
    )
