"""Logistic regression, with the solver that suits each penalty."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from protodoctor.models.tabular.estimator import Classifier, converging


@dataclass(eq=False)
class Logistic(Classifier):
    C: float = 1.0
    penalty: str = "l2"
    class_weight: str | None = None
    warm_start: bool = False

    def _fit(self, x: np.ndarray, y: np.ndarray, patients: np.ndarray, resume: bool) -> None:
        if not resume:
            self.model_ = LogisticRegression(max_iter=1000, warm_start=True, random_state=0)
        # liblinear penalises the intercept too, but hardly once it is scaled up.
        solver = {"solver": "liblinear", "l1_ratio": 1, "intercept_scaling": 10, "tol": 1e-3}
        solver = solver if self.penalty == "l1" else {"solver": "newton-cholesky", "l1_ratio": 0}
        self.model_.set_params(C=self.C, class_weight=self.class_weight, **solver)
        with converging():
            self.model_.fit(x.astype(float), y)

    def _logits(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(x @ self.model_.coef_[0] + self.model_.intercept_)
