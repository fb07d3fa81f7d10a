"""Values as ranks among the training samples, one byte each, so that units and outliers vanish."""

from statistics import NormalDist

import numpy as np

from protodoctor.features.trend_kernel import compiled

SAMPLES_AT_A_TIME = 128  # keeps the working arrays in the processor's cache
KNOTS = 127  # quantiles of each column, from its least value to its greatest
MISSING = 2 * KNOTS + 1  # ranks lie below this
MEASURED, UNMEASURED = KNOTS, 214  # a variable's flag: the ranks whose normal scores are 0 and 1
# Both tables are by rank, and treat a missing value as the median.
PERCENTILES = np.r_[(np.arange(MISSING) - 0.5) / (MISSING - 2), 0.5].clip(0.002, 0.998)
NORMAL_SCORES = np.array([NormalDist().inv_cdf(p) for p in PERCENTILES], np.float32)


def learn_knots(values: np.ndarray) -> np.ndarray:
    """Return (column, knot) for (sample, ...) values, leaving out the missing ones."""
    columns = values.reshape(len(values), -1).T
    knots = np.zeros((len(columns), KNOTS), np.float32)
    for own, column in zip(knots, columns, strict=True):
        known = np.sort(column[~np.isnan(column)])
        if len(known):
            own[:] = known[np.linspace(0, len(known) - 1, KNOTS).round().astype(int)]
    return knots


def rank(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return the number of knots below each value plus the number not above it.

    A value beyond the training samples' range ranks as the nearest of them.

    >>> knots = learn_knots(np.arange(127.0)[:, None])
    >>> rank(np.array([[-5], [0], [63], [63.5], [np.nan], [500]]), knots).ravel().tolist()
    [1, 1, 127, 128, 255, 253]
    """
    rows = np.ascontiguousarray(values.reshape(len(values), -1), np.float32)
    ranks = np.empty(rows.shape, np.uint8)
    for first in range(0, len(rows), SAMPLES_AT_A_TIME):
        own = slice(first, first + SAMPLES_AT_A_TIME)
        _rank(rows[own], np.ascontiguousarray(knots), ranks[own])
    return ranks.reshape(values.shape)


@compiled
def _rank(rows: np.ndarray, knots: np.ndarray, ranks: np.ndarray) -> None:
    for column in range(rows.shape[1]):
        ordered = knots[column]
        for row in range(len(rows)):
            value = min(max(rows[row, column], ordered[0]), ordered[-1])
            below = not_above = 0
            for power in range(6, -1, -1):  # two binary searches of the knots, free of branches
                stride = 1 << power
                below += stride * (ordered[below + stride - 1] < value)
                not_above += stride * (ordered[not_above + stride - 1] <= value)
            ranks[row, column] = MISSING if np.isnan(rows[row, column]) else below + not_above


def rank_trends(trends: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Rank (sample, variable, trend), and add a last trend that flags unmeasured variables."""
    flags = np.where(np.isnan(trends[..., :1]), UNMEASURED, MEASURED).astype(np.uint8)
    return np.concatenate([rank(trends, knots), flags], axis=2)
