"""One stay's own measurements up to the hour of a prediction, and what they show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from protodoctor.core.schema import TOLERANCE, Variable
from protodoctor.explain.ranges import difference, excess, is_flag, number, quantity, spoken, state
from protodoctor.explain.records import Finding
from protodoctor.features.cohort import Cohort
from protodoctor.features.events import scores, to_series

FREQUENT = 4  # with this many values in a quarter of the window, their median stands for it
DENSE = 30  # values in the window
PASSING = 0.4  # how much an abnormal value counts once it has passed


@dataclass(frozen=True)
class Reading:
    """One variable's measurements. There is at least one."""

    variable: Variable
    hours: np.ndarray
    values: np.ndarray
    start: int  # of the window
    now: int

    @property
    def quarter(self) -> float:
        return (self.now - self.start) / 4

    @cached_property
    def is_recent(self) -> np.ndarray:
        return np.asarray(self.hours > self.now - self.quarter)

    @property
    def is_frequent(self) -> bool:
        return self.is_recent.sum() >= FREQUENT and not is_flag(self.variable)

    @cached_property
    def present(self) -> int:
        """The position of the measurement that stands for the present.

        It is the last one, unless that is a reading of a noisy series and in line with the recent
        ones. Then it is their median.
        """
        last = len(self.values) - 1
        if not self.is_frequent:
            return last
        typical, latest = self._median(self.is_recent), self._median(np.arange(last + 1) > last - 3)
        has_turned = abs(difference(self.variable, self.values[latest], self.values[typical])) > 1
        return latest if has_turned else typical

    @property
    def value(self) -> float:
        return float(self.values[self.present])

    @property
    def has_lapsed(self) -> bool:
        """Whether a state that is charted only while it holds has not been charted for long."""
        return self.variable.lasts is not None and self.hours[-1] < self.now - self.variable.lasts

    @property
    def level(self) -> float:
        """The present value, by which two stays are compared."""
        return self.variable.normal if self.has_lapsed else self.value

    @cached_property
    def worst(self) -> int:
        """The position of the most abnormal measurement.

        In a dense series it is the milder of two in a row, as a lone spike may be an artefact.
        """
        sizes = np.abs([excess(self.variable, value) for value in self.values.tolist()])
        if len(sizes) < DENSE:
            return int(sizes.argmax())
        pair = int(np.minimum(sizes[:-1], sizes[1:]).argmax())
        return pair + int(sizes[pair : pair + 2].argmin())

    @cached_property
    def salience(self) -> float:
        """How much it asks to be named. From 1 on it is marked."""
        if not (self.variable.below or self.variable.above):
            return 0
        now, worst = (abs(excess(self.variable, v)) for v in (self.level, self.values[self.worst]))
        if is_flag(self.variable) or self.variable.summed:
            return min(now, 1)
        return max(now, PASSING * worst)

    def _median(self, among: np.ndarray) -> int:
        """Return the position of the latest measurement that has the median value."""
        median = np.sort(self.values[among])[among.sum() // 2]
        return int(np.flatnonzero(among & (self.values == median))[-1])

    @property
    def headline(self) -> str:
        """Such as "urea nitrogen 78 mg/dL"."""
        variable = self.variable
        if is_flag(variable):
            return state(variable, self.value)
        return f"{spoken(variable)} {quantity(variable, self.value)}"

    def finding(self) -> Finding:
        text, hours = ", ".join([self.headline, *self.story()]), self.hours[self.present]
        return Finding(variable=self.variable.name, value=self.value, hours=hours, text=text)

    def story(self) -> list[str]:
        """Say where the value came from, how bad it has been, and whether the last one differs."""
        if is_flag(self.variable):
            return ["not charted since"] if self.has_lapsed else []
        variable, clauses = self.variable, []
        is_early = self.hours <= self.start + self.quarter
        first = self._median(is_early) if is_early.sum() >= FREQUENT else 0
        told = [self.value]
        if abs(difference(variable, self.value, self.values[first])) > 1:
            way = "up" if self.value > self.values[first] else "down"
            clauses.append(f"{way} from {number(self.values[first])}")
            told.append(self.values[first])
        worst = self.values[self.worst]
        is_news = all(abs(difference(variable, worst, value)) > 1 for value in told)
        if variable.summed:  # single amounts say little, since they are charted at any interval
            total = quantity(variable, self.values[self.is_recent].sum())
            return [f"{total} charted in the last {self.quarter:.3g} h"]
        if is_news and abs(excess(variable, worst)) >= 1:
            extreme = "as high as" if excess(variable, worst) > 0 else "as low as"
            clauses.append(f"{extreme} {number(worst)} at hour {self.hours[self.worst]:.0f}")
        if abs(difference(variable, self.value, self.values[-1])) > 1:
            clauses.append(f"last {number(self.values[-1])}")
        return clauses


@dataclass(frozen=True)
class Chart:
    """A sample's events, and a reading of each variable that they hold, by its position."""

    now: int
    start: int  # of the window, or of what an hourly model remembers
    events: pl.DataFrame
    readings: dict[int, Reading]

    @classmethod
    def of(cls, cohort: Cohort, row: int) -> Self:
        stay, now = cohort.samples.select("stay_id", "hours").row(row)
        events = cohort.events_of([stay]).filter(pl.col("hours") <= now + TOLERANCE)
        ids = cohort.samples["stay_id"].slice(row, 1)
        series, start = to_series(events, ids, cohort.schema), max(0, now - cohort.hours)
        values, readings = scores(series, cohort.schema), {}
        for position in np.unique(series.variable).tolist():
            own = np.flatnonzero(series.variable == position)
            # A value from before the window still counts if nothing has replaced it.
            own = own[(series.hours[own] >= start) | (own == own[-1])]
            variable = cohort.schema.variables[position]
            readings[position] = Reading(variable, series.hours[own], values[own], start, now)
        return cls(now, start, events, readings)
