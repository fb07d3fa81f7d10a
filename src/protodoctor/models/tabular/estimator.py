"""The one interface of the algorithms that read a row of features a sample.

The fixed split and the GAM study both fit through it. A module imports its library only to fit,
wherever predicting can do without it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from protodoctor.cohorts.splits import STOPPING_SHARE, patient_ranks
from protodoctor.core.errors import NotConvergedError, raise_all, unknown
from protodoctor.features.scaling import Scaler
from protodoctor.models.interface import Arrays


class Rows(NamedTuple):
    features: np.ndarray  # float32 (sample, feature)
    labels: np.ndarray
    patients: np.ndarray  # the same number for the samples of one patient

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.features[rows], self.labels[rows], self.patients[rows])

    def scaled(self, scaler: Scaler) -> "Rows":
        return self._replace(features=scaler.apply(self.features))

    def set_aside(self, seed: int) -> np.ndarray:
        """Return which rows to stop on, where a fit is given no validation rows."""
        return patient_ranks(self.labels, self.patients, seed) < STOPPING_SHARE


@dataclass(kw_only=True)
class Estimator(ABC):
    """Its fields are its settings. Fitted again to the same rows, it may build on its last fit."""

    needs_scaling: ClassVar[bool] = True  # else it takes raw values, with NaN for a missing one
    seed: int = 0
    arrays: Arrays = field(default_factory=dict, init=False, repr=False)

    @abstractmethod
    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        """Learn from `training`. An algorithm that stops early may watch `validation`."""

    @abstractmethod
    def logits(self, features: np.ndarray) -> np.ndarray:
        """Return the log odds of each row."""

    def configure(self, **settings: Any) -> Self:
        known = [setting.name for setting in fields(self) if setting.init]
        raise_all([*unknown(f"setting of {type(self).__name__},", settings, known)])
        vars(self).update(settings)
        return self

    def not_converged(self) -> NotConvergedError:
        return NotConvergedError(
            f"{self} did not converge. Take that value out of its settings under tuning or study."
        )

    def weights(self) -> Arrays:
        return self.arrays

    def restore(self, weights: Arrays) -> None:
        self.arrays = weights


def is_numeric(features: np.ndarray) -> np.ndarray:
    """Return which columns are neither indicators nor constant."""
    is_indicator = ((features == 0) | (features == 1)).all(axis=0)
    return np.asarray(~is_indicator & (features != features[0]).any(axis=0))
