"""A decision tree."""

from dataclasses import dataclass
from typing import Self

from sklearn.tree import DecisionTreeClassifier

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
