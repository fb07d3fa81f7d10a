"""An explainable boosting machine without interactions, stored as one step function a feature."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from protodoctor.models.interface import Arrays
from protodoctor.models.tabular.estimator import Estimator, Rows


@dataclass
class EBM(Estimator):
    """The mean of several bags. A further fit adds only the bags that it lacks."""

    needs_scaling = False
    bins: int = 256
    outer_bags: int = 8
    inner_bags: int = 0
    smoothing_rounds: int = 75
    rate: float = 0.015
    rounds: int = 5000
    patience: int | None = 50
    tolerance: float = 1e-4
    falling: Sequence[int] = ()  # the columns whose rise may only lower the risk
    bags_fitted: int = field(default=0, init=False, repr=False)

    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        from interpret.glassbox import ExplainableBoostingClassifier

        if self.bags_fitted >= self.outer_bags:
            self.bags_fitted = 0
        rows, bags = self._new_bags(training, validation)
        model = ExplainableBoostingClassifier(
            feature_types=["continuous"] * rows.features.shape[1],
            interactions=0,
            max_bins=self.bins,
            outer_bags=len(bags),
            inner_bags=self.inner_bags,
            smoothing_rounds=self.smoothing_rounds,
            learning_rate=self.rate,
            max_rounds=self.rounds,
            early_stopping_rounds=self.patience or 0,
            early_stopping_tolerance=self.tolerance,
            n_jobs=1,
            random_state=self.seed + self.bags_fitted,
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Missing values detected|All-NaN slice")
            model.fit(rows.features, rows.labels.astype(int), bags=bags.astype(np.int8).T)
        for column in self.falling:
            model.monotonize(column, increasing=False)
        new, earlier_share = to_arrays(model), self.bags_fitted / self.outer_bags
        if self.bags_fitted:
            for name in ("scores", "intercept"):  # the cuts are the same
                new[name] = earlier_share * self.arrays[name] + (1 - earlier_share) * new[name]
        self.arrays, self.bags_fitted = new, self.outer_bags
        return self

    def _new_bags(self, training: Rows, validation: Rows | None) -> tuple[Rows, np.ndarray]:
        """Return the rows, and (bag, row): the copies of it to train on, or -1 to stop on it.

        With validation rows, a bag is a bootstrap sample. Without, it sets some patients aside.
        """
        numbers, count = range(self.bags_fitted, self.outer_bags), len(training.labels)
        if validation is None:
            return training, np.where([training.set_aside(self.seed + n) for n in numbers], -1, 1)
        rng = np.random.default_rng(self.seed + self.bags_fitted)
        drawn = rng.multinomial(count, np.full(count, 1 / count), len(numbers))
        watched = np.full((len(numbers), len(validation.labels)), -1)
        together = Rows(*map(np.concatenate, zip(training, validation, strict=True)))
        return together, np.hstack([drawn, watched])

    def logits(self, features: np.ndarray) -> np.ndarray:
        total = np.repeat(self.arrays["intercept"], len(features))
        steps = zip(features.T, self.arrays["cuts"], self.arrays["scores"], strict=True)
        for values, cuts, scores in steps:
            total += scores[np.where(np.isnan(values), 0, 1 + cuts.searchsorted(values, "right"))]
        return total


def to_arrays(model: Any) -> Arrays:
    """Pad the cuts with infinity. A feature's scores are: missing, each bin, then padding."""
    cuts = [bins[0] for bins in model.bins_]
    widest = max(map(len, cuts))
    return {
        "cuts": np.array([np.pad(c, (0, widest - len(c)), constant_values=np.inf) for c in cuts]),
        "scores": np.array([np.pad(s, (0, widest + 3 - len(s))) for s in model.term_scores_]),
        "intercept": np.asarray(model.intercept_, np.float64),
    }
