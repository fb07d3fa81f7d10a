"""Limits, ties and sums: the steps that every source, and `predict`, puts its events through."""

import numpy as np
import polars as pl

from protodoctor.core.schema import TOLERANCE, Schema
from protodoctor.sources.catalog import Protocol

EVENT_COLUMNS = ["stay_id", "hours", "variable", "value"]
INSTANT = ["stay_id", "hours", "variable"]
# Admission height and weight are often stamped shortly before the stay begins.
HOURS_BEFORE_ADMISSION = 24


def inside(hours: float | pl.Expr) -> pl.Expr:
    """Whether an event lies in the first `hours` of its stay, both ends included."""
    return pl.col("hours").is_between(-TOLERANCE, hours + TOLERANCE, closed="none")


def known_by(events: pl.DataFrame, hours: float) -> pl.DataFrame:
    """Return what was known of each stay at hour `hours`, with one value an instant.

    `events` are a source's cleaned events. A result that was stored later does not count, so it
    cannot win a tie either.
    """
    events = events.filter(inside(hours))
    if "known" in events:
        events = events.filter((pl.col("known") < hours + TOLERANCE).fill_null(True))
        events = events.filter(~_shares_instant_with_next())
    return events.select(EVENT_COLUMNS)


def as_known(events: pl.DataFrame) -> pl.DataFrame:
    """Move each result to the hour at which it was stored, for predictions at every hour.

    A result that is stored after that of a later sample is left out, since it is no news.
    """
    if "known" not in events:
        return events
    series, arrival = ["stay_id", "variable"], pl.max_horizontal("hours", "known")
    is_delayed = pl.col("known").is_not_null().any().over(series)
    delayed = events.filter(is_delayed)
    next_arrival = arrival.shift(-1).cum_min(reverse=True).over(series)
    news = delayed.filter((arrival < next_arrival).fill_null(True)).with_columns(hours=arrival)
    return pl.concat([events.filter(~is_delayed), news]).select(EVENT_COLUMNS).sort(INSTANT)


def is_measurement(protocol: Protocol) -> pl.Expr:
    """Whether an event is more than the height or weight that describes a patient on admission."""
    return ~_is_size(protocol) | (pl.col("hours") > 0)


def move_to_admission(events: pl.DataFrame, protocol: Protocol) -> pl.DataFrame:
    """Move heights and weights from just before admission to hour 0, where the latest wins."""
    hours = pl.col("hours")
    is_early = _is_size(protocol) & hours.is_between(-HOURS_BEFORE_ADMISSION, 0, closed="left")
    rank = pl.col("rank") if "rank" in events else 0.0
    return events.with_columns(
        hours=pl.when(is_early).then(0.0).otherwise(hours),
        rank=pl.when(is_early).then(hours).otherwise(rank),
    )


def _is_size(protocol: Protocol) -> pl.Expr:
    """Whether an event is a height or weight, under a protocol that takes those on admission."""
    names = [static.first_of for static in protocol.description.statics if static.first_of]
    return pl.col("variable").is_in(names if protocol.size_before_admission else [])


def drop_rows(
    frame: pl.DataFrame, reasons: dict[str, pl.Expr]
) -> tuple[pl.DataFrame, dict[str, int]]:
    """Drop the rows to which a reason applies. Count those read, dropped for each, and kept."""
    tally = {"read": frame.height}
    for reason, applies in reasons.items():
        left = frame.filter(~applies.fill_null(False))
        tally[reason] = frame.height - left.height
        frame = left
    return frame, tally | {"kept": frame.height}


def clean(frame: pl.DataFrame, schema: Schema) -> tuple[pl.DataFrame, dict[str, dict[str, int]]]:
    """Return events sorted by stay, time and variable, and per variable what became of its rows.

    `frame` has the event columns, with a null value for text that could not be read. It may
    also have `known`, `flagged` and `venous` for rows to drop, and `rank` to settle ties before
    the value does.
    """
    drops = {"flagged as an error": pl.col("flagged") if "flagged" in frame else pl.lit(False)}
    if "venous" in frame:
        drops["not arterial blood"] = pl.col("venous")
    drops["no number or known category"] = pl.col("value").is_null()
    drops["outside the limits"] = ~within_limits(schema)
    counts = [_count(frame)]
    for dropped in drops.values():
        left = frame.filter(~dropped)
        counts.append(counts[-1] if left.height == frame.height else _count(left))
        frame = left
    reasons = list(drops)
    if any(variable.summed for variable in schema.variables):
        frame = _add_up_amounts(frame, schema)
        reasons.append("added to another")
        counts.append(_count(frame))
    frame = _with_totals(frame if "rank" in frame else frame.with_columns(rank=0.0), schema)
    with_totals = _count(frame)
    frame = _keep_greatest(frame)
    kept = _count(frame)
    tally = {}
    for name in (variable.name for variable in schema.variables):
        held = [count.get(name, 0) for count in counts]
        lost = {reason: held[step] - held[step + 1] for step, reason in enumerate(reasons)}
        before_ties, final = with_totals.get(name, 0), kept.get(name, 0)
        lost["lost a tie"] = before_ties - final
        tally[name] = lost | {"added as a sum": before_ties - held[-1], "kept": final}
    return frame, tally


