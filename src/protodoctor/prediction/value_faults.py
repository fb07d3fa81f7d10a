"""Find the values that make a stay's risk misleading: wrong units, lost extremes, contradictions.

A fault holds from the hour at which it shows until the hour at which it is over, so what is
measured later never decides whether an earlier hour gets a risk.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from protodoctor.core.schema import Schema
from protodoctor.features.coverage import BODY
from protodoctor.models.support import MANY_STAYS, Support
from protodoctor.prediction.units import Scale
from protodoctor.sources.cleaning import between

FOREVER = float("inf")
FEWEST_FOR_A_UNIT = 3  # values, where no known unit would explain them
NEAR = 1.25  # a value within this factor of a limit may well be true
FAR = 1.5
SERIES = ["stay_id", "variable"]


class Fault(NamedTuple):
    stay_id: int | str
    since: float
    until: float
    reason: str
    unit_of: str | None = None  # the variable, if the fault is one of its unit

    @property
    def is_lasting(self) -> bool:
        return self.until == FOREVER


def value_faults(
    events: pl.DataFrame, schema: Schema, scales: dict[str, Scale], support: Support, memory: int
) -> Iterator[Fault]:
    """Take events that are not cleaned yet. An episode counts for `memory` hours."""
    odd = _odd_values(events, schema, scales)
    for row in odd.iter_rows(named=True):
        scale = scales[row["variable"]]
        if fault := _unit_fault(row, scale, schema):
            yield fault
        elif row["implausible"]:
            yield from _lost_values(row, scale, schema)
            if not schema.apply_limits:
                yield from _kept_value(row, scale, support, memory)
    yield from _collapses(odd, schema, scales, memory)


def _odd_values(events: pl.DataFrame, schema: Schema, scales: dict[str, Scale]) -> pl.DataFrame:
    """Return the state of each series after each of its rows, while an odd value matters."""
    likely = {name: scale.likely for name, scale in scales.items()}
    limits = {name: scale.limits for name, scale in scales.items()}
    flagged = events.with_columns(
        unlikely=~between(likely, schema), implausible=~between(limits, schema)
    )
    odd = flagged.filter(pl.col("unlikely") | pl.col("implausible"))
    own = flagged.filter(pl.col("stay_id").is_in(odd["stay_id"].unique().implode()))
    own = own.join(odd.select(SERIES), on=SERIES, how="semi").sort(*SERIES, "hours", "value")
    # A zero says that nothing was measured more often than it says anything about a unit.
    telling = pl.col("unlikely") & (pl.col("value") != 0)
    place = pl.int_range(1, pl.len() + 1)
    last_plausible = pl.when(~pl.col("implausible")).then(place).forward_fill().fill_null(0)
    states = own.with_columns(
        seen=place.over(SERIES),
        odd=telling.cum_sum().over(SERIES),
        odd_value=pl.when(telling).then("value").forward_fill().over(SERIES),
        run=(place - last_plausible).over(SERIES),
        until=pl.col("hours").shift(-1, fill_value=FOREVER).over(SERIES),
    )
    return states.filter(pl.col("implausible") | (2 * pl.col("odd") > pl.col("seen")))


def _unit_fault(row: dict[str, Any], scale: Scale, schema: Schema) -> Fault | None:
    """Most of a variable's values so far are unlikely."""
    if 2 * row["odd"] <= row["seen"]:
        return None
    value, is_static = row["odd_value"], scale.name not in [v.name for v in schema.variables]
    unit = scale.unit_of(value)
    is_typical = scale.typical[0] <= value <= scale.typical[1]
    is_enough = row["odd"] >= FEWEST_FOR_A_UNIT or is_static
    if not unit and (is_typical or not is_enough):
        return None
    guess = f" (they may be in {unit})" if unit else ""
    reason = (
        f"its values of {scale.name} lie outside {scale.text(scale.likely)}, a likely unit "
        f"error{guess}. Convert or remove them."
    )
    return Fault(row["stay_id"], row["hours"], row["until"], reason, unit_of=scale.name)


def _lost_values(row: dict[str, Any], scale: Scale, schema: Schema) -> Iterator[Fault]:
    """The latest values are implausible, so the risk would rest on older and better ones."""
    concept = getattr(schema.find(scale.name), "concept", None) or ""
    value, (low, high) = row["value"], scale.limits
    # An open arterial line or a failed cuff reads 0, while the mean pressure tells the truth.
    is_artefact = concept.startswith("diastolic") or (concept.startswith("systolic") and not value)
    if concept in BODY or is_artefact:
        return
    is_near = schema.apply_limits and value != 0 and low / NEAR <= value <= high * NEAR
    if row["run"] >= 2 or is_near:
        reason = (
            f"its latest values of {scale.name} lie outside {scale.text(scale.limits)}. If they "
            "are true, the patient is sicker than this model can tell; if not, remove them."
        )
        yield Fault(row["stay_id"], row["hours"], row["until"], reason)


def _kept_value(
    row: dict[str, Any], scale: Scale, support: Support, memory: int
) -> Iterator[Fault]:
    """A model without limits reads an impossible value, unlike any that training had."""
    value, (low, high) = row["value"], scale.limits
    is_narrow = high <= 3 * low  # such as pH, where one wrong value outweighs all else
    is_far = value > FAR * high or (is_narrow and value < low / FAR)
    spread = support.spreads.get(scale.name)
    if not is_far or (spread and spread.extremes[0] <= value <= spread.extremes[1]):
        return
    # Real records hold stray values of any wide variable. Only many stays show that these did not.
    until = row["hours"] + memory if is_narrow or support.stays >= MANY_STAYS else row["until"]
    reason = (
        f"a value of {scale.name} lies far outside {scale.text(scale.limits)}, and this model "
        "drops no impossible value. Mend or remove it."
    )
    yield Fault(row["stay_id"], row["hours"], until, reason)


def _collapses(
    odd: pl.DataFrame, schema: Schema, scales: dict[str, Scale], memory: int
) -> Iterator[Fault]:
    """The pulse and another vital sign are too low to be kept, as in a cardiac arrest."""
    pulse = schema.find("heart_rate")
    vital = [v.name for v in schema.variables if v.organ in ("circulation", "breathing")]
    if pulse is None or pulse.name not in scales:
        return
    floors = {name: (scales[name].limits[0], FOREVER) for name in vital if name in scales}
    low = odd.filter(~between(floors, schema))
    hours = low.group_by("stay_id", pl.col("hours").ceil()).agg(
        since=pl.col("hours").max(),
        has_pulse=(pl.col("variable") == pulse.name).any(),
        variables=pl.col("variable").n_unique(),
    )
    reason = (
        f"{pulse.name} and another vital sign fall below their limits together. If that is a "
        "cardiac arrest, this model cannot tell the risk; if not, remove those values."
    )
    collapsed = hours.filter("has_pulse", pl.col("variables") > 1)
    for stay, since in collapsed.select("stay_id", "since").rows():
        yield Fault(stay, since, since + memory, reason)
