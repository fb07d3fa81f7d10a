"""The benchmark's logistic regression: mean imputation, z-scores and an L2 penalty."""

import numpy as np

from protodoctor.core.errors import InputError, NotConvergedError
from protodoctor.features.scaling import Scaler
from protodoctor.models.interface import Arrays, log_loss
from protodoctor.models.tabular.model import Rows, TabularModel


class LogisticModel(TabularModel):
    def fit_rows(self, training: Rows, validation: Rows) -> Arrays:
        self.card.fitted["C"], arrays = fit_logistic(
            training, validation, self.settings["penalties"]
        )
        return arrays

    def row_logits(self, features: np.ndarray) -> np.ndarray:
        return logits(self.arrays, features)


def fit_logistic(training: Rows, validation: Rows, penalties: list[float]) -> tuple[float, Arrays]:
    """Fit along the penalties, each from the last, and keep the best on the validation stays."""
    from protodoctor.models.tabular.linear import Logistic  # predicting does without scikit-learn

    scaler = Scaler.fit(training.features)
    scaled, estimator, fits = scaler.apply(training.features), Logistic(warm_start=True), []
    for penalty in sorted(penalties):
        try:
            model = estimator.set_params(C=penalty).fit(scaled, training.labels).model_
        except NotConvergedError:
            raise InputError(
                f"lr did not converge with C = {penalty}. Take it out of lr's penalties."
            ) from None
        arrays = {"mean": np.array(scaler.mean), "sd": np.array(scaler.sd)}
        arrays |= {"weight": model.coef_[0].copy(), "intercept": model.intercept_.copy()}
        fits.append((penalty, arrays))
    return min(fits, key=lambda f: log_loss(validation.labels, logits(f[1], validation.features)))


def logits(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    scaled = Scaler(mean=arrays["mean"].tolist(), sd=arrays["sd"].tolist()).apply(features)
    return np.asarray(scaled @ arrays["weight"] + arrays["intercept"])
