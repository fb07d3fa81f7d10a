"""Stays with everything that a model may read of them, from a run's folder or from events."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from protodoctor.cohorts.tasks import Identity
from protodoctor.core.errors import InputError
from protodoctor.core.files import read_json
from protodoctor.core.formats import upgrade_cohort, upgrade_labels
from protodoctor.core.schema import Schema
from protodoctor.features.events import Series, from_file_form, static_values, to_series
from protodoctor.features.grid import hourly_grid
from protodoctor.features.scaling import encode_statics
from protodoctor.features.summaries import summarise, summary_names
from protodoctor.features.trends import TRENDS, trends

StayId = int | str


class Cohort:
    """Stays sorted by id, and the samples for which a model gives a risk: here one a stay.

    Each kind of feature has a row for each sample, and is computed on first use.
    """

    facts: dict[str, Any]  # of an extracted cohort: the content of its cohort.json

    def __init__(self, schema: Schema, hours: int, stays: pl.DataFrame) -> None:
        self.schema, self.hours, self.stays = schema, hours, stays

    @classmethod
    def from_events(cls, events: pl.DataFrame, schema: Schema, hours: int) -> Self:
        """Take cleaned events that lie inside the window."""
        ids = events["stay_id"].unique(maintain_order=True)
        cohort = cls(schema, hours, static_values(events, ids, schema))
        cohort.events = events
        return cohort

    def __len__(self) -> int:
        return self.samples.height

    @cached_property
    def identity(self) -> Identity:
        return Identity.within(self.facts)

    @cached_property
    def samples(self) -> pl.DataFrame:
        """The columns stay_id and hours and, where the outcome is known, label."""
        return self.stays.select("stay_id", hours=pl.lit(self.hours, pl.Int64))

    @cached_property
    def stay_rows(self) -> np.ndarray:
        """Each sample's position in `stays`."""
        return self.rows_of(self.samples["stay_id"])

    @property
    def labels(self) -> np.ndarray:
        return self.samples["label"].to_numpy()

    @property
    def patients(self) -> np.ndarray:
        """A number for each sample, which is the same for the samples of one patient."""
        ids = self.stays.get_column("subject_id", default=self.stays["stay_id"])
        return ids.rank("dense").cast(pl.Int64).to_numpy()[self.stay_rows]

    @cached_property
    def events(self) -> pl.DataFrame:
        raise NotImplementedError

    @cached_property
    def series(self) -> Series:
        return to_series(self.events, self.stays["stay_id"], self.schema)

    @cached_property
    def grid(self) -> np.ndarray:
        return hourly_grid(self.series, self.schema, self.hours)

    @cached_property
    def summaries(self) -> np.ndarray:
        return summarise(self.series, self.schema)

    @property
    def trend_names(self) -> tuple[str, ...]:
        """The names along the last axis of `trends`."""
        return TRENDS

    @cached_property
    def trends(self) -> np.ndarray:
        return trends(self.grid, self.schema)

    @property
    def statics(self) -> np.ndarray:
        return encode_statics(self.stays, self.schema)[self.stay_rows]

    def rows(self, part: str) -> np.ndarray:
        """Return the positions of the train, val or test samples."""
        return np.flatnonzero((self.stays["split"] == part).to_numpy()[self.stay_rows])

    def rows_of(self, stay_ids: Sequence[StayId] | pl.Series) -> np.ndarray:
        """Return the positions in `stays` of some of this cohort's stays."""
        own = self.stays["stay_id"]
        return own.search_sorted(pl.Series(stay_ids, dtype=own.dtype)).cast(pl.Int64).to_numpy()

    def part(self, name: str) -> "Cohort":
        """Return the train, val or test samples as a cohort of their own."""
        return self.take(self.rows(name))

    def take(self, rows: np.ndarray) -> "Cohort":
        """Return the samples at some rising positions."""
        return _Selection(self, rows)

    def batches(self) -> Iterator["Cohort"]:
        """Yield the samples in parts whose features fit in memory."""
        yield self

    def events_of(self, stay_ids: Sequence[StayId] | pl.Series) -> pl.DataFrame:
        wanted = pl.Series(stay_ids, dtype=self.stays["stay_id"].dtype)
        return self.events.filter(pl.col("stay_id").is_in(wanted.implode()))


class _Selection(Cohort):
    """Some stays of another cohort, whose grid and summaries it shares."""

    def __init__(self, whole: Cohort, rows: np.ndarray) -> None:
        super().__init__(whole.schema, whole.hours, whole.stays[rows])
        self._whole, self._rows = whole, rows
        self.samples = whole.samples[rows]

    @cached_property
    def identity(self) -> Identity:
        return self._whole.identity

    @cached_property
    def events(self) -> pl.DataFrame:
        return self.events_of(self.stays["stay_id"])

    @cached_property
    def grid(self) -> np.ndarray:
        return self._whole.grid[self._rows]

    @cached_property
    def summaries(self) -> np.ndarray:
        return self._whole.summaries[self._rows]

    def events_of(self, stay_ids: Sequence[StayId] | pl.Series) -> pl.DataFrame:
        return self._whole.events_of(stay_ids)


class StoredCohort(Cohort):
    """A cohort that a run has extracted. It reads the features that the run stored."""

    def __init__(self, folder: Path) -> None:
        path = folder / "cohort.json"
        if not path.is_file():
            raise InputError(f"{folder} has no cohort.json. Let `extract` finish first.")
        self.folder, self.facts = folder, upgrade_cohort(read_json(path), path)
        super().__init__(Schema(**self.facts["schema"]), self.facts["hours"], self._read("stays"))

    def _read(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.folder / f"{name}.parquet", glob=False)

    @cached_property
    def samples(self) -> pl.DataFrame:
        if self.facts["format_version"] == 1:
            return upgrade_labels(self.stays, self.hours)
        return self._read("labels")

    @cached_property
    def events(self) -> pl.DataFrame:
        return from_file_form(self._read("events"), self.schema)

    def file_events(self, stay_ids: Sequence[StayId] | pl.Series) -> pl.DataFrame:
        """Return some stays' rows of events.parquet."""
        wanted = pl.Series(stay_ids, dtype=self.stays["stay_id"].dtype)
        events = pl.scan_parquet(self.folder / "events.parquet", glob=False)
        return events.filter(pl.col("stay_id").is_in(wanted.implode())).collect()

    def events_of(self, stay_ids: Sequence[StayId] | pl.Series) -> pl.DataFrame:
        return from_file_form(self.file_events(stay_ids), self.schema)

    @cached_property
    def grid(self) -> np.ndarray:
        return np.asarray(np.load(self.folder / "hourly.npy", mmap_mode="r"))

    @cached_property
    def summaries(self) -> np.ndarray:
        if (self.folder / "summaries.parquet").exists():
            return self._read("summaries").drop("stay_id").to_numpy()
        return summarise(self.series, self.schema)


def write_summaries(cohort: Path, summaries: Path) -> None:
    """Store the window summaries once, for all the models that read them."""
    stored = StoredCohort(cohort.parent)
    table = pl.DataFrame(
        summarise(stored.series, stored.schema), summary_names(stored.schema), orient="row"
    )
    table.insert_column(0, stored.stays["stay_id"]).write_parquet(summaries)
