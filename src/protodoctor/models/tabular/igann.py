"""IGANN (Kraus et al. 2024): a linear model, boosted by random one-feature networks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import ridge_regression

from protodoctor.models.interface import log_loss
from protodoctor.models.tabular.estimator import Classifier, is_numeric, stopping_rows
from protodoctor.models.tabular.linear import Logistic

UNITS = 10  # a feature, in each round


@dataclass(eq=False)
class IGANN(Classifier):
    scale: float = 1.0  # the sd of the hidden weights
    rate: float = 0.1
    rounds: int = 1000  # at most
    patience: int = 50
    alpha: float = 1.0
    seed: int = 0

    def _fit(self, x: np.ndarray, y: np.ndarray, patients: np.ndarray, resume: bool) -> None:
        aside = stopping_rows(y, patients, self.seed)
        x, y, x_aside, y_aside = x[~aside], y[~aside], x[aside], y[aside]
        self.numeric_, self.linear_ = is_numeric(x), Logistic(penalty="l1").fit(x, y)
        logits, watched = (self.linear_.decision_function(rows) for rows in (x, x_aside))
        outputs: list[np.ndarray] = []
        losses = [log_loss(y_aside, watched)]
        while len(outputs) < self.rounds and len(outputs) - np.argmin(losses) <= self.patience:
            hidden, risks = self._hidden(x, len(outputs)), expit(logits)
            # One Newton step, as a weighted ridge fit. The rate acts only through the penalty.
            weights = np.maximum(risks * (1 - risks), 1e-10)
            hidden_weighted = hidden * np.sqrt(weights, dtype=np.float32)[:, None]
            targets = ((y - risks) / np.sqrt(weights)).astype(np.float32)
            penalty = 2 * self.alpha / self.rate**2
            output = ridge_regression(
                hidden_weighted, targets, penalty, solver="cholesky", check_input=False
            )
            logits = np.clip(logits + hidden @ output, -100, 100)
            watched = np.clip(watched + self._hidden(x_aside, len(outputs)) @ output, -100, 100)
            outputs.append(output)
            losses.append(log_loss(y_aside, watched))
        self.outputs_ = outputs[: np.argmin(losses)]

    def _hidden(self, x: np.ndarray, round_number: int) -> np.ndarray:
        """Return each numeric feature's ELU units, then the indicators."""
        numbers, rng = x[:, self.numeric_], np.random.default_rng([self.seed, round_number])
        weights = rng.normal(0, self.scale, (UNITS, numbers.shape[1])).astype(np.float32)
        hidden = np.empty((len(x), weights.size + (~self.numeric_).sum()), np.float32)
        hidden[:, weights.size :] = x[:, ~self.numeric_]
        for unit, weight in zip(np.hsplit(hidden[:, : weights.size], UNITS), weights, strict=True):
            z = numbers * weight
            np.maximum(z, np.exp(np.minimum(z, 0)) - 1, out=unit)
        return hidden

    def _logits(self, x: np.ndarray) -> np.ndarray:
        total = self.linear_.decision_function(x)
        for round_number, output in enumerate(self.outputs_):
            total += self._hidden(x, round_number) @ output
        return total
