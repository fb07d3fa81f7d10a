"""What hourly alarms are worth: the PhysioNet 2019 utility, and the choice of a threshold.

The samples are in order of stay and hour, and `stays` holds a number for each one's stay.
"""

import numpy as np

LABEL_LEAD = 6  # the label turns 1 this many rows before the onset
FALSE_ALARM = -0.05
THRESHOLDS = 400  # that are compared, evenly spaced in log odds
SMOOTHING = 0.2  # log odds; a best threshold among its neighbours is mostly noise


def utility_table(stays: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each sample's raw utility with an alarm, and without one.

    >>> alarm, silent = utility_table(np.zeros(24, int), np.arange(24) >= 14)
    >>> round(float(alarm.sum()), 6), round(float(silent.sum()), 6)
    (7.1, -10.0)
    """
    row = np.arange(len(labels))
    onset = np.full(stays.max() + 1, np.inf)
    np.minimum.at(onset, stays[labels > 0], row[labels > 0] + LABEL_LEAD)
    d = row - onset[stays]
    alarm = np.select([d < -12, d <= -6, d <= 3], [FALSE_ALARM, (d + 12) / 6, (3 - d) / 9])
    silent = np.where((d > -6) & (d <= 3), -2 * (d + 6) / 9, 0)
    return alarm, silent


def utility_gains(stays: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return what an alarm at each sample adds. The best model alarms where that is positive."""
    alarm, silent = utility_table(stays, labels)
    return np.asarray(alarm - silent)


def utility(stays: np.ndarray, labels: np.ndarray, alarms: np.ndarray) -> float:
    """Return the challenge's score: 0 for never alarming, and 1 for the best alarms."""
    gains = utility_gains(stays, labels)
    return float(gains @ alarms / gains.clip(min=0).sum())


def choose_threshold(
    stays: np.ndarray, labels: np.ndarray, risks: np.ndarray, by_utility: bool
) -> float:
    """Return the risk from which to alarm, for the best utility or else the best F1 score."""
    logits = np.log(risks.clip(1e-9)) - np.log((1 - risks).clip(1e-9))
    candidates = np.linspace(logits.min() - SMOOTHING, logits.max(), THRESHOLDS)
    reached = np.searchsorted(candidates, logits, side="right") - 1

    def alarmed(amounts: np.ndarray) -> np.ndarray:
        """Sum, for each candidate, over the samples that reach it."""
        return np.bincount(reached, amounts, THRESHOLDS)[::-1].cumsum()[::-1]

    if by_utility:
        worth = alarmed(utility_gains(stays, labels))
    else:
        worth = 2 * alarmed(labels) / (alarmed(np.ones(len(labels))) + labels.sum())
    nearness = np.exp(-0.5 * ((candidates[:, None] - candidates) / SMOOTHING) ** 2)
    best = candidates[np.argmax(nearness @ worth / nearness.sum(axis=1))]
    return float(1 / (1 + np.exp(-best)))
