"""Limits, ties and sums: the steps that every source, and `predict`, puts its events through."""

import polars as pl

from protodoctor.core.schema import TOLERANCE, Schema
from protodoctor.sources.catalog import Protocol

EVENT_COLUMNS = ["stay_id", "hours", "variable", "value"]
INSTANT = ["stay_id", "hours", "variable"]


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


def is_measurement(protocol: Protocol) -> pl.Expr:
    """Whether an event is more than the height or weight that describes a patient on admission."""
    if not protocol.hours_before_admission:
        return pl.lit(True)
    describing = [static.first_of for static in protocol.description.statics if static.first_of]
    return ~pl.col("variable").is_in(describing) | (pl.col("hours") > 0)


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
    also have `flagged` for rows to drop, and `rank` to settle ties instead of the value.
    """
    tally: dict[str, dict[str, int]] = {variable.name: {} for variable in schema.variables}

    def note(reason: str, before: dict[str, int], after: dict[str, int]) -> None:
        for name, row in tally.items():
            row[reason] = before.get(name, 0) - after.get(name, 0)

    drops = {
        "flagged as an error": pl.col("flagged") if "flagged" in frame else pl.lit(False),
        "no number or known category": pl.col("value").is_null(),
        "outside the limits": ~within_limits(schema),
    }
    held = _count(frame)
    for reason, dropped in drops.items():
        frame = frame.filter(~dropped)
        note(reason, held, held := _count(frame))
    frame = _keep_greatest(frame, "rank" if "rank" in frame else "value")
    note("lost a tie", held, held := _count(frame))
    frame = _add_sums(frame, schema)
    note("added as a sum", final := _count(frame), held)
    note("kept", final, {})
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


def _keep_greatest(frame: pl.DataFrame, rank: str) -> pl.DataFrame:
    return frame.sort(*INSTANT, rank).filter(~_shares_instant_with_next()).select(EVENT_COLUMNS)


def _shares_instant_with_next() -> pl.Expr:
    return pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift(-1)) for name in INSTANT)


def _add_sums(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Where all parts of a total are charted at one time, their sum replaces the total."""
    for total in filter(schema.parts, schema.variables):
        sums = (
            frame.filter(pl.col("variable").is_in([part.name for part in schema.parts(total)]))
            .group_by("stay_id", "hours")
            .agg(pl.col("value").sum(), parts=pl.len())
            .filter(parts=len(total.sum_of))
            .with_columns(variable=pl.lit(total.name, frame.schema["variable"]))
            .select(EVENT_COLUMNS)
        )
        frame = pl.concat([frame.join(sums, on=INSTANT, how="anti"), sums]).sort(INSTANT)
    return frame