def within_limits(schema: Schema) -> pl.Expr:
    """Whether an event's value is one that the protocol keeps."""
    limits = {v.name: v.limits for v in schema.variables if schema.apply_limits}
    limits |= {s.name: s.limits for s in schema.statics if s.limits}
    return between(limits, schema)


def between(limits: dict[str, tuple[float, float]], schema: Schema) -> pl.Expr:
    """Whether an event's value is inside its variable's `limits`, or has none."""
    bounds = [limits.get(name, (-float("inf"), float("inf"))) for name in schema.names]
    low, high = (pl.Series(side, dtype=pl.Float64) for side in zip(*bounds, strict=True))
    position = pl.col("variable").to_physical()
    return pl.col("value").is_between(pl.lit(low).gather(position), pl.lit(high).gather(position))


def _count(frame: pl.DataFrame) -> dict[str, int]:
    return dict(frame["variable"].value_counts().iter_rows())


def _add_up_amounts(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Two volumes at one time, say from two drains, are one volume."""
    amounts = [variable.name for variable in schema.variables if variable.summed]
    is_amount = pl.col("variable").is_in(amounts)
    # Sorting makes the sum's last bit independent of the order of the rows.
    rows = frame.filter(is_amount).sort("value")
    sums = rows.group_by(INSTANT).agg(pl.col("value").sum(), pl.exclude("value").max())
    sums = sums.filter(within_limits(schema))  # as it must be when `predict` reads it again
    return pl.concat([frame.filter(~is_amount), sums.select(frame.columns)])


def _keep_greatest(frame: pl.DataFrame) -> pl.DataFrame:
    """Keep the greatest value of each instant, and any smaller one that was known before it."""
    instants = _instant_numbers(frame)
    order = np.argsort(instants, kind="stable")
    is_tied = np.diff(instants[order]) == 0
    # Few rows share their instant, so only they are sorted by the other columns too.
    places = np.flatnonzero(np.r_[is_tied, False] | np.r_[False, is_tied])
    known = pl.coalesce("known", "hours") if "known" in frame else pl.col("hours")
    rivals = frame[order[places]].with_columns(row=order[places], instant=instants[order[places]])
    rivals = rivals.sort("instant", "rank", "value", -known)
    is_beaten = (pl.col("instant").shift(-1) == pl.col("instant")) & (known.shift(-1) <= known)
    order[places] = rivals["row"].to_numpy()
    beaten = places[rivals.select(is_beaten.fill_null(False)).to_series().to_numpy()]
    columns = [name for name in (*EVENT_COLUMNS, "known") if name in frame]
    return frame.select(columns)[np.delete(order, beaten)]


def _instant_numbers(frame: pl.DataFrame) -> np.ndarray:
    """Return a number for each row that rises with its stay, then its time, then its variable."""
    stays, times = _dense_ranks(frame["stay_id"]), _dense_ranks(frame["hours"])
    variables = frame["variable"].to_physical().to_numpy().astype(np.int64)
    moments = stays * (times.max(initial=0) + 1) + times
    return np.asarray(moments * (variables.max(initial=0) + 1) + variables)


def _dense_ranks(column: pl.Series) -> np.ndarray:
    """Rank a column that has few distinct values, mostly in runs, without sorting its rows."""
    lengths, runs = column.rle().struct.unnest().iter_columns()
    levels = runs.unique().sort()
    ranks = runs.replace_strict(levels, pl.int_range(len(levels), eager=True))
    return np.repeat(ranks.cast(pl.Int64).to_numpy(), lengths.to_numpy())


def _shares_instant_with_next() -> pl.Expr:
    return pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift(-1)) for name in INSTANT)


def _with_totals(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Where all parts of a total are charted at one time, their sum replaces the total."""
    for total in filter(schema.parts, schema.variables):
        parts = [part.name for part in schema.parts(total)]
        sums = (
            _keep_greatest(
                frame.filter(pl.col("variable").is_in(parts)).drop("known", strict=False)
            )
            .group_by("stay_id", "hours")
            .agg(pl.col("value").sum(), parts=pl.len())
            .filter(parts=len(parts))
            .with_columns(variable=pl.lit(total.name, frame.schema["variable"]))
            .select(EVENT_COLUMNS)
        )
        is_total = pl.col("variable") == total.name
        charted = frame.filter(is_total).join(sums, on=INSTANT, how="anti")
        pieces = [frame.filter(~is_total), charted, sums]
        frame = pl.concat(pieces, how="diagonal")
    return frame
