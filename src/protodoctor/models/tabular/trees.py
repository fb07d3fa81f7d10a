"""The study's decision tree, random forest and XGBoost. The last two grow from fit to fit."""

from dataclasses import dataclass

import numpy as np
import xgboost
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from protodoctor.models.tabular.estimator import Classifier


class _Votes(Classifier):
    model_: DecisionTreeClassifier | RandomForestClassifier

    def _logits(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(logit(self.model_.predict_proba(x)[:, 1].clip(1e-9, 1 - 1e-9)))


@dataclass(eq=False)
class Tree(_Votes):
    depth: int | None = 10
    leaves: int | None = 10
    class_weight: str | None = None
    splitter: str = "best"
    seed: int = 0

    def _fit(self, x: np.ndarray, y: np.ndarray, patients: np.ndarray, resume: bool) -> None:
        self.model_ = DecisionTreeClassifier(
            max_depth=self.depth,
            max_leaf_nodes=self.leaves,
            class_weight=self.class_weight,
            splitter=self.splitter,
            random_state=self.seed,
        ).fit(x, y)


@dataclass(eq=False)
class Forest(_Votes):
    trees: int = 100
    depth: int | None = 10
    class_weight: str | None = None
    seed: int = 0
    warm_start: bool = False

    def _fit(self, x: np.ndarray, y: np.ndarray, patients: np.ndarray, resume: bool) -> None:
        if not resume:
            balance = compute_sample_weight(self.class_weight, y)
            self.model_ = RandomForestClassifier(
                max_depth=self.depth,
                class_weight={0: balance[y == 0][0], 1: balance[y == 1][0]},
                random_state=self.seed,
                warm_start=True,
            )
        self.model_.set_params(n_estimators=self.trees).fit(x, y)


@dataclass(eq=False)
class Boosted(Classifier):
    trees: int = 100
    depth: int = 6
    rate: float = 0.3
    seed: int = 0
    warm_start: bool = False

    def _fit(self, x: np.ndarray, y: np.ndarray, patients: np.ndarray, resume: bool) -> None:
        grown = self.model_ if resume else None
        settings = {"objective": "binary:logistic", "max_depth": self.depth, "eta": self.rate}
        self.model_: xgboost.Booster = xgboost.train(
            settings | {"seed": self.seed},
            xgboost.QuantileDMatrix(x, y),
            self.trees - (grown.num_boosted_rounds() if grown else 0),
            xgb_model=grown,
        )

    def _logits(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(self.model_.inplace_predict(x, predict_type="margin"))
