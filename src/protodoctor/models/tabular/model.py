"""What the models of one row of features a sample share."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from protodoctor.features.cohort import Cohort
from protodoctor.features.scaling import Scaler
from protodoctor.models.interface import Arrays, Model, Workspace


class Rows(NamedTuple):
    features: np.ndarray  # sample, feature; NaN where a value is missing
    labels: np.ndarray
    patients: np.ndarray  # the same number for the samples of one patient

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.features[rows], self.labels[rows], self.patients[rows])

    def scaled(self, scaler: Scaler) -> "Rows":
        return self._replace(features=scaler.apply(self.features))


class TabularModel(Model):
    """It reads the benchmark's "summaries" or the "trends", then the static values."""

    arrays: Arrays

    @abstractmethod
    def fit_rows(self, training: Rows, validation: Rows) -> Arrays:
        """Return the arrays that `row_logits` needs."""

    @abstractmethod
    def row_logits(self, features: np.ndarray) -> np.ndarray:
        """Return the log odds of each row."""

    def features(self, cohort: Cohort) -> np.ndarray:
        own = cohort.trends if self.settings["reads"] == "trends" else cohort.summaries
        return np.hstack([own.reshape(len(own), -1), cohort.statics])

    def fit(self, training: Cohort, validation: Cohort, workspace: Workspace) -> None:
        self.arrays = self.fit_rows(
            Rows(self.features(training), training.labels, training.patients),
            Rows(self.features(validation), validation.labels, validation.patients),
        )

    def logits(self, cohort: Cohort) -> np.ndarray:
        return self.row_logits(self.features(cohort))

    def weights(self) -> Arrays:
        return self.arrays

    def restore(self, weights: Arrays) -> None:
        self.arrays = weights
