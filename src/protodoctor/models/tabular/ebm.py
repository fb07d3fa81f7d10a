"""An explainable boosting machine without interactions, stored as one step function a feature."""

import warnings
from typing import Any

import numpy as np

from protodoctor.core.progress import log
from protodoctor.models.interface import Arrays
from protodoctor.models.tabular.model import Rows, TabularModel


class StepModel(TabularModel):
    def fit_rows(self, training: Rows, validation: Rows) -> Arrays:
        settings = {name: value for name, value in self.settings.items() if name != "reads"}
        return fit_ebm(training, validation, self.card.recipe.seed, **settings)

    def row_logits(self, features: np.ndarray) -> np.ndarray:
        return logits(self.arrays, features)


def fit_ebm(
    training: Rows,
    validation: Rows,
    seed: int,
    outer_bags: int,
    max_bins: int,
    learning_rate: float,
    max_rounds: int,
) -> Arrays:
    """Each bag is a bootstrap sample of the training stays, and stops on the validation stays."""
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(
        feature_types=["continuous"] * training.features.shape[1],
        interactions=0,
        outer_bags=outer_bags,
        max_bins=max_bins,
        learning_rate=learning_rate,
        max_rounds=max_rounds,
        smoothing_rounds=min(25, max_rounds // 4),
        early_stopping_rounds=10,
        n_jobs=1,
        random_state=seed,
    )
    log.info(f"boosting {training.features.shape[1]:,} features in {outer_bags} bags")
    count = len(training.labels)
    drawn = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), outer_bags)
    # interpret reads a positive entry as copies to train on, and a negative one as validation.
    bags = np.hstack([drawn, np.full((outer_bags, len(validation.labels)), -1)]).astype(np.int8)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing values detected|All-NaN slice")
        model.fit(
            np.vstack([training.features, validation.features]),
            np.r_[training.labels, validation.labels],
            bags=bags.T,
        )
    return to_arrays(model)


def to_arrays(model: Any) -> Arrays:
    """Pad the cuts with infinity. A feature's scores are: missing, each bin, then padding."""
    cuts = [bins[0] for bins in model.bins_]
    widest = max(map(len, cuts))
    return {
        "cuts": np.array([np.pad(c, (0, widest - len(c)), constant_values=np.inf) for c in cuts]),
        "scores": np.array([np.pad(s, (0, widest + 3 - len(s))) for s in model.term_scores_]),
        "intercept": np.asarray(model.intercept_, np.float64),
    }


def logits(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    total = np.repeat(arrays["intercept"], len(features))
    for values, cuts, scores in zip(features.T, arrays["cuts"], arrays["scores"], strict=True):
        total += scores[np.where(np.isnan(values), 0, 1 + np.searchsorted(cuts, values, "right"))]
    return total
