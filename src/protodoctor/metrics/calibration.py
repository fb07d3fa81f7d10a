"""Whether risks can be taken at face value."""

import numpy as np

from protodoctor.core.errors import NotConvergedError
from protodoctor.metrics.regression import fit_regressions


def logit(risks: np.ndarray) -> np.ndarray:
    """Return the log odds, which stay finite for a tree's risks of exactly 0 and 1."""
    clipped = risks.clip(1e-9, 1 - 1e-9)
    return np.asarray(np.log(clipped / (1 - clipped)))


def calibration(labels: np.ndarray, risks: np.ndarray) -> dict[str, float | None]:
    """Return the slope of outcome on logit, ideally 1, and the intercept at slope 1, ideally 0."""
    logits, ones = logit(risks), np.ones(len(risks))
    return {
        "calibration_slope": _last_coefficient(np.column_stack([ones, logits]), labels, 0 * ones),
        "calibration_intercept": _last_coefficient(ones[:, None], labels, logits),
    }


def _last_coefficient(x: np.ndarray, labels: np.ndarray, offset: np.ndarray) -> float | None:
    """Fit a logistic regression with an offset. Constant or separating risks have no answer."""
    if np.linalg.matrix_rank(x) < x.shape[1]:
        return None
    try:
        start = np.zeros((1, x.shape[1]))
        return float(fit_regressions(x.T[None], labels, start, offset=offset, settled=1e-8)[0, -1])
    except (NotConvergedError, np.linalg.LinAlgError):
        return None


def net_benefit(labels: np.ndarray, risks: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Return true positives less false ones weighted by each threshold's odds, per stay.

    >>> labels, risks = np.array([1, 0, 0, 0]), np.array([0.9, 0.6, 0.1, 0.1])
    >>> net_benefit(labels, risks, np.array([0.2])).tolist()
    [0.1875]
    """
    flagged = risks >= thresholds[:, None]
    return benefit_of_counts(flagged @ (1.0 * labels), flagged.sum(axis=1), len(labels), thresholds)


def benefit_of_counts(
    found: np.ndarray | int,
    flagged: np.ndarray | int,
    stays: np.ndarray | int,
    thresholds: np.ndarray,
) -> np.ndarray:
    """Return the net benefit where `found` of the `flagged` stays have the outcome."""
    odds = thresholds / (1 - thresholds)
    return np.asarray((found - (flagged - found) * odds) / stays)
