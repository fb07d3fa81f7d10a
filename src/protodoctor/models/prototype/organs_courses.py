"""An organ's courses: the training samples from which every patient's organ score is blended."""

from typing import NamedTuple, Self

import numpy as np

from protodoctor.models.prototype.landmarks import medoids, nearest_blend

SCORE_WEIGHT = 2.5  # in a distance, against 1 for all the organ's levels together
MOST_CLUSTERED = 12_000  # samples
OFTEN = 0.1  # the share of samples from which an unmeasured organ counts as the usual case


class Courses(NamedTuple):
    """Two samples are alike in an organ when its levels are, and its score is too."""

    numbers: np.ndarray  # of the cited samples
    places: np.ndarray  # course, axis
    stretch: np.ndarray  # axis
    usual: np.ndarray  # (1,): the score from which contributions are measured
    cases: np.ndarray  # course, outcome: the training samples that are nearest to each

    @classmethod
    def choose(
        cls, points: np.ndarray, is_measured: np.ndarray, labels: np.ndarray, count: int
    ) -> Self:
        """Take (sample, axis): the percentiles of the organ's levels, and last its score."""
        scores, rows = points[:, -1], np.flatnonzero(is_measured)
        is_often_unmeasured = len(rows) <= (1 - OFTEN) * len(points)
        usual = scores[~is_measured].mean() if is_often_unmeasured else np.median(scores)
        variances = points[rows].var(axis=0) + 1e-6
        stretch = np.full_like(variances, variances[:-1].sum() ** -0.5)
        stretch[-1] = SCORE_WEIGHT * variances[-1] ** -0.5
        clustered = rows[:: 1 + len(rows) // MOST_CLUSTERED]
        chosen = clustered[medoids(points[clustered] * stretch, count)]
        cases = np.zeros((len(chosen), 2), np.int64)
        courses = cls(chosen + 1, points[chosen] * stretch, stretch, np.array([usual]), cases)
        for block in np.array_split(rows, 1 + len(rows) // MOST_CLUSTERED):
            np.add.at(cases, (courses.blend(points[block])[0][:, 0], labels[block]), 1)
        return courses

    @property
    def scores(self) -> np.ndarray:
        """Each course's own score, above the usual one."""
        return np.asarray(self.places[:, -1] / self.stretch[-1] - self.usual)

    def blend(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each sample's nearest courses and their shares."""
        return nearest_blend(points * self.stretch, self.places)
