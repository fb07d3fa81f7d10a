"""A cohort whose samples are the hours of its stays. Each sample sees only its own past."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from protodoctor.cohorts.tasks import Identity
from protodoctor.core.schema import TOLERANCE, Schema
from protodoctor.features.cohort import Cohort, StayId, StoredCohort
from protodoctor.features.events import Series, scores, static_values
from protodoctor.features.trends import HOURLY_TRENDS, MEMORY_HOURS, PRESENT_TRENDS, hourly_trends

SAMPLES_AT_A_TIME = 20_000  # bounds the memory that trends take
CLOCK_HOURS = (1, 3, 6, 12, 24, 36, 48, 54, 60, 72, 120, 240, 720)


@dataclass(frozen=True)
class Timeline:
    """Each hour's latest value of each variable, for one stay after another."""

    charted: np.ndarray  # float32 (hour, variable), with levels as scores and NaN for no value
    starts: np.ndarray  # the row of each stay's first hour

    @classmethod
    def of(cls, series: Series, schema: Schema, lengths: np.ndarray) -> Self:
        """Lay out the first `lengths` hours of each stay, in the bins of the hourly grid."""
        starts = lengths.cumsum() - lengths
        charted = np.full((lengths.sum(), len(schema.variables)), np.nan, np.float32)
        hour = (series.hours - TOLERANCE).astype(np.int64)
        seen = hour < lengths[series.row]
        # Of the values that share a cell, the one assigned last stays, and that is the latest.
        cells = (starts[series.row] + hour)[seen], series.variable[seen]
        charted[cells] = scores(series, schema)[seen]
        return cls(charted, starts)


def hourly_schema(schema: Schema) -> Schema:
    """Leave out the static values that are a variable's first, which may come at any hour.

    A model still reads them as variables, from the hour at which they are measured.
    """
    return schema.model_copy(update={"statics": schema.charted_statics})


def clock(hours: np.ndarray) -> np.ndarray:
    """Return float32 (sample, span): how much of each span between CLOCK_HOURS has gone by.

    A linear model of these columns can follow any course of the risk over a stay.
    """
    spans = [(hours - start) / (end - start) for start, end in pairwise(CLOCK_HOURS)]
    return np.column_stack(spans).clip(0, 1).astype(np.float32)


class HourlyCohort(Cohort):
    """The samples are in order of stay and hour, and every stay has at least one."""

    def __init__(
        self, schema: Schema, stays: pl.DataFrame, samples: pl.DataFrame, identity: Identity
    ) -> None:
        Cohort.__init__(self, schema, MEMORY_HOURS, stays)
        self.samples, self.identity = samples, identity

    @classmethod
    def at(
        cls, samples: pl.DataFrame, events: pl.DataFrame, schema: Schema, identity: Identity
    ) -> Self:
        """Take sorted rows of stay_id and hours, and the cleaned events of whole stays."""
        ids = samples["stay_id"].unique(maintain_order=True)
        cohort = cls(schema, static_values(events, ids, schema), samples, identity)
        cohort.events = events.filter(pl.col("stay_id").is_in(ids.implode()))
        return cohort

    @property
    def sample_hours(self) -> np.ndarray:
        return self.samples["hours"].to_numpy()

    @cached_property
    def lengths(self) -> np.ndarray:
        """The hour of each stay's last sample."""
        lengths = np.zeros(self.stays.height, np.int64)
        np.maximum.at(lengths, self.stay_rows, self.sample_hours)
        return lengths

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.series, self.schema, self.lengths)

    @cached_property
    def grid(self) -> np.ndarray:
        raise TypeError("an hourly cohort has trends and a timeline, and no window's grid")

    @cached_property
    def summaries(self) -> np.ndarray:
        raise TypeError("an hourly cohort has trends and a timeline, and no window's summaries")

    @property
    def trend_names(self) -> tuple[str, ...]:
        """All trends, or those of the present for an event that is only hours away."""
        return PRESENT_TRENDS if self.identity.task.warning_hours else HOURLY_TRENDS

    @cached_property
    def trends(self) -> np.ndarray:
        wanted = [HOURLY_TRENDS.index(name) for name in self.trend_names]
        table = np.empty((len(self), len(self.schema.variables), len(wanted)), np.float32)
        starts, hours = self.timeline.starts[self.stay_rows], self.sample_hours
        for first in range(0, len(self), SAMPLES_AT_A_TIME):
            own = slice(first, first + SAMPLES_AT_A_TIME)
            every = hourly_trends(self.timeline.charted, starts[own], hours[own], self.schema)
            table[own] = every[..., wanted]
        return table

    @property
    def statics(self) -> np.ndarray:
        """The static values, then the clock."""
        return np.hstack([super().statics, clock(self.sample_hours)])

    def take(self, rows: np.ndarray) -> "HourlyCohort":
        return _Selection(self, rows)

    def batches(self) -> Iterator[Cohort]:
        for first in range(0, len(self), SAMPLES_AT_A_TIME):
            yield self.take(np.arange(first, min(first + SAMPLES_AT_A_TIME, len(self))))


class _Selection(HourlyCohort):
    """Some samples of another hourly cohort, whose timeline it shares."""

    def __init__(self, whole: HourlyCohort, rows: np.ndarray) -> None:
        kept, self.stay_rows = np.unique(whole.stay_rows[rows], return_inverse=True)
        super().__init__(whole.schema, whole.stays[kept], whole.samples[rows], whole.identity)
        self.timeline = Timeline(whole.timeline.charted, whole.timeline.starts[kept])
        self._whole = whole

    @cached_property
    def events(self) -> pl.DataFrame:
        return self.events_of(self.stays["stay_id"])

    def events_of(self, stay_ids: Sequence[StayId] | pl.Series) -> pl.DataFrame:
        return self._whole.events_of(stay_ids)


class StoredHourlyCohort(HourlyCohort, StoredCohort):
    """An hourly cohort that a run has extracted. Its hourly.npy is the timeline."""

    def __init__(self, folder: Path) -> None:
        StoredCohort.__init__(self, folder)
        self.hours = MEMORY_HOURS

    @cached_property
    def timeline(self) -> Timeline:
        charted = np.asarray(np.load(self.folder / "hourly.npy", mmap_mode="r"))
        return Timeline(charted, self.lengths.cumsum() - self.lengths)


def open_cohort(folder: Path) -> StoredCohort:
    """Open the folder of a cohort, whether its task has a window or is hourly."""
    cohort = StoredCohort(folder)
    return StoredHourlyCohort(folder) if cohort.identity.task.hourly else cohort
