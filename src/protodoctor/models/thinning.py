"""Fit hourly models on a random part of the hours.

Neighbouring hours of a stay say nearly the same, and most hours are negative. Drawing each
outcome at its own rate only shifts the log odds, by a known amount.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from protodoctor.features.cohort import Cohort

POSITIVES_A_STAY = 10  # on average, among the stays that have any
NEGATIVES_A_POSITIVE = 6
FEWEST_OF_EACH = 2000  # so that a small cohort is used whole


@dataclass(frozen=True)
class Thinning:
    positive_rate: float
    negative_rate: float

    @classmethod
    def of(cls, training: Cohort) -> Self:
        is_positive = training.labels == 1
        positives, negatives = is_positive.sum(), (~is_positive).sum()
        stays = len(np.unique(training.stay_rows[is_positive]))
        kept = min(positives, max(POSITIVES_A_STAY * stays, FEWEST_OF_EACH))
        wanted = max(NEGATIVES_A_POSITIVE * kept, FEWEST_OF_EACH)
        return cls(float(kept / positives), float(min(1, wanted / negatives)))

    @property
    def shift(self) -> float:
        """What to add to the log odds of a model that was fitted to the drawn hours."""
        return float(np.log(self.negative_rate / self.positive_rate))

    def draw(self, cohort: Cohort, seed: int) -> Cohort:
        """Cut each outcome's hours into equal runs, and take one at random from each run."""
        rng, drawn = np.random.default_rng(seed), []
        for label, rate in enumerate([self.negative_rate, self.positive_rate]):
            rows = np.flatnonzero(cohort.labels == label)
            count = max(1, round(rate * len(rows)))
            steps = (np.arange(count) + rng.random(count)) * len(rows) / count
            drawn.append(rows[steps.astype(int)])
        return cohort.take(np.unique(np.concatenate(drawn)))
