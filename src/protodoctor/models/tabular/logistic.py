"""Logistic regression, with the solver that suits each penalty."""

import warnings
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from protodoctor.models.tabular.estimator import Estimator, Rows

SOLVERS: dict[str, dict[str, Any]] = {
    "l2": {"solver": "newton-cholesky", "l1_ratio": 0},
    # liblinear penalises the intercept too, but hardly once it is scaled up.
    "l1": {"solver": "liblinear", "l1_ratio": 1, "intercept_scaling": 10, "tol": 1e-3},
}


@dataclass
class Logistic(Estimator):
    C: float = 1.0
    penalty: str = "l2"
    class_weight: str | None = None
    solver: Any = field(default=None, init=False, repr=False)

    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        if self.solver is None:
            self.solver = LogisticRegression(max_iter=1000, warm_start=True, random_state=0)
        self.solver.set_params(C=self.C, class_weight=self.class_weight, **SOLVERS[self.penalty])
        with warnings.catch_warnings(action="error", category=ConvergenceWarning):
            try:
                self.solver.fit(training.features.astype(float), training.labels)
            except ConvergenceWarning:
                raise self.not_converged() from None
        weight, intercept = self.solver.coef_[0], self.solver.intercept_
        self.arrays = {"weight": weight.copy(), "intercept": intercept.copy()}
        return self

    def logits(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(features @ self.arrays["weight"] + self.arrays["intercept"])
