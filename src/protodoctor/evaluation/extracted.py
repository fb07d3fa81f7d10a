"""Extracted data, from a run's folder or from memory, and the cohort that a model needs of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from protodoctor.cohorts.labels import FACTS, check_task, conditions
from protodoctor.cohorts.splits import Split
from protodoctor.cohorts.tasks import Identity, Task
from protodoctor.core.errors import InputError
from protodoctor.features.cohort import Cohort
from protodoctor.features.extract import build_cohort
from protodoctor.features.hourly import open_cohort
from protodoctor.sources.catalog import Protocol, make_protocol
from protodoctor.sources.contract import CONTEXT_COLUMNS

ANY_SPLIT = Split(method="hash", seed=0)


class SourceTables(NamedTuple):
    """What `sources.contract` describes."""

    stays: pl.DataFrame
    events: pl.DataFrame
    protocol: Protocol


@dataclass
class Extracted:
    """One source under one protocol: the cohorts that are ready, and the means to cut another."""

    name: str
    cohorts: list[Cohort]
    read_tables: Callable[[], SourceTables] | None = None
    has_whole_stays: bool = False
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of_run(cls, run: Path, protocol: str = "corrected") -> Self:
        """Open the `out` of a finished `extract`, under `protocol` if it has that."""
        folders = [path.parent for path in sorted(run.glob("restricted/*/*/cohort.json"))]
        if not folders:
            raise InputError(
                f"{run} holds no extracted cohort. Name the folder `out` of a finished `extract`, "
                "which has restricted/<protocol>/<window>/cohort.json."
            )
        names = [folder.parent.name for folder in folders]
        chosen = next(name for name in (protocol, "corrected", names[0]) if name in names)
        cohorts: list[Cohort] = [open_cohort(f) for f in folders if f.parent.name == chosen]
        work = run / "restricted/work" / chosen

        def read_tables() -> SourceTables:
            stays, events = (pl.read_parquet(path, glob=False) for path in files[:2])
            return SourceTables(stays, events, Protocol.read(files[2]))

        files = [work / name for name in ("stays.parquet", "events.parquet", "protocol.json")]
        is_hourly = any(cohort.identity.task.hourly for cohort in cohorts)
        return cls(
            str(run), cohorts, read_tables if all(map(Path.is_file, files)) else None, is_hourly
        )

    @property
    def longest(self) -> Cohort:
        return max(self.cohorts, key=lambda cohort: cohort.identity.hours or math.inf)

    def cohort(self, task: Task, hours: int | None, where: str | None) -> Cohort:
        """Return the stays of a task and a window that meet `where`."""
        for cohort in self.cohorts:
            own = cohort.identity
            if _asks_the_same(own.task, task) and (own.hours, own.where) == (hours, where):
                return cohort
        tables, known = self._tables, self.longest.identity
        self._require_hours(tables, hours)
        statics = [static.name for static in tables.protocol.description.statics]
        read = FACTS.keys() | conditions(task, None)["label"].names
        facts = [c for c in tables.stays.columns if c.lower() in read and c not in statics]
        check_task(task, where, facts, self.name, tables.protocol.description)
        identity = Identity(
            origin=known.origin, protocol=known.protocol, task=task, where=where, hours=hours
        )
        return build_cohort(*tables, identity, ANY_SPLIT, [])

    @cached_property
    def _tables(self) -> SourceTables:
        """Return the source's tables or, where a folder has only cohorts, the longest of those."""
        if self.read_tables:
            return self.read_tables()
        cohort, schema = self.longest, self.longest.schema
        self.notes.append(
            f"Only the cohort {cohort.identity.cohort_name} was at hand, so the stays that it "
            "leaves out, such as shorter ones, are missing here too."
        )
        empty = [column.name for column in cohort.stays if column.is_null().all()]
        stays = cohort.stays.drop("split", *(name for name in empty if name in FACTS))
        context = {name: pl.lit(None, pl.String) for name in CONTEXT_COLUMNS if name not in stays}
        events = cohort.events.filter(pl.col("variable").to_physical() < len(schema.variables))
        protocol = make_protocol("corrected", schema.variables, schema.statics)
        protocol.description = schema
        return SourceTables(stays.with_columns(**context), events, protocol)

    def _require_hours(self, tables: SourceTables, hours: int | None) -> None:
        """A run reads only as much of each stay as its own windows need."""
        if self.has_whole_stays:
            return
        read = math.ceil(tables.events.select(pl.col("hours").max()).item() or 0)
        if hours is None:
            ends = [
                tables.stays[name] for name in ("last_hour", "los_hours") if name in tables.stays
            ]
            is_enough = not ends or not (ends[0] > read + 1).any()
        else:
            is_enough = read >= hours
        if not is_enough:
            needed = f"the first {hours}" if hours else "whole stays"
            setting = f"hours={hours}" if hours else "the model's task"
            raise InputError(
                f"{self.name} holds only the first {read} hours of each stay, and the model reads "
                f"{needed}. Run `extract` again with {setting}."
            )


def _asks_the_same(one: Task, other: Task) -> bool:
    wording = {"name", "words"}
    return one.model_dump(exclude=wording) == other.model_dump(exclude=wording)
