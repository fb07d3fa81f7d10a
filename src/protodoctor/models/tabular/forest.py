"""Random forests as scikit-learn grows them, for risks and for filling gaps."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from protodoctor.core.errors import InputError
from protodoctor.metrics.calibration import logit
from protodoctor.models.interface import Arrays
from protodoctor.models.tabular.estimator import Estimator, Rows
from protodoctor.models.tabular.forest_kernel import grow, mean_of_leaves

NODE_ARRAYS = ("column", "cut", "children", "node_mean")


class Grower:
    """Grows trees on one table, each of whose columns it ranks once."""

    def __init__(self, features: np.ndarray, tried: int, depth: int | None) -> None:
        self.tried, self.depth = tried, depth or -1
        self.ranks = np.empty(features.shape[::-1], np.uint16 if len(features) < 2**16 else "u4")
        levels = []
        for ranks, values in zip(self.ranks, features.T, strict=True):
            own, ranks[:] = np.unique(values, return_inverse=True)
            levels.append(own)
        self.levels = np.concatenate(levels).astype(float)
        self.first_level = np.cumsum([0, *map(len, levels)])

    def tree(self, targets: np.ndarray, weights: np.ndarray, seed: int) -> Arrays:
        """Return the nodes of one tree. It cuts halfway between two neighbouring values."""
        column, between, left, mean = grow(
            self.ranks, targets.astype(float), weights.astype(float), self.tried, self.depth, seed
        )
        cut = self.levels[self.first_level[column.clip(min=0), None] + between].mean(axis=1)
        children = np.column_stack([left, left + 1])
        return dict(zip(NODE_ARRAYS, (column, cut, children, mean), strict=True))

    def bagged_tree(self, targets: np.ndarray, weights: np.ndarray, seed: list[int]) -> Arrays:
        """Return a tree of a bootstrap sample of the rows."""
        rng, count = np.random.default_rng(seed), len(targets)
        copies = np.bincount(rng.integers(0, count, count), minlength=count)
        return self.tree(targets, copies * weights, int(rng.integers(2**31)))


def join_trees(trees: list[Arrays]) -> Arrays:
    """Put the nodes of trees, or of forests, one after another. `sizes` counts each tree's."""
    sizes = [tree.get("sizes", [len(tree["cut"])]) for tree in trees]
    nodes = {name: np.concatenate([tree[name] for tree in trees]) for name in NODE_ARRAYS}
    return nodes | {"sizes": np.concatenate(sizes)}


def predict(forest: Arrays, features: np.ndarray) -> np.ndarray:
    roots = np.cumsum(forest["sizes"]) - forest["sizes"]
    rows = np.ascontiguousarray(features, np.float32)
    return np.asarray(mean_of_leaves(rows, roots, *(forest[name] for name in NODE_ARRAYS)))


@dataclass
class Forest(Estimator):
    """Each node tries the square root of the columns. A further fit adds the trees it lacks."""

    trees: int = 100
    depth: int | None = 10
    class_weight: str | None = None

    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        features, labels, _ = training
        if self.class_weight not in (None, "balanced") or self.trees < 1:
            raise InputError(f"{self} needs a tree at least, and class_weight null or balanced.")
        weights = np.ones(len(labels))
        if self.class_weight:
            weights /= np.where(labels, labels.mean(), 1 - labels.mean())
        grown = len(self.arrays.get("sizes", []))
        if grown >= self.trees:
            grown = 0
        grower = Grower(features.astype(np.float32), math.isqrt(features.shape[1]), self.depth)
        numbers = range(grown, self.trees)
        new = [grower.bagged_tree(labels, weights, [self.seed, number]) for number in numbers]
        self.arrays = join_trees([self.arrays, *new] if grown else new)
        return self

    def logits(self, features: np.ndarray) -> np.ndarray:
        return logit(predict(self.arrays, features))

    def restore(self, weights: Arrays) -> None:
        self.arrays = {name: weights[name] for name in (*NODE_ARRAYS, "sizes")}


def regress(features: np.ndarray, targets: np.ndarray, asked: np.ndarray, trees: int) -> np.ndarray:
    """Predict the rows `asked` by whole trees that try every column, keeping one at a time."""
    grower = Grower(features.astype(np.float32), features.shape[1], depth=None)
    weights, total = np.ones(len(targets)), np.zeros(len(asked))
    for number in range(trees):
        total += predict(join_trees([grower.bagged_tree(targets, weights, [number])]), asked)
    return total / trees
