"""The study's cohort as one table: a row a stay, with its fold, labels and features."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from protodoctor.cohorts.filters import Flow, select_cohort
from protodoctor.cohorts.splits import patient_folds
from protodoctor.cohorts.tasks import Task
from protodoctor.core.files import read_json, write_json
from protodoctor.core.schema import Schema
from protodoctor.features.extract import cut_window
from protodoctor.features.summaries import summary_names
from protodoctor.models.tabular.estimator import Rows
from protodoctor.papers.gam_study.features import counterparts, features_of, find_codes, split_name
from protodoctor.sources.catalog import Protocol

FEWEST_IN_A_FOLD = 10  # stays of each outcome, on average
SMALLEST_FOLD = 40  # stays. With fewer, hours of search among hundreds of features compare noise


def extract_sample(
    all_stays: Path,
    all_events: Path,
    protocol: Path,
    papers_protocol: Protocol,
    hours: int,
    variables: list[str] | None,
    sensitive: list[str],
    tasks: dict[str, Task],
    where: str | None,
    folds: int,
    seed: int,
    table: Path,
    description: Path,
) -> None:
    """The first task chooses the stays. Another's label is null where it leaves a stay out."""
    rules = Protocol.read(protocol)
    listed, events = (pl.read_parquet(path, glob=False) for path in (all_stays, all_events))
    cohorts = [select_cohort(listed, events, rules, hours, task, where) for task in tasks.values()]
    (stays, flow), schema = cohorts[0], rules.description
    cohort = cut_window(events, stays, schema, hours)

    codes = find_codes(schema, variables) if variables else [v.code for v in schema.variables]
    papers_codes = counterparts(papers_protocol.description, schema)
    height = papers_codes.get("Height")
    extra = [f"{height}+100%mean"] if height and height not in codes else []
    summaries = pl.DataFrame(cohort.summaries, summary_names(schema), orient="row")
    summaries = summaries[features_of(codes) + extra]
    summaries = summaries.with_columns(pl.col("^(?s).*%len$").fill_nan(0))

    fold = patient_folds(stays["label"].to_numpy(), stays["subject_id"].to_numpy(), seed, folds)
    deaths = [pl.col("mortality").alias("died")] if "mortality" in stays else []
    rows = stays.select("stay_id", "subject_id", *deaths, fold=pl.Series(fold))
    rows = rows.hstack(cohort.stays.drop("stay_id")).hstack(summaries)
    label_columns, empty = {}, {}
    for name, (own, _) in zip(tasks, cohorts, strict=True):
        labels = stays["stay_id"].replace_strict(own["stay_id"], own["label"], default=None)
        label_columns[name] = f"{name} label" if name in rows else name
        rows = rows.with_columns(labels.alias(label_columns[name]))
        counts = np.array([np.bincount(fold, labels.to_numpy() == y, folds) for y in (0, 1)])
        if counts.sum(axis=1).min() < FEWEST_IN_A_FOLD * folds:
            empty[name] = f"under {FEWEST_IN_A_FOLD * folds} stays of one outcome"
        elif counts.sum() < SMALLEST_FOLD * folds:
            empty[name] = f"under {SMALLEST_FOLD * folds} stays"
        elif counts.min() == 0:
            empty[name] = "a fold has no stay of one outcome"
    rows.write_parquet(table)
    facts = {
        "flow": flow,
        "label_columns": label_columns,
        "empty": empty,
        "pool": features_of(codes),
        "extra": extra,
        "sensitive": [name for name in sensitive if name in cohort.stays],
        "papers_codes": papers_codes,
        "schema": schema.model_dump(),
    }
    write_json(description, facts)


@dataclass(frozen=True)
class Fold:
    """Some features of one task's stays, unscaled, and with each category as indicators."""

    training: Rows
    test: Rows
    owners: np.ndarray  # the feature that each column belongs to
    numeric: np.ndarray  # whether each column is a number and not an indicator


@dataclass(frozen=True)
class StudyCohort:
    table: pl.DataFrame
    schema: Schema
    flow: Flow
    label_columns: dict[str, str]  # by task
    empty: dict[str, str]  # by task that has too few stays, the reason
    pool: list[str]  # the window statistics
    extra: list[str]  # what the appendices add to the means
    sensitive: list[str]
    papers_codes: dict[str, str]  # by the paper's code for a variable, this source's or ''

    @classmethod
    def read(cls, table: Path, description: Path) -> Self:
        facts = read_json(description)
        return cls(pl.read_parquet(table, glob=False), Schema(**facts.pop("schema")), **facts)

    def labels(self, task: str) -> pl.Series:
        return self.table.get_column(self.label_columns[task])

    def tested(self, task: str, fold: int) -> pl.Series:
        """Return which stays of the table a fold tests on a task."""
        return self.labels(task).is_not_null() & (self.table["fold"] == fold)

    def translate(self, features: list[str]) -> list[str]:
        """Return this source's names for those of the paper's features that the study has."""
        parts = map(split_name, features)
        names = [self.papers_codes.get(code, code) + period + name for code, period, name in parts]
        return [name for name in names if name in self.pool or name in self.sensitive]

    def feature_set(
        self, name: str, selected: list[str] | None = None, published: list[str] | None = None
    ) -> list[str]:
        """Return the features of a set such as Man-Sens, or none if the source lacks the set."""
        base, _, with_sensitive = name.partition("-")
        listed = self.translate(published or [])
        features = {
            "None": self.pool,
            "Man": [feature for feature in self.pool if feature.endswith("+100%mean")],
            "Auto": selected or [],
            "Published": listed if len(listed) == len(published or []) else [],
        }[base]
        return features + self.sensitive if features and with_sensitive else features

    def categories(self, feature: str) -> dict[str, int]:
        return next((s.categories for s in self.schema.statics if s.name == feature), {})

    def matrix(self, features: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return float32 (stay, column), with categories one-hot, and each column's feature."""
        columns, owners = [], []
        for feature in features:
            values = self.table[feature].to_numpy()
            own = [values == code for code in self.categories(feature).values()] or [values]
            columns += own
            owners += [feature] * len(own)
        return np.stack(columns, axis=1, dtype=np.float32), np.array(owners)

    def numeric(self, owners: np.ndarray) -> np.ndarray:
        return np.array([not self.categories(feature) for feature in owners])

    def split(self, task: str, fold: int, values: np.ndarray) -> tuple[Rows, Rows]:
        """Return a task's training and test rows, from `values` that have a row for every stay."""
        labels, tested = self.labels(task), self.tested(task, fold)
        patients = self.table["subject_id"].rank("dense").to_numpy()
        stays = Rows(values, labels.fill_null(0).to_numpy(), patients)
        return stays.take((labels.is_not_null() & ~tested).to_numpy()), stays.take(
            tested.to_numpy()
        )

    def fold(self, task: str, number: int, features: list[str]) -> Fold:
        values, owners = self.matrix(features)
        return Fold(*self.split(task, number, values), owners, self.numeric(owners))
