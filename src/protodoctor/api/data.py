"""A data set for one task, from frames in memory or from a run's folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.cohorts.labels import check_task
from protodoctor.cohorts.splits import Split
from protodoctor.cohorts.tasks import Identity, Task
from protodoctor.core.concepts import plain_name
from protodoctor.core.errors import InputError, raise_all, unknown
from protodoctor.core.origin import Origin
from protodoctor.core.progress import log
from protodoctor.evaluation.extracted import Extracted, SourceTables
from protodoctor.features.cohort import Cohort
from protodoctor.features.events import to_file_form
from protodoctor.features.extract import build_cohort
from protodoctor.runner.task_choice import known_tasks
from protodoctor.sources.catalog import Source
from protodoctor.sources.contract import clean_records
from protodoctor.sources.files.frames import as_polars
from protodoctor.sources.tables.frames import records_from_frames

# The columns of a stays frame that need no description.
PLAIN_COLUMNS = [
    "subject_id",
    "age",
    "sex",
    "height",
    "weight",
    "ethnicity",
    "icu_type",
    "site",
    "care_unit",
    "split",
]
HOUR_COLUMNS = {"length": "los_hours", "died": "death_hours"}
OUTCOME_COLUMNS = ["mortality", "icu_mortality", "readmission"]
SHORTEST_WINDOW, LONGEST_WINDOW = 2, 336


@dataclass(frozen=True, repr=False)
class Data:
    """The stays of one task, split by patient into train, val and test."""

    extracted: Extracted
    cohort: Cohort

    @property
    def stays(self) -> pl.DataFrame:
        """A row a stay, with its ids, split and static values."""
        return self.cohort.stays

    @property
    def labels(self) -> pl.DataFrame:
        """A row for each risk that a model gives: stay_id, hours, label and split."""
        return self.cohort.samples.with_columns(self.stays["split"].gather(self.cohort.stay_rows))

    @property
    def events(self) -> pl.DataFrame:
        """The cleaned events, as `predict` and `explain` take them."""
        return to_file_form(self.cohort.events, self.cohort.schema)

    @property
    def features(self) -> pl.DataFrame:
        """`labels`, then the static values and the trends, for a model of your own."""
        cohort = self.cohort
        concepts = [variable.concept or variable.name for variable in cohort.schema.variables]
        names = [f"{concept}: {trend}" for concept in concepts for trend in cohort.trend_names]
        trends = np.concatenate([batch.trends for batch in cohort.batches()])
        table = pl.DataFrame(trends.reshape(len(trends), -1), names, orient="row").fill_nan(None)
        statics = self.stays.select(static.name for static in cohort.schema.statics)
        return pl.concat([self.labels, statics[cohort.stay_rows], table], how="horizontal")

    def __repr__(self) -> str:
        identity, flow = self.cohort.identity, self.cohort.facts["flow"]
        parts = [
            f"{part} {counts['stays']:,} ({counts['positive']:,} positive)"
            for part, counts in self.cohort.facts["parts"].items()
        ]
        return (
            f"{identity.origin.title}: {identity.task.words.title}, {identity.cohort_name}\n"
            f"{self.stays.height:,} of {flow['all']['stays']:,} stays: {', '.join(parts)}\n"
            f"Variables: {', '.join(self.cohort.schema.names)}"
        )


def load_data(run: Path | str, hours: int | None = None, protocol: str = "corrected") -> Data:
    """Open the `out` of a finished `extract`, at the window `hours` or else at its longest."""
    extracted = Extracted.of_run(Path(run), protocol)
    if hours is None:
        return Data(extracted, extracted.longest)
    for cohort in extracted.cohorts:
        if cohort.identity.hours == hours:
            return Data(extracted, cohort)
    raise InputError(f"{run} has no cohort of {hours} hours. Run `extract` with hours={hours}.")


def data_from_frames(
    stays: Any,
    events: Any,
    *,
    task: str | dict[str, Any] = "mortality",
    hours: int = 48,
    where: str | None = None,
    split_seed: int = 0,
    variables: dict[str, Any] | None = None,
    description: dict[str, Any] | None = None,
) -> Data:
    """Read Polars or pandas frames as `source=tables` reads files. `events` is one or a list.

    `description` is the content of a dataset.yaml without `file`, and `variables` its key of that
    name. Frames whose columns have the names in docs/python.md need no description.
    """
    listed = as_polars(stays, "stays")
    frames = events if isinstance(events, list | tuple) else [events]
    measured = [as_polars(frame, "events") for frame in frames]
    if not SHORTEST_WINDOW <= hours <= LONGEST_WINDOW:
        raise InputError(f"hours cannot be {hours}. Give {SHORTEST_WINDOW} to {LONGEST_WINDOW}.")
    described = _plain_description(listed, measured, task) | (description or {})
    if variables:
        described["variables"] = described.get("variables", {}) | variables
    records, source = records_from_frames(listed, measured, described)
    cleaned = clean_records(records, source, None)
    for alert in cleaned.protocol.alerts:
        log.warning(alert)
    if records.unmapped:
        log.warning(f"No concepts, and so left out: {', '.join(records.unmapped)}")
    for tallies in (*records.tallies.values(), cleaned.rows, cleaned.values):
        _log_dropped_rows(tallies)

    chosen = _task(task, source)
    check_task(chosen, where, source.facts, source.title, cleaned.protocol.description)
    split = Split(method=source.splits[0], seed=split_seed)
    facts = source.model_dump(include={"title", "credit", "credentialed"})
    identity = Identity(
        origin=Origin(source="tables", split=split.name, **facts),
        protocol=cleaned.protocol.name,
        task=chosen,
        where=where,
        hours=None if chosen.hourly else hours,
    )
    tables = SourceTables(cleaned.stays, cleaned.events, cleaned.protocol)
    cohort = build_cohort(*tables, identity, split, [])
    return Data(Extracted(source.title, [cohort], lambda: tables, has_whole_stays=True), cohort)


def _plain_description(
    stays: pl.DataFrame, events: list[pl.DataFrame], task: str | dict[str, Any]
) -> dict[str, Any]:
    def among(frame: pl.DataFrame, names: list[str]) -> dict[str, Any]:
        own = set(map(plain_name, frame.columns))
        return {name: name for name in names if plain_name(name) in own}

    def in_hours(column: str) -> dict[str, str]:
        return {"column": column, "unit": "hours"}

    times = {key: in_hours(name) for key, name in HOUR_COLUMNS.items() if among(stays, [name])}
    own_outcome = [task.replace("-", "_")] if isinstance(task, str) else []
    return {
        "stays": {"stay_id": "stay_id"} | among(stays, PLAIN_COLUMNS) | times,
        "outcomes": among(stays, OUTCOME_COLUMNS + own_outcome),
        "events": [
            {"stay_id": "stay_id", "time": in_hours("hours")}
            | among(frame, ["variable", "value", "unit"])
            for frame in events
        ],
    }


def _task(task: str | dict[str, Any], source: Source) -> Task:
    if isinstance(task, dict):
        name = task.get("name", "outcome")
        return known_tasks(source, {name: {k: v for k, v in task.items() if k != "name"}})[name]
    tasks = known_tasks(source, {})
    raise_all([*unknown("task", [task], tasks)])
    return tasks[task]


def _log_dropped_rows(tallies: dict[str, dict[str, int]]) -> None:
    for name, tally in tallies.items():
        for reason, count in tally.items():
            if count and reason not in ("read", "kept") and not reason.startswith("added"):
                log.warning(f"{name}: {count:,} left out ({reason})")
