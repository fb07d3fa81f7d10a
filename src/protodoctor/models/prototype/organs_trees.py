"""Boosted trees that each read one organ. XGBoost grows them, and NumPy evaluates them.

They take the networks' scales as given, so a tree's score and a network's can be averaged.
"""

import json
from typing import Any, NamedTuple

import numpy as np

from protodoctor.models.interface import log_loss, logistic
from protodoctor.models.prototype.organs_network import Terms
from protodoctor.models.prototype.ranks import MISSING

GROWTH = {
    "subsample": 0.5,
    "colsample_bytree": 0.5,
    "base_score": 0,
}
PATIENCE = 1.5  # rounds without a gain, times the learning rate


class Forest(NamedTuple):
    """Full trees of one depth. Node n's children are nodes 2n + 1 and 2n + 2."""

    columns: np.ndarray  # tree, node
    missing_is_low: np.ndarray  # tree, node: 1 where a missing value goes to the first child
    thresholds: np.ndarray  # tree, node: a rank this high goes to the second child
    leaves: np.ndarray  # tree, leaf

    def scores(self, ranks: np.ndarray) -> np.ndarray:
        """Return the sum of the trees for (sample, column) ranks."""
        readings = np.stack([ranks.T, np.where(ranks.T == MISSING, 0, ranks.T)])
        rises = np.ascontiguousarray(readings)[self.missing_is_low, self.columns]
        rises = rises >= self.thresholds[..., None]
        reached = np.ones_like(rises[:, :1])  # tree, node of this depth, sample
        while reached.shape[1] < self.leaves.shape[1]:
            nodes = reached.shape[1]
            second = reached & rises[:, nodes - 1 : 2 * nodes - 1]
            reached = np.stack([reached ^ second, second], axis=2).reshape(
                -1, 2 * nodes, len(ranks)
            )
        return np.asarray(self.leaves.ravel() @ reached.reshape(-1, len(ranks)).astype(np.float32))


class Parts(NamedTuple):
    """Samples as the trees see them: each organ's ranks, then those of the static values."""

    ranks: list[np.ndarray]
    networks: Terms
    labels: np.ndarray

    @property
    def scales(self) -> np.ndarray:
        """(part, sample). The static values' own part is not scaled."""
        return np.vstack([self.networks.scales.T, np.ones(len(self.labels), np.float32)])


def grow_forests(
    training: Parts,
    watched: Parts,
    bags: int,
    depth: int,
    rate: float,
    rounds: int,
    leaf_weight: int,
    bins: int,
    seed: int,
) -> list[Forest]:
    """Return a forest for each part: the mean of `bags` runs of boosting.

    A round adds a tree to each part in turn. The rounds that are kept are those after which the
    mean of trees and networks has the least loss on the `watched` samples.
    """
    import xgboost  # only fitting waits for it

    random = np.random.default_rng(seed)
    data = [
        xgboost.QuantileDMatrix(ranks, missing=MISSING, max_bin=bins) for ranks in training.ranks
    ]
    growth = GROWTH | {"max_depth": depth, "eta": rate, "max_bin": bins}
    growth |= {"min_child_weight": leaf_weight, "reg_lambda": 2 * leaf_weight}
    boosters = [
        [xgboost.Booster(growth | {"seed": random.integers(2**30)}, [own]) for own in data]
        for _ in range(bags)
    ]
    scales, watched_scales = training.scales, watched.scales
    scores = np.zeros((bags, *scales.shape), np.float32)
    start = float(np.log(training.labels.mean() / (1 - training.labels.mean())))
    watched_logits = (watched.networks.logits + start) / 2
    trees: list[list[Forest]] = [[] for _ in data]
    losses: list[float] = []
    for step in range(rounds):
        for part, own in enumerate(data):
            scale = scales[part]
            for bag, bag_scores in zip(boosters, scores, strict=True):
                risks = logistic(start + (bag_scores * scales).sum(axis=0))
                slope, curvature = risks - training.labels, risks * (1 - risks)
                bag[part].boost(own, step, grad=slope * scale, hess=curvature * scale**2)
                bag_scores[part] = bag[part].predict(own, validate_features=False)
                tree = last_tree(bag[part], depth, 1 / bags)
                watched_logits += watched_scales[part] * tree.scores(watched.ranks[part]) / 2
                trees[part].append(tree)
        losses.append(log_loss(watched.labels, watched_logits))
        if step - np.argmin(losses) > PATIENCE / rate:
            break
    kept = bags * (int(np.argmin(losses)) + 1)
    return [Forest(*map(np.concatenate, zip(*own[:kept], strict=True))) for own in trees]


def last_tree(booster: Any, depth: int, weight: float) -> Forest:
    """Return a booster's newest tree, filled out to `depth` with copies of its early leaves."""
    newest = booster[booster.num_boosted_rounds() - 1]
    tree = json.loads(newest.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"][0]
    first, second, values = tree["left_children"], tree["right_children"], tree["split_conditions"]
    nodes = [0]
    for position in range(2**depth - 1):
        node = nodes[position]
        nodes += [node, node] if first[node] < 0 else [first[node], second[node]]
    inner, leaves = nodes[: 2**depth - 1], nodes[2**depth - 1 :]
    return Forest(
        np.array([[tree["split_indices"][node] for node in inner]], np.int32),
        np.array([[tree["default_left"][node] for node in inner]], np.uint8),
        np.ceil([[values[node] for node in inner]]).clip(0, MISSING).astype(np.uint8),
        weight * np.array([[values[node] for node in leaves]], np.float32),
    )
