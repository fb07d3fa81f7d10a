"""The study's EBM: interpret's, with bags that are split by patient and added from fit to fit."""

from dataclasses import dataclass

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier

from protodoctor.models.tabular.ebm import logits, to_arrays
from protodoctor.models.tabular.estimator import Classifier, stopping_rows
from protodoctor.models.tabular.model import Arrays


@dataclass(eq=False)
class StepGAM(Classifier):
    """`falling` names the columns whose rise may only lower the risk."""

    bins: int = 256
    outer_bags: int = 8
    inner_bags: int = 0
    smoothing_rounds: int = 75
    rate: float = 0.015
    rounds: int = 5000
    falling: tuple[int, ...] = ()
    seed: int = 0
    warm_start: bool = False

    def _fit(self, x: np.ndarray, y: np.ndarray, patients: np.ndarray, resume: bool) -> None:
        self.batches_: list[tuple[int, Arrays]] = self.batches_ if resume else []
        new = range(sum(size for size, _ in self.batches_), self.outer_bags)
        bags = [np.where(stopping_rows(y, patients, self.seed + bag), -1, 1) for bag in new]
        model = ExplainableBoostingClassifier(
            feature_types=["continuous"] * x.shape[1],
            interactions=0,
            max_bins=self.bins,
            outer_bags=len(new),
            inner_bags=self.inner_bags,
            smoothing_rounds=self.smoothing_rounds,
            learning_rate=self.rate,
            max_rounds=self.rounds,
            early_stopping_rounds=50,
            early_stopping_tolerance=1e-4,
            n_jobs=1,
            random_state=self.seed + new.start,
        ).fit(x, y.astype(int), bags=np.array(bags, np.int8).T)
        for column in self.falling:
            model.monotonize(column, increasing=False)
        self.batches_.append((len(new), to_arrays(model)))

    def _logits(self, x: np.ndarray) -> np.ndarray:
        sizes, fits = zip(*self.batches_, strict=True)
        return np.asarray(np.average([logits(fit, x) for fit in fits], axis=0, weights=sizes))
