"""Choose real stays as landmarks, blend the nearest, and scale what their blend predicts."""

import warnings

import numpy as np

from protodoctor.metrics.calibration import calibration

CITED = 3  # landmarks in a blend
TRUSTED_EVENTS = 30  # with this many validation events, half of their correction is made


def medoids(points: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the rows nearest to the centres of weighted k-means. No two are the same point."""
    from sklearn.cluster import KMeans  # only training waits for it

    with warnings.catch_warnings(action="ignore"):  # fewer different points than centres
        means = KMeans(min(count, len(points)), n_init=1, random_state=0)
        distances = means.fit_transform(points, sample_weight=weights)
    return np.unique(distances.argmin(axis=0))


def nearest_blend(
    places: np.ndarray, landmarks: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest landmarks in order, and their shares, which add up to 1.

    A share grows with how much nearer its landmark is than the first one left out. So it fades
    to nothing before the landmark leaves the blend, and no risk jumps. `weights` says how much
    each axis counts for each place.

    >>> nearest_blend(np.array([[1.0]]), np.array([[4.0], [0.0], [1.0], [9.0], [3.0]]))[0].tolist()
    [[2, 1, 4]]
    """
    landmarks = landmarks.astype(np.float64)
    weights = np.ones_like(places) if weights is None else weights
    # Squared distances, but for a term that is the same for every landmark.
    distances = np.c_[weights * places, weights] @ np.c_[-2 * landmarks, landmarks**2].T
    nearest = np.empty((len(places), min(CITED + 1, len(landmarks))), np.int64)
    least, rows = np.empty(nearest.shape), np.arange(len(places))
    for k in range(nearest.shape[1]):  # for so few, this is quicker than a partial sort
        nearest[:, k] = distances.argmin(axis=1)
        least[:, k] = distances[rows, nearest[:, k]]
        distances[rows, nearest[:, k]] = np.inf
    gaps = least[:, -1:] - least[:, :CITED] + 1e-12
    return nearest[:, :CITED], gaps / gaps.sum(axis=1, keepdims=True)


def trusted_slope(labels: np.ndarray, risks: np.ndarray, events: float) -> float:
    """Return the factor on the logits that validation asks for, nearer 1 if it has few `events`."""
    slope = max(calibration(labels, risks)["calibration_slope"] or 1, 0)
    return 1 + (slope - 1) * events / (events + TRUSTED_EVENTS)
