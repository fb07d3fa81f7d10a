"""Areas under the ROC and precision-recall curves, for many weightings of the stays at once."""

import numpy as np


def _curve(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> list[np.ndarray]:
    """Return the true and false positives at each distinct threshold, from the highest."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.r_[scores[order][1:] != scores[order][:-1], True])
    ordered = np.ones(len(order)) if weights is None else weights[..., order]
    true = np.cumsum(ordered * labels[order], axis=-1, dtype=np.float64)[..., ends]
    return [true, np.cumsum(ordered, axis=-1, dtype=np.float64)[..., ends] - true]


def areas(
    labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Return AUROC, average precision, and the benchmark's trapezoid area under precision-recall.

    `weights` is (resample, stay), such as a bootstrap's counts, and gives an area per resample.
    """
    true, false = _curve(labels, scores, weights)
    found = np.diff(true, axis=-1, prepend=0) / true[..., -1:]
    passed = np.diff(false, axis=-1, prepend=0) / false[..., -1:]
    precision = np.divide(true, true + false, out=np.ones_like(true), where=true + false > 0)
    rise = np.diff(precision, axis=-1, prepend=1)
    return {
        "auroc": np.sum(passed * (true / true[..., -1:] - found / 2), axis=-1),
        "auprc": np.sum(found * precision, axis=-1),
        "auprc_trapezoid": np.sum(found * (precision - rise / 2), axis=-1),
    }


def auroc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the chance that a death outscores a survivor.

    >>> auroc(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]))
    0.75
    """
    return float(areas(labels, scores)["auroc"])
