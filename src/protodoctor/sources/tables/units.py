"""Notice values that are not in the unit in which they were read."""

import math
from dataclasses import dataclass

import polars as pl

from protodoctor.sources.tables.values import Channel

FEWEST_VALUES = 5  # below this, the limits alone decide
FEWEST_STAYS = 20  # for a median to be held against the usual value
STRAY_SHARE = 0.05  # of implausible values, from which a second unit is looked for
# How many times too high or low a median must be, by whether the data state their unit.
SUSPECT_RATIO = {False: 1.5, True: 5}
NEARER = 3  # another unit must bring the median this many times nearer, on a log scale


@dataclass(frozen=True)
class Misfit:
    """Values of one channel that no model may see: those outside `keep`, or else all."""

    other_unit: str | None  # one that fits them, if any does
    keep: tuple[float, float] | None = None

    def alert(self, channel: Channel) -> str:
        unit = channel.unit or channel.meaning.variable.unit
        expected = f"its unit, {unit}," if unit else "its plausible limits,"
        if channel.has_foreign_unit:
            return (
                f"Values of {channel.name} in {channel.unit_cell} cannot be converted to {unit}, "
                "and are left out. Give them a name of their own, as a new variable."
            )
        guess = f" They look like {self.other_unit}." if self.other_unit else ""
        fault = f"values of {channel.name} do not fit {expected} and are left out.{guess}"
        if self.keep:
            return f"Some {fault} Give each row's unit in a column, or each unit its own name."
        return f"The {fault} Give the right unit in dataset.yaml."


def find_misfit(channel: Channel, rows: pl.DataFrame) -> Misfit | None:
    """Judge a channel's rows, which have `stay` and `value` in the variable's unit."""
    if channel.has_foreign_unit:
        return Misfit(channel.unit_cell)
    variable = channel.meaning.variable
    plausible = variable.typical or variable.limits
    rows = rows.drop_nulls("value")
    if plausible[0] > 0:  # 0 and -1 are then how the export writes a gap
        rows = rows.filter(pl.col("value") > max(0, channel.change[1]))
    if rows.height < (1 if channel.has_unknown_unit else FEWEST_VALUES):
        return None
    values = rows["value"]
    strays = values.filter(~values.is_between(*plausible))
    if 2 * len(strays) > len(values):
        return Misfit(_fitting_unit(channel, _median(strays)))
    # The sickest are measured most often, so each stay counts once.
    medians = rows.group_by("stay").agg(pl.col("value").median())["value"]
    if len(medians) >= FEWEST_STAYS or channel.has_unknown_unit:
        median = _median(medians)
        other, distance = _fitting_unit(channel, median), _distance(median, variable.normal)
        is_far = distance > math.log(SUSPECT_RATIO[bool(channel.unit)])
        if other and is_far and NEARER * _distance_in(other, channel, median) < distance:
            return Misfit(other)
    if len(strays) >= max(FEWEST_VALUES, STRAY_SHARE * len(values)):
        other = _fitting_unit(channel, _median(strays))
        if other and _distance_in(other, channel, _median(strays)) < math.log(2):
            return Misfit(other, keep=plausible)
    return None


def _fitting_unit(channel: Channel, value: float) -> str | None:
    """Return the other unit that makes a value plausible and brings it nearest to the usual."""
    concept, variable = channel.meaning.concept, channel.meaning.variable
    low, high = variable.typical or variable.limits
    others = [
        unit
        for unit in (concept.unit, *concept.other_units)
        if concept.conversion(unit) != channel.change
        and low <= _read_in(unit, channel, value) <= high
    ]
    return min(others, key=lambda unit: _distance_in(unit, channel, value), default=None)


def _read_in(unit: str, channel: Channel, value: float) -> float:
    """Return what a value would have become, had its cell been read in another unit."""
    factor, offset = channel.meaning.concept.conversion(unit)
    return (value - channel.change[1]) / channel.change[0] * factor + offset


def _distance_in(unit: str, channel: Channel, value: float) -> float:
    return _distance(_read_in(unit, channel, value), channel.meaning.variable.normal)


def _distance(value: float, usual: float) -> float:
    return abs(math.log(value / usual)) if value > 0 and usual > 0 else math.inf


def _median(values: pl.Series) -> float:
    return float(values.to_frame().median().item())
