"""A user's own scikit-learn classifier, stored with skops and so without a pickle."""

from typing import Any

import numpy as np
import skops.io
from scipy.special import logit
from sklearn.base import BaseEstimator

from protodoctor.core.errors import InputError
from protodoctor.features.scaling import Scaler
from protodoctor.models.interface import Arrays
from protodoctor.models.tabular.model import Rows, TabularModel

SUREST = 1 - 1e-6  # a tree's risk of exactly 0 or 1 has no finite log odds


class OwnEstimator(TabularModel):
    """The classifier is given standardised features, with the training mean for a missing one."""

    def _new_estimator(self) -> Any:
        settings = {name: value for name, value in self.settings.items() if name != "reads"}
        name = self.card.recipe.name
        try:
            estimator = self.code(**settings)
        except TypeError as error:
            raise InputError(f"{name} cannot be built: {error}. Mend its settings.") from None
        if not isinstance(estimator, BaseEstimator) or not hasattr(estimator, "predict_proba"):
            raise InputError(f"The code of {name} gives no classifier that has predict_proba.")
        for key, value in estimator.get_params().items():
            if key.endswith("random_state") and value is None:
                estimator.set_params(**{key: self.card.recipe.seed})
        return estimator

    def fit_rows(self, training: Rows, validation: Rows) -> Arrays:
        scaler = self.card.scaling["features"] = Scaler.fit(training.features)
        fitted = self._new_estimator().fit(scaler.apply(training.features), training.labels)
        arrays = {"estimator": np.frombuffer(skops.io.dumps(fitted), np.uint8)}
        self.restore(arrays)  # so that a model that cannot be opened again fails now
        return arrays

    def row_logits(self, features: np.ndarray) -> np.ndarray:
        risks = self.estimator.predict_proba(self.card.scaling["features"].apply(features))[:, 1]
        return np.asarray(logit(np.clip(risks.astype(np.float64), 1 - SUREST, SUREST)))

    def restore(self, weights: Arrays) -> None:
        super().restore(weights)
        stored = weights["estimator"].tobytes()
        # Beyond what skops knows to be harmless, trust the packages that the user's code uses.
        fresh = self._new_estimator()
        parts = [self.code, fresh, *fresh.get_params().values()]
        packages = {_package(part.__module__) for part in parts if hasattr(part, "__module__")}
        needed = skops.io.get_untrusted_types(data=stored)
        foreign = [name for name in needed if _package(name) not in packages | {"numpy", "sklearn"}]
        if foreign:
            raise InputError(
                f"The stored {self.card.recipe.name} holds {', '.join(foreign)}, which its code "
                "does not name. Build the classifier from scikit-learn's parts and your own."
            )
        self.estimator = skops.io.loads(stored, trusted=needed)


def _package(name: str) -> str:
    return name.partition(".")[0]
