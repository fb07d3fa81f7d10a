"""How alike two stays are, by a measure that no model has a say in.

Each variable's mean in each quarter of the window becomes a percentile among the training stays.
The distance in some variables is the mean absolute difference over their quarters.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from protodoctor.models.peers import Peers

FAR = 0.17  # a distance at which even the nearest training stay is unlike the patient
FEWEST_SIMILAR, SIMILAR_SHARE = 30, 0.03  # of the validation patients


class Closeness:
    def __init__(self, training_levels: np.ndarray) -> None:
        """Take (sample, variable, quarter), as `quarter_levels` gives it."""
        columns = training_levels.reshape(len(training_levels), -1).T
        self._ordered = np.sort(np.ascontiguousarray(columns), axis=1)
        self._least = training_levels.min(axis=(0, 2))
        self._greatest = training_levels.max(axis=(0, 2))
        self.training = self.percentiles(training_levels)

    def percentiles(self, levels: np.ndarray) -> np.ndarray:
        """Return (variable, quarter, sample). Equal levels share their mean rank."""
        columns = levels.reshape(len(levels), -1).T
        ranks = [
            ordered.searchsorted(column) + ordered.searchsorted(column, "right")
            for ordered, column in zip(self._ordered, columns, strict=True)
        ]
        shares = np.array(ranks, np.float32) / np.float32(2 * self._ordered.shape[1])
        return shares.reshape(*levels.shape[1:], -1)

    def closer(self, patient: np.ndarray, cited: np.ndarray, variables: list[int]) -> np.ndarray:
        """Return, for each cited stay, the share of training stays that are strictly nearer."""
        training = np.sort(distances(patient, self.training, variables))
        own = distances(patient, cited, variables) - 1e-6  # rounding must not break a tie
        return np.asarray(training.searchsorted(own) / len(training))

    def is_unfamiliar(self, levels: np.ndarray, ranked: np.ndarray, variables: list[int]) -> bool:
        """Return whether no training stay is close to one sample, or none is as extreme.

        `ranked` holds the percentiles of the sample's `levels`.
        """
        least, greatest = self._least[variables, None], self._greatest[variables, None]
        is_beyond = (levels[variables] < least) | (levels[variables] > greatest)
        return bool(is_beyond.any() or distances(ranked, self.training, variables).min() > FAR)


def distances(patient: np.ndarray, others: np.ndarray, variables: list[int]) -> np.ndarray:
    """Take percentiles as (variable, quarter) and (variable, quarter, sample)."""
    return np.asarray(np.abs(others[variables] - patient[variables, :, None]).mean(axis=(0, 1)))


class Outcomes(NamedTuple):
    """What became of some stays that the model was not fitted to."""

    rows: np.ndarray  # among the peers
    positive: int

    @property
    def stays(self) -> int:
        return len(self.rows)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.positive, self.stays)


def nearest_outcomes(peers: Peers, gaps: np.ndarray) -> Outcomes | None:
    """Count the outcomes of the validation patients with the least finite `gaps`, each once."""
    order = np.argsort(gaps, kind="stable")[: np.isfinite(gaps).sum()]
    firsts = np.sort(np.unique(peers.patients[order], return_index=True)[1])
    count = min(max(FEWEST_SIMILAR, round(SIMILAR_SHARE * len(firsts))), len(firsts) // 4)
    rows = order[firsts[:count]]
    return Outcomes(rows, int(peers.labels[rows].sum())) if count else None


def wilson_interval(positive: int, stays: int) -> tuple[float, float]:
    """Return the 95% interval of a share.

    >>> [round(end, 3) for end in wilson_interval(7, 16)]
    [0.231, 0.668]
    """
    z = NormalDist().inv_cdf(0.975)
    middle = positive + z**2 / 2
    reach = z * (positive * (stays - positive) / max(stays, 1) + z**2 / 4) ** 0.5
    return max(0.0, (middle - reach) / (stays + z**2)), (middle + reach) / (stays + z**2)
