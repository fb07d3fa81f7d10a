"""All that the GAM study's tables and figures are drawn from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.papers.gam_study.settings import StudySettings


@dataclass(frozen=True)
class StudyResults:
    study: StudySettings
    cohort: StudyCohort
    titles: dict[str, str]  # of every task, with the run's own first
    empty: dict[str, str]  # by task that could not be studied, the reason
    summary: dict[str, Any]  # by task/feature set/model
    selections: list[dict[str, Any]]
    appendix: pl.DataFrame  # mean scores by task, method, ratio and model

    @property
    def main_task(self) -> str:
        return next(iter(self.titles))

    @property
    def studied(self) -> list[str]:
        return [task for task in self.titles if task not in self.empty]

    def cell(self, task: str, feature_set: str, model: str) -> dict[str, Any]:
        """Return a model's folds and each metric's interval, or nothing if it was not fitted."""
        return dict(self.summary.get(f"{task}/{feature_set}/{model}", {}))

    def folds(self, task: str, feature_set: str, model: str) -> list[dict[str, Any]]:
        return list(self.cell(task, feature_set, model).get("folds", []))

    def features(self, task: str, feature_set: str) -> list[str]:
        """Return a set's features. Those that each fold selects afresh have no names."""
        selection = self.study.selection
        selected = [""] * min(selection.keep, len(self.cohort.pool))
        return self.cohort.feature_set(feature_set, selected, selection.published.get(task))

    def set_name(self, feature_set: str) -> str:
        """Return a name such as D14-Man-Sens, or an empty one if no task has the set."""
        size = max(len(self.features(task, feature_set)) for task in self.titles)
        caveat = " (the paper's list, optimistic)" if feature_set.startswith("Published") else ""
        return f"D{size}-{feature_set}{caveat}" if size else ""

    def absence(self, task: str, feature_set: str = "Man") -> str:
        """Say why a task has no results on a feature set, if it has none."""
        if task in self.empty:
            return f"Empty: {self.empty[task]}"
        if not self.features(task, feature_set):
            return "Empty: the paper has no list for this task and these variables"
        return ""

    def models(self, *families: str) -> list[str]:
        return [name for name, model in self.study.models.items() if model.family in families]

    def shape(self, task: str, feature_set: str, model: str, feature: str) -> np.ndarray | None:
        """Return the mean of the folds' log odds, then less and plus two jackknife errors."""
        folds = self.folds(task, feature_set, model)
        if not folds or not folds[0]["shapes"].get(feature):
            return None
        curves = np.array([fold["shapes"][feature] for fold in folds])
        mean, reach = curves.mean(axis=0), 2 * np.sqrt(len(folds) - 1) * curves.std(axis=0)
        return np.array([mean, mean - reach, mean + reach])
