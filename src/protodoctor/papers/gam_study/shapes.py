"""An additive model's shape functions, in clinical units."""

from typing import TYPE_CHECKING

import numpy as np

from protodoctor.features.scaling import Scaler
from protodoctor.papers.gam_study.sample import Sample
from protodoctor.report.disclosure import SMALLEST_COUNT

if TYPE_CHECKING:
    from protodoctor.models.tabular.estimator import Classifier

POINTS = 121
TAIL = 0.005


def drawn_values(sample: Sample, feature: str) -> np.ndarray:
    """Return a category's codes, or even steps over all but a number's rarest values."""
    if codes := sample.categories(feature):
        return np.array(list(codes.values()), float)
    seen = np.sort(sample.table[feature].drop_nulls().drop_nans().to_numpy())
    cut = max(SMALLEST_COUNT, int(TAIL * len(seen)))
    return np.linspace(seen[cut], seen[-cut - 1], POINTS) if len(seen) > 2 * cut else np.empty(0)


def shapes(
    estimator: "Classifier",
    scaler: Scaler,
    training: np.ndarray,
    owners: np.ndarray,
    sample: Sample,
) -> dict[str, list[float]]:
    """Return each feature's log odds at its `drawn_values`, less their mean over `training`."""
    found = {}
    for feature in dict.fromkeys(owners.tolist()):
        values, own = drawn_values(sample, feature), owners == feature
        typical = training[:: max(1, len(training) // 1000), own]
        rows = np.zeros((len(values) + len(typical), len(owners)), np.float32)
        drawn = np.eye(len(values)) if sample.categories(feature) else values[:, None]
        rows[:, own] = np.vstack([drawn, typical])
        rows[:, ~own] = np.array(scaler.mean)[~own]
        logits = estimator.decision_function(scaler.apply(rows))
        found[feature] = (logits[: len(values)] - logits[len(values) :].mean()).tolist()
    return found


def band(folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of the folds' shapes, (fold, value), and two jackknife standard errors."""
    return folds.mean(axis=0), 2 * np.sqrt(len(folds) - 1) * folds.std(axis=0)
