"""An organ's courses: the training samples from which every patient's organ score is blended."""

from typing import NamedTuple, Self

import numpy as np

from protodoctor.models.prototype.landmarks import medoids, nearest_blend

SCORE_WEIGHT = 2.5  # in a distance, against 1 for all the organ's levels together
MEASURED_GAP = 0.5  # between a measured and an unmeasured variable, on the scale of percentiles
UNMEASURED_WEIGHT = 0.3  # of a variable that the patient did not have measured
SAMPLES_AT_A_TIME = 1024
MOST_CLUSTERED = 12_000  # samples
OFTEN = 0.1  # the share of samples from which an unmeasured organ counts as the usual case


class Points(NamedTuple):
    """Where samples lie in one organ."""

    axes: (
        np.ndarray
    )  # sample, axis: each variable's quarters and whether it was measured; the score
    weights: np.ndarray  # likewise: how much each axis counts in the sample's own distances
    rows: np.ndarray  # of the samples in which anything of the organ was measured

    @classmethod
    def of(cls, percentiles: np.ndarray, measured: np.ndarray, scores: np.ndarray) -> Self:
        """Take (sample, variable, quarter), (sample, variable) and (sample,)."""
        axes = np.dstack([percentiles, MEASURED_GAP * measured]).reshape(len(scores), -1)
        weights = np.where(measured, 1, UNMEASURED_WEIGHT).repeat(percentiles.shape[2] + 1, axis=1)
        rows = np.flatnonzero(measured.any(axis=1))
        return cls(np.c_[axes, scores], np.c_[weights, np.ones(len(scores))], rows)


class Courses(NamedTuple):
    """Two samples are alike in an organ when its levels are, and its score is too."""

    numbers: np.ndarray  # of the cited samples
    places: np.ndarray  # course, axis
    stretch: np.ndarray  # axis
    usual: np.ndarray  # (1,): the score from which contributions are measured
    cases: np.ndarray  # course, outcome: the training samples that are nearest to each

    @classmethod
    def choose(cls, points: Points, labels: np.ndarray, count: int) -> Self:
        axes, rows = points.axes, points.rows
        unmeasured = np.delete(axes[:, -1], rows)
        usual = (
            unmeasured.mean() if len(unmeasured) >= OFTEN * len(axes) else np.median(axes[:, -1])
        )
        variances = axes[rows].var(axis=0) + 1e-6
        stretch = np.full_like(variances, variances[:-1].sum() ** -0.5)
        stretch[-1] = SCORE_WEIGHT * variances[-1] ** -0.5
        clustered = rows[:: 1 + len(rows) // MOST_CLUSTERED]
        chosen = clustered[medoids(axes[clustered] * stretch, count)]
        cases = np.zeros((len(chosen), 2), np.int64)
        courses = cls(chosen + 1, axes[chosen] * stretch, stretch, np.array([usual]), cases)
        np.add.at(cases, (courses.blend(points)[0][:, 0], labels[rows]), 1)
        return courses

    @property
    def scores(self) -> np.ndarray:
        """Each course's own score, above the usual one."""
        return np.asarray(self.places[:, -1] / self.stretch[-1] - self.usual)

    def blend(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """Return the nearest courses and their shares, for the samples at `points.rows`."""
        blends = [
            nearest_blend(points.axes[rows] * self.stretch, self.places, points.weights[rows])
            for rows in np.array_split(points.rows, 1 + len(points.rows) // SAMPLES_AT_A_TIME)
        ]
        nearest, shares = map(np.concatenate, zip(*blends, strict=True))
        return nearest, shares
