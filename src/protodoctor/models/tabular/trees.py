"""A decision tree, and a random forest of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_class_weight

from protodoctor.models.tabular.estimator import Rows
from protodoctor.models.tabular.scikit import ScikitEstimator


@dataclass
class Tree(ScikitEstimator):
    depth: int | None = 10
    leaves: int | None = 10
    class_weight: str | None = None
    splitter: str = "best"

    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        self.classifier = DecisionTreeClassifier(
            max_depth=self.depth,
            max_leaf_nodes=self.leaves,
            class_weight=self.class_weight,
            splitter=self.splitter,
            random_state=self.seed,
        ).fit(training.features, training.labels)
        return self


@dataclass
class Forest(ScikitEstimator):
    trees: int = 100
    depth: int | None = 10
    class_weight: str | None = None

    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        if self.classifier is None or self.classifier.n_estimators >= self.trees:
            weights = compute_class_weight(
                self.class_weight, classes=np.arange(2), y=training.labels
            )
            self.classifier = RandomForestClassifier(
                max_depth=self.depth,
                class_weight=dict(enumerate(weights)),
                random_state=self.seed,
                warm_start=True,
            )
        self.classifier.set_params(n_estimators=self.trees)
        self.classifier.fit(training.features, training.labels)
        return self
