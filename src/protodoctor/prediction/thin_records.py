"""Find the stays that were charted less fully than the training stays, or on another clock."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from protodoctor.features.cohort import Cohort
from protodoctor.features.coverage import charting, organs_seen, variables_seen
from protodoctor.models.card import Card
from protodoctor.models.support import Stage, Support

LONGEST_STAY = 24 * 366  # hours
HOURLY_MODELS = "For a risk before that, train an hourly task, such as task=mortality-hourly."


def wrong_clocks(events: pl.DataFrame, support: Support, is_hourly: bool) -> dict[int, str]:
    """Return the reason for each stay whose times, all taken together, are not in hours.

    Times in minutes make a long record with few hours charted, and times in days a short and
    crowded one. A window's model notices the latter because the record ends early.
    """
    hours, reasons = pl.col("hours"), {}
    long = events.filter(hours > 100)["stay_id"].unique()
    spans = events.filter(pl.col("stay_id").is_in(long.implode())).group_by("stay_id")
    stretched = spans.agg(
        last=hours.max(),
        middle=hours.median(),
        at_first=hours.filter(hours <= 48).ceil().n_unique() / 48,
        overall=hours.filter(hours <= hours.median()).ceil().n_unique() / hours.median(),
    )
    is_stretched = (
        (pl.col("middle") > 100)
        & (pl.col("at_first") < support.hours_measured / 2)
        & (pl.col("overall") < support.hours_measured / 4)
    )
    is_endless = (pl.col("last") > LONGEST_STAY) & is_hourly
    for stay, last in stretched.filter(is_stretched | is_endless).select("stay_id", "last").rows():
        reasons[stay] = (
            f"its times run to {last:,.0f} with few hours charted, so they may be in minutes or "
            "seconds. Give the hours since ICU admission."
        )
    if is_hourly and support.values_an_hour:
        spans_by_stay = events.group_by("stay_id").agg(last=hours.max(), rows=pl.len())
        pace = pl.col("rows") / pl.col("last").clip(lower_bound=1)
        crowded = spans_by_stay.filter(pl.col("last") < 24, pace > 12 * support.values_an_hour)
        for stay, last, rows in crowded.rows():
            reasons[stay] = (
                f"it has {rows:,} values by time {last:.3g}, far more than training stays had, so "
                "its times may be in days. Give hours, and at most a few values an hour."
            )
    return reasons


def thin_records(cohort: Cohort, card: Card, support: Support) -> Iterator[tuple[int, str]]:
    """Yield the position of each sample that shows less than training did, and the reason."""
    seen = variables_seen(cohort)
    organs = organs_seen(seen, cohort.schema)
    measures = charting(cohort).with_columns(cohort.samples["hours"], variables=seen.sum(axis=1))
    starts = [stage.from_hour for stage in support.stages[1:]]
    stage_of = np.searchsorted(starts, measures["hours"].to_numpy(), side="right")
    # Only the window summaries count measurements, so only they are misled by many more.
    counts_values = card.recipe.settings.get("reads") == "summaries"
    for number, stage in enumerate(support.stages):
        own = measures.with_row_index().filter(stage_of == number)
        most = {
            name: limit for name, limit in stage.most.items() if counts_values or name != "values"
        }
        fails = [pl.col(name) > limit for name, limit in most.items()]
        too_few = pl.col("variables") < stage.fewest_variables
        for row in own.filter(pl.any_horizontal(too_few, *fails)).iter_rows(named=True):
            yield row["index"], _charting_reason(row, stage, most, card.hours)
        for organ in stage.organs:
            names = [v.name for v in cohort.schema.variables if v.organ == organ]
            reason = (
                f"it has no measurement of the {organ} group ({', '.join(names)}), which "
                "training stays nearly always had. Add the missing variables."
            )
            lacking = ~organs[organ].to_numpy() & (stage_of == number)
            yield from ((int(row), reason) for row in np.flatnonzero(lacking))
    yield from _missing_statics(cohort, support)


def _charting_reason(
    row: dict[str, Any], stage: Stage, most: dict[str, float], window: int | None
) -> str:
    failed = {name for name, limit in most.items() if row[name] > limit}
    hour, gap, end = row["hours"], row["gap"], row["gap_end"]
    if row["variables"] == 0:
        return f"no usable measurement in the first {hour} hours"
    if failed & {"silent", "cut"} or ("missed" in failed and end == hour):
        last = hour - row["silent"]
        if window is None:
            return f"nothing was measured after hour {last}, for longer than in training stays."
        days = " If its times are in days, give them in hours." if last <= 0.15 * window else ""
        return (
            f"its record ends by hour {last}, and this model needs the first {window} hours."
            f"{days} {HOURLY_MODELS}"
        )
    if "missed" in failed and end == gap:
        return (
            f"its record starts only after hour {end}, later than those of training stays. Add "
            "the first hours, and count time from ICU admission."
        )
    if "missed" in failed:
        return (
            f"nothing was measured from hour {end - gap} to hour {end}, a longer gap than "
            "training stays had. Add the missing rows."
        )
    if "empty" in failed:
        return (
            f"{row['empty']} of its hours have no measurement, more than in training stays. Add "
            "the missing rows, and give times in hours."
        )
    if "values" in failed:
        return (
            f"it has {row['values']:,} measurements, far more than training stays had, and this "
            "model counts them. Keep about one value of each variable an hour."
        )
    return (
        f"only {row['variables']} of the model's variables were measured, and training stays had "
        f"at least {stage.fewest_variables}. Add the missing variables."
    )


def _missing_statics(cohort: Cohort, support: Support) -> Iterator[tuple[int, str]]:
    for static in cohort.schema.statics:
        if static.name in support.statics:
            values = cohort.stays[static.name]
            missing = (values == 0) if static.categories else values.is_null()
            reason = (
                f"its {static.name} is missing, which no training stay's was. Add a row of "
                f"{static.first_of or static.name} at hour 0."
            )
            rows = np.flatnonzero(missing.to_numpy()[cohort.stay_rows])
            yield from ((int(row), reason) for row in rows)
