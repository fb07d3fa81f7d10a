"""Find the stays whose rows cannot all be true."""

from collections.abc import Iterator

import polars as pl

from protodoctor.core.schema import Schema, Variable
from protodoctor.prediction.value_faults import FOREVER, Fault

POINTS_APART = 3  # hospitals score an intubated patient's speech in ways that differ by less
SWAPPED_READINGS = 3
TIME = ["stay_id", "hours"]


def contradictions(events: pl.DataFrame, schema: Schema, memory: int) -> Iterator[Fault]:
    """Take events that are not cleaned yet. A contradiction counts for `memory` hours."""
    yield from _two_statics(events, schema)
    for variable in schema.variables:
        if schema.parts(variable):
            yield from _wrong_totals(events, variable, schema, memory)
        if (variable.concept or "").startswith("systolic"):
            yield from _swapped_pressures(events, variable, schema, memory)


def _two_statics(events: pl.DataFrame, schema: Schema) -> Iterator[Fault]:
    statics = events.filter(pl.col("variable").to_physical() >= len(schema.variables))
    counts = statics.group_by("stay_id", "variable").agg(pl.col("value").n_unique())
    for stay, name, _ in counts.filter(pl.col("value") > 1).sort("variable").rows():
        reason = f"it has two different values of {name}. Keep one, or give each stay its own id."
        yield Fault(stay, 0, FOREVER, reason)


def _wrong_totals(
    events: pl.DataFrame, total: Variable, schema: Schema, memory: int
) -> Iterator[Fault]:
    parts = schema.parts(total)
    together = _readings(events, total)
    for part in parts:
        together = together.join(_readings(events, part), on=TIME)
    added = pl.sum_horizontal(pl.col(f"of {part.name}") for part in parts)
    wrong = together.filter((pl.col(f"of {total.name}") - added).abs() >= POINTS_APART)
    for stay, hours in wrong.select(TIME).sort(TIME).rows():
        reason = (
            f"{total.name} contradicts the sum of its parts at hour {hours:g}. Mend the total or "
            "the parts, or remove one of them."
        )
        yield Fault(stay, hours, hours + memory, reason)


def _swapped_pressures(
    events: pl.DataFrame, systolic: Variable, schema: Schema, memory: int
) -> Iterator[Fault]:
    concept = str(systolic.concept).replace("systolic", "diastolic")
    diastolic = next((v for v in schema.variables if v.concept == concept), None)
    if diastolic is None:
        return
    # Only a high diastolic pressure can be a systolic one, and that spares a large join.
    high = _readings(events.filter(pl.col("value") > 90), diastolic)
    low = _readings(events.filter(pl.col("value").is_between(systolic.limits[0], 90)), systolic)
    repeated = pl.int_range(1, pl.len() + 1).over("stay_id") >= SWAPPED_READINGS
    reason = (
        f"{diastolic.name} is above {systolic.name} again and again, a contradiction. Check "
        "whether the two are swapped."
    )
    for stay, hours in high.join(low, on=TIME).select(TIME).sort(TIME).filter(repeated).rows():
        yield Fault(stay, hours, hours + memory, reason)


def _readings(events: pl.DataFrame, variable: Variable) -> pl.DataFrame:
    """Return one variable's greatest score at each instant."""
    value = pl.col("value")
    if variable.levels:
        value = value.cast(pl.Int64).replace_strict(dict(enumerate(variable.levels.values())))
    rows = events.filter(variable=variable.name).select(*TIME, value.alias(f"of {variable.name}"))
    return rows.group_by(TIME).max()
