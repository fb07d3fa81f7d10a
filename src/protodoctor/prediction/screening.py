"""Turn a user's events into cohorts, and hold back what would give a misleading risk."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from protodoctor.core.errors import InputError, raise_all
from protodoctor.core.progress import log
from protodoctor.core.schema import Schema
from protodoctor.features.cohort import Cohort
from protodoctor.prediction.events_file import EventFile, Events
from protodoctor.prediction.whole_stays import count_rows, whole_stays
from protodoctor.sources.cleaning import between, clean

FEWEST_FOR_A_UNIT_ERROR = 3  # values of one variable in one stay


class Screen:
    """Iterate for cohorts of usable stays. Then `reasons` says why each other stay is not."""

    def __init__(
        self, events: Events, schema: Schema, hours: int, stay: int | str | None = None
    ) -> None:
        self.file, self.schema, self.hours = EventFile(events), schema, hours
        self.counts = count_rows(self.file)
        if stay is not None:
            self.counts = self.counts.filter(stay_id=stay)
            if self.counts.is_empty():
                raise InputError(f"{self.file.name} has no stay {stay}. Name one of its stay ids.")
        self.reasons: dict[int, str] = {}
        self.unmeasured = f"no usable measurement in the first {hours} hours"
        self.dropped: Counter[str] = Counter()
        self._seen: Counter[str] = Counter()
        self._odd: Counter[str] = Counter()
        # A model without limits was trained on impossible values too, so only units are checked.
        ranges = {
            v.name: v.typical or (v.limits if schema.apply_limits else None)
            for v in schema.variables
        }
        ranges |= {static.name: static.limits for static in schema.charted_statics}
        self._ranges = {name: limits for name, limits in ranges.items() if limits}

    def __iter__(self) -> Iterator[Cohort]:
        for events in whole_stays(self.file, self.counts, self.schema, self.hours, self.dropped):
            if (usable := self._usable(events)).height:
                yield Cohort.from_events(usable, self.schema, self.hours)
        raise_all(
            [
                f"{self.file.name}: {odd:,} of {self._seen[name]:,} values of "
                + self._unit_error(name)
                for name, odd in sorted(self._odd.items())
                if 2 * odd > self._seen[name]
            ]
        )
        for reason, count in self.dropped.items():
            if count:
                log.warning(f"{count:,} rows left out: {reason}")

    def _usable(self, events: pl.DataFrame) -> pl.DataFrame:
        schema, variable = self.schema, pl.col("variable")
        is_static = variable.to_physical() >= len(schema.variables)
        per_stay = events.group_by("stay_id", "variable").agg(
            seen=pl.len(),
            odd=(~between(self._ranges, schema)).sum(),
            varies=pl.col("value").max() > pl.col("value").min(),
        )
        for name, seen, odd in per_stay.group_by(variable).agg(pl.col("seen", "odd").sum()).rows():
            self._seen[name] += seen
            self._odd[name] += odd
        enough = is_static | ((pl.col("seen") >= FEWEST_FOR_A_UNIT_ERROR) & schema.apply_limits)
        faults = per_stay.filter(
            is_static & pl.col("varies") | enough & (2 * pl.col("odd") > pl.col("seen"))
        )
        for stay, name, seen, odd, _ in faults.sort(variable).rows():
            twice = f"it has two different values of {name}. Keep one."
            self.reasons[stay] = (
                f"its values of {self._unit_error(name)}" if 2 * odd > seen else twice
            )
        cleaned, fates = clean(events.join(faults, on="stay_id", how="anti"), schema)
        self.dropped["outside the limits"] += sum(f["outside the limits"] for f in fates.values())
        self.dropped["a second value at one instant"] += sum(
            f["lost a tie"] for f in fates.values()
        )
        # Height and weight describe a patient, and say nothing of the course of the stay.
        body = [static.first_of for static in schema.statics if static.first_of]
        measured = cleaned.filter(~is_static, ~variable.is_in(body))["stay_id"].unique()
        return cleaned.filter(pl.col("stay_id").is_in(measured.implode()))

    def _unit_error(self, name: str) -> str:
        units = {s.name: s.unit for s in self.schema.statics}
        unit = (units | {v.name: v.unit for v in self.schema.variables})[name]
        low, high = self._ranges[name]
        expected = f"{low:g} to {high:g} {unit}".strip()
        return f"{name} lie outside {expected}, a likely unit error. Convert or remove them."
