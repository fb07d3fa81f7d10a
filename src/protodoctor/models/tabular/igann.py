"""IGANN (Kraus et al. 2024): a linear model, boosted by random one-feature networks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from protodoctor.models.interface import log_loss, logistic
from protodoctor.models.tabular.estimator import Estimator, Rows, is_numeric
from protodoctor.models.tabular.igann_solver import UNITS, HiddenLayer, NewtonSteps
from protodoctor.models.tabular.logistic import Logistic


@dataclass
class IGANN(Estimator):
    scale: float = 1.0  # the sd of the hidden weights
    rate: float = 0.1
    rounds: int = 1000  # at most
    patience: int = 50
    alpha: float = 1.0

    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        if validation is None:
            aside = training.set_aside(self.seed)
            training, validation = training.take(~aside), training.take(aside)
        numeric, linear = is_numeric(training.features), Logistic(penalty="l1").fit(training)
        layer, watched_layer = (HiddenLayer(r.features, numeric) for r in (training, validation))
        logits, watched = (linear.logits(rows.features) for rows in (training, validation))
        # The rate acts only through the penalty.
        steps = NewtonSteps(layer, self.scale, penalty=2 * self.alpha / self.rate**2)
        inner, outer, losses = [], [], [log_loss(validation.labels, watched)]
        for number in range(self.rounds):
            rng = np.random.default_rng([self.seed, number])
            weights = rng.normal(0, self.scale, (UNITS, numeric.sum())).astype(np.float32)
            hidden = layer.values(weights)
            output = steps.solve(hidden, weights, training.labels, logistic(logits))
            logits = np.clip(logits + hidden @ output, -100, 100)
            watched = np.clip(watched + watched_layer.values(weights) @ output, -100, 100)
            inner.append(weights)
            outer.append(output)
            losses.append(log_loss(validation.labels, watched))
            if len(outer) - np.argmin(losses) > self.patience:
                break
        kept = np.argmin(losses)
        rounds = {"inner": np.array(inner[:kept]), "outer": np.array(outer[:kept])}
        self.arrays = linear.arrays | rounds | {"numeric": numeric}
        return self

    def logits(self, features: np.ndarray) -> np.ndarray:
        layer = HiddenLayer(features, self.arrays["numeric"])
        total = features @ self.arrays["weight"] + self.arrays["intercept"]
        for weights, output in zip(self.arrays["inner"], self.arrays["outer"], strict=True):
            total += layer.values(weights) @ output
        return np.asarray(total)
