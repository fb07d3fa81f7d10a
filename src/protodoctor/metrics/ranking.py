"""Areas under the ROC and precision-recall curves, for many weightings of the stays at once."""

import numpy as np


def _curve(
    labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None, groups: np.ndarray | None
) -> list[np.ndarray]:
    """Return the true and false positives at the curve's corners, from the highest score."""
    order = np.argsort(-scores, kind="stable")
    starts = np.flatnonzero(np.r_[True, scores[order][1:] != scores[order][:-1]])
    # A run of thresholds that only negatives pass is a straight stretch, so it is taken as one.
    positive = np.add.reduceat(labels[order], starts, dtype=np.float64) > 0
    step = np.zeros(len(order), int)
    step[starts[positive | np.r_[True, positive[:-1]]]] = 1
    step = np.cumsum(step) - 1
    if weights is None:
        sums = [np.bincount(step, own) for own in (labels[order], 1 - labels[order])]
    else:
        from scipy.sparse import csr_array  # only the bootstrap waits for it

        cells = step, order if groups is None else groups[order]
        shape = step[-1] + 1, weights.shape[1]
        sums = [
            (csr_array((own.astype(weights.dtype), cells), shape) @ weights.T).T
            for own in (labels[order], 1 - labels[order])
        ]
    return [np.cumsum(own, axis=-1, dtype=np.float64) for own in sums]


def areas(
    labels: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Return AUROC, average precision, and the benchmark's trapezoid area under precision-recall.

    `weights` is (resample, stay), such as a bootstrap's counts, and gives an area per resample.
    Where many samples share a weight, `groups` gives each one's column of `weights`.
    """
    true, false = _curve(labels, scores, weights, groups)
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
    """Return the chance that a stay with the outcome outscores one without.

    >>> auroc(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]))
    0.75
    """
    return float(areas(labels, scores)["auroc"])


def aurocs(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the AUROC of each row of (model, stay).

    >>> aurocs(np.array([0, 0, 1, 1]), np.array([[0.1, 0.4, 0.35, 0.8], [1, 1, 1, 1]])).tolist()
    [0.75, 0.5]
    """
    negatives, positives = (np.sort(scores[:, labels == label], axis=1) for label in (0, 1))
    beaten = [
        low.searchsorted(high, "left").sum() + low.searchsorted(high, "right").sum()
        for low, high in zip(negatives, positives, strict=True)
    ]
    return np.array(beaten) / (2 * negatives.shape[1] * positives.shape[1])
