"""Stays with everything that a model may read of them, from a run's folder or from events."""

from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from protodoctor.core.files import read_json
from protodoctor.core.schema import Schema
from protodoctor.features.events import Series, from_file_form, static_values, to_series
from protodoctor.features.grid import hourly_grid
from protodoctor.features.summaries import summarise, summary_names

FORMAT_VERSION = 1


class Cohort:
    """Stays sorted by id. Each kind of feature is computed from the events on first use."""

    def __init__(self, schema: Schema, hours: int, stays: pl.DataFrame) -> None:
        self.schema, self.hours, self.stays = schema, hours, stays

    @classmethod
    def from_events(cls, events: pl.DataFrame, schema: Schema, hours: int) -> Self:
        """Take cleaned events that lie inside the window."""
        ids = events["stay_id"].unique(maintain_order=True)
        cohort = cls(schema, hours, static_values(events, ids, schema))
        cohort.events = events
        return cohort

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
    def labels(self) -> np.ndarray:
        return self.stays["mortality"].to_numpy()

    def rows(self, part: str) -> np.ndarray:
        """Return the positions of the train, val or test stays."""
        return np.flatnonzero(self.stays["split"] == part)


class StoredCohort(Cohort):
    """A cohort that a run has extracted. It reads the features that the run stored."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.facts = folder, read_json(folder / "cohort.json")
        schema = Schema(**self.facts["schema"])
        super().__init__(
            schema, self.facts["hours"], pl.read_parquet(folder / "stays.parquet", glob=False)
        )

    @cached_property
    def events(self) -> pl.DataFrame:
        return from_file_form(
            pl.read_parquet(self.folder / "events.parquet", glob=False), self.schema
        )

    def file_events(self, stay_ids: list[int]) -> pl.DataFrame:
        """Return some stays' rows of events.parquet."""
        events = pl.scan_parquet(self.folder / "events.parquet", glob=False)
        return events.filter(pl.col("stay_id").is_in(stay_ids)).collect()

    @cached_property
    def grid(self) -> np.ndarray:
        return np.asarray(np.load(self.folder / "hourly.npy", mmap_mode="r"))

    @cached_property
    def summaries(self) -> np.ndarray:
        return (
            pl.read_parquet(self.folder / "summaries.parquet", glob=False)
            .drop("stay_id")
            .to_numpy()
        )


def write_summaries(cohort: Path, summaries: Path) -> None:
    """Store the window summaries once, for all the models that read them."""
    stored = StoredCohort(cohort.parent)
    table = pl.DataFrame(
        summarise(stored.series, stored.schema), summary_names(stored.schema), orient="row"
    )
    table.insert_column(0, stored.stays["stay_id"]).write_parquet(summaries)
