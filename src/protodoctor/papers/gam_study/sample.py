"""The study's one table: a row a stay, with its fold, labels and features."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from protodoctor.cohorts.filters import select_cohort
from protodoctor.cohorts.splits import patient_folds
from protodoctor.cohorts.tasks import load_tasks
from protodoctor.core.files import read_json, write_json
from protodoctor.core.schema import Schema
from protodoctor.features.extract import cut_window
from protodoctor.features.summaries import summary_names
from protodoctor.sources.catalog import Protocol

FEWEST_IN_A_FOLD = 10  # stays of each outcome, on average


def extract_sample(
    all_stays: Path,
    all_events: Path,
    protocol: Path,
    hours: int,
    variables: list[str],
    sensitive: list[str],
    tasks: dict[str, float | None],
    folds: int,
    seed: int,
    table: Path,
    description: Path,
) -> None:
    rules, task = Protocol.read(protocol), load_tasks()["mortality"]
    schema, events = rules.description, pl.read_parquet(all_events)
    stays, flow = select_cohort(pl.read_parquet(all_stays), events, rules, hours, task)
    cohort = cut_window(events, stays, schema, hours)
    names = summary_names(schema)
    pool = [name for code in variables for name in names if variable_of(name) == code]
    summaries = pl.DataFrame(cohort.summaries, names, orient="row")
    summaries = summaries.with_columns(pl.col("^.*%len$").fill_nan(0))
    labels, empty = {}, {}
    for name, least in tasks.items():
        if least and "los_hours" not in stays:
            empty[name] = "the source has no ICU lengths of stay"
            continue
        label = stays["los_hours"].round(2) >= least if least else stays["mortality"]
        labels[name] = label.cast(pl.Int8)
        if min(np.bincount(labels[name], minlength=2)) < FEWEST_IN_A_FOLD * folds:
            empty[name] = f"under {FEWEST_IN_A_FOLD * folds} stays of one outcome"
    fold = patient_folds(stays["mortality"].to_numpy(), stays["subject_id"].to_numpy(), seed, folds)
    extra = [name for name in ["Height+100%mean"] if name in names and name not in pool]
    rows = stays.select("stay_id", "subject_id", died="mortality").with_columns(
        fold=pl.Series(fold), **labels
    )
    rows.hstack(cohort.stays.drop("stay_id")).hstack(summaries[pool + extra]).write_parquet(table)
    facts = {"flow": flow, "empty": empty, "pool": pool, "extra": extra}
    facts["sensitive"] = [name for name in sensitive if name in cohort.stays]
    write_json(description, facts | {"schema": schema.model_dump()})


def variable_of(feature: str) -> str:
    """Return the code in a feature's name.

    >>> variable_of("GCST-10%mean"), variable_of("age")
    ('GCST', 'age')
    """
    return feature.replace("+", "-").split("-")[0]


@dataclass(frozen=True)
class Sample:
    table: pl.DataFrame
    schema: Schema
    flow: dict[str, dict[str, int]]
    empty: dict[str, str]  # by task that cannot be studied, the reason
    pool: list[str]  # the window statistics
    extra: list[str]  # what the appendices add to the hand-picked set
    sensitive: list[str]

    @classmethod
    def read(cls, table: Path, description: Path) -> Self:
        facts = read_json(description)
        return cls(pl.read_parquet(table, glob=False), Schema(**facts.pop("schema")), **facts)

    def features(self, name: str, selected: list[str], published: list[str]) -> list[str]:
        """Return the features of a set such as Man-Sens."""
        base, _, sensitive = name.partition("-")
        means = [feature for feature in self.pool if feature.endswith("+100%mean")]
        sets = {"None": self.pool, "Man": means, "Auto": selected, "Published": published}
        return sets[base] + (self.sensitive if sensitive else [])

    def categories(self, feature: str) -> dict[str, int]:
        return next((s.categories for s in self.schema.statics if s.name == feature), {})

    def matrix(self, features: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return float32 (stay, column), with categories one-hot, and each column's feature."""
        columns = [
            (feature, pl.col(feature) == code if self.categories(feature) else pl.col(feature))
            for feature in features
            for code in self.categories(feature).values() or [0]
        ]
        chosen = self.table.select(
            c.cast(pl.Float32).alias(str(n)) for n, (_, c) in enumerate(columns)
        )
        return chosen.to_numpy(order="c"), np.array([feature for feature, _ in columns])

    def numeric(self, owners: np.ndarray) -> np.ndarray:
        return np.array([not self.categories(feature) for feature in owners])

    def fold(self, task: str, number: int) -> "Fold":
        columns = self.table[task], self.table["subject_id"], self.table["fold"] == number
        return Fold(*(column.to_numpy() for column in columns))


@dataclass(frozen=True)
class Fold:
    labels: np.ndarray
    patients: np.ndarray
    test: np.ndarray

    @property
    def training(self) -> tuple[np.ndarray, np.ndarray]:
        """The labels and patients of the rows that may be learnt from."""
        return self.labels[~self.test], self.patients[~self.test]
