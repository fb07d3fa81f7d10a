"""An estimator as a model of the fixed split."""

from typing import Any

import numpy as np

from protodoctor.core.progress import log
from protodoctor.features.cohort import Cohort
from protodoctor.features.scaling import Scaler
from protodoctor.models.card import Card
from protodoctor.models.interface import Arrays, Model, Workspace, log_loss
from protodoctor.models.tabular.estimator import Estimator, Rows
from protodoctor.models.tabular.scikit import OwnEstimator

# What config/models.yaml calls some fields of our estimators. A plural lists candidates.
FIELDS = {"learning_rate": "rate", "max_bins": "bins", "max_rounds": "rounds"}
CANDIDATES = {"penalties": "C", "depths": "depth"}


class TabularModel(Model):
    """It reads the benchmark's "summaries" or the "trends", then the static values."""

    def __init__(self, card: Card, code: Any) -> None:
        super().__init__(card, code)
        self.estimator = new_estimator(code, card.recipe.name).configure(seed=card.recipe.seed)
        self.scaler: Scaler | None = None
        self.choices: list[dict[str, Any]] = [{}]
        settings = {name: value for name, value in self.settings.items() if name != "reads"}
        if not isinstance(self.estimator, OwnEstimator):
            for plural in CANDIDATES.keys() & settings.keys():
                self.choices = [{CANDIDATES[plural]: v} for v in sorted(settings.pop(plural))]
            settings = {FIELDS.get(name, name): value for name, value in settings.items()}
        self.estimator.configure(**settings)

    def features(self, cohort: Cohort) -> np.ndarray:
        own = cohort.trends if self.settings["reads"] == "trends" else cohort.summaries
        features = np.hstack([own.reshape(len(own), -1), cohort.statics])
        return self.scaler.apply(features) if self.scaler else features

    def fit(self, training: Cohort, validation: Cohort, workspace: Workspace) -> None:
        if self.estimator.needs_scaling:
            self.scaler = Scaler.fit(self.features(training))
        rows = [Rows(self.features(c), c.labels, c.patients) for c in (training, validation)]
        self.card.fitted |= fit_best(self.estimator, self.choices, *rows)

    def logits(self, cohort: Cohort) -> np.ndarray:
        return self.estimator.logits(self.features(cohort))

    def weights(self) -> Arrays:
        scales = self.scaler.model_dump() if self.scaler else {}
        return self.estimator.weights() | {name: np.array(own) for name, own in scales.items()}

    def restore(self, weights: Arrays) -> None:
        if self.estimator.needs_scaling:
            self.scaler = Scaler(mean=weights["mean"].tolist(), sd=weights["sd"].tolist())
        self.estimator.restore(weights)


def new_estimator(code: Any, name: str) -> Estimator:
    """Return one of our estimators, or else wrap what gives a scikit-learn classifier."""
    is_ours = isinstance(code, type) and issubclass(code, Estimator)
    estimator: Estimator = code() if is_ours else OwnEstimator(code, name)
    return estimator


def fit_best(
    estimator: Estimator, choices: list[dict[str, Any]], training: Rows, validation: Rows
) -> dict[str, Any]:
    """Fit each choice in turn. Keep and return the one with the least validation loss."""
    losses, weights = [], []
    for choice in choices:
        estimator.configure(**choice).fit(training, validation)
        losses.append(log_loss(validation.labels, estimator.logits(validation.features)))
        weights.append(estimator.weights())
        log.info(f"{choice or 'fitted'}: validation loss {losses[-1]:.4f}")
    best = int(np.argmin(losses))
    estimator.restore(weights[best])  # also so that a model which cannot be opened fails now
    return choices[best]
