"""What the study's classifiers share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from protodoctor.cohorts.splits import STOPPING_SHARE, patient_ranks
from protodoctor.core.errors import NotConvergedError


@contextmanager
def converging() -> Iterator[None]:
    """Make an error of what scikit-learn only warns about."""
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        try:
            yield
        except ConvergenceWarning:
            raise NotConvergedError from None


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of 0 against 1, on standardised numbers and 0/1 indicators.

    With `warm_start`, a second `fit` on the same rows builds on the first.
    """

    warm_start: bool = False

    def fit(self, features: Any, labels: Any, patients: np.ndarray | None = None) -> Self:
        """`patients` keeps a patient's stays on one side of any split that the fit makes."""
        features, labels = np.asarray(features, np.float32), np.asarray(labels, np.float32)
        patients = np.arange(len(labels)) if patients is None else patients
        self._fit(features, labels, patients, self.warm_start and hasattr(self, "classes_"))
        self.classes_, self.n_features_in_ = np.arange(2), features.shape[1]
        return self

    def _fit(self, x: np.ndarray, y: np.ndarray, patients: np.ndarray, resume: bool) -> None:
        raise NotImplementedError

    def _logits(self, x: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def decision_function(self, features: Any) -> np.ndarray:
        return np.asarray(self._logits(np.asarray(features, np.float32)), np.float64)

    def predict_proba(self, features: Any) -> np.ndarray:
        return np.asarray(expit(self.decision_function(features)[:, None] * [-1, 1]))

    def predict(self, features: Any) -> np.ndarray:
        return (self.decision_function(features) > 0).astype(int)


def is_numeric(x: np.ndarray) -> np.ndarray:
    """Return which columns are neither indicators nor constant."""
    return np.asarray(((x != 0) & (x != 1)).any(axis=0) & (x != x[0]).any(axis=0))


def stopping_rows(labels: np.ndarray, patients: np.ndarray, seed: int) -> np.ndarray:
    """Return which rows to set aside for early stopping."""
    return patient_ranks(labels, patients, seed) < STOPPING_SHARE
