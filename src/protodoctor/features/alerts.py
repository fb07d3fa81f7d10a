"""Plain sentences about variables that are absent or wildly scaled. They quote no patient."""

import polars as pl

from protodoctor.core.schema import Schema
from protodoctor.sources.catalog import Protocol
from protodoctor.sources.cleaning import between

ALWAYS_CHARTED = ("heart_rate", "age")  # every ICU records these of nearly every stay
WIDEST_SPREAD = 3  # times the standard deviation of a variable's plausible values


def find_alerts(events: pl.DataFrame, protocol: Protocol) -> list[str]:
    """Return what a reader must know before trusting a cohort with these cleaned events."""
    schema = protocol.description
    return [*_absent(events, schema), *_wildly_scaled(events, schema), *protocol.alerts]


def _absent(events: pl.DataFrame, schema: Schema) -> list[str]:
    stays = dict(events.group_by("variable").agg(pl.col("stay_id").n_unique()).iter_rows())
    alerts = []
    if absent := [name for name in schema.names if name not in stays]:
        alerts.append(
            f"No stay has a value of {', '.join(absent)}, so no model can use "
            f"{'it' if len(absent) == 1 else 'them'}. Check that the tables are whole."
        )
    half = events["stay_id"].n_unique() / 2
    for entry in filter(None, map(schema.find, ALWAYS_CHARTED)):
        if 0 < stays.get(entry.name, 0) < half:
            alerts.append(f"Most stays have no {entry.name}. Check that the tables are whole.")
    return alerts


def _wildly_scaled(events: pl.DataFrame, schema: Schema) -> list[str]:
    if schema.apply_limits:
        return []
    limits = {v.name: v.limits for v in schema.variables if not v.levels}
    value = pl.col("value")
    spreads = (
        events.with_columns(plausible=between(limits, schema))
        .group_by("variable")
        .agg(every=value.std(), plausible=value.filter("plausible").std().fill_null(0))
    )
    wild = spreads.filter(pl.col("every") > WIDEST_SPREAD * pl.col("plausible")).sort("variable")
    return [
        f"Implausible values make the spread of {name} over {WIDEST_SPREAD} times too wide, which "
        "distorts its scale in every model. The corrected protocol leaves them out."
        for name in wild["variable"]
    ]
