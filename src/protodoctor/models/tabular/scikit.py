"""A scikit-learn classifier as an estimator, stored with skops and so without a pickle."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from protodoctor.core.errors import InputError
from protodoctor.metrics.calibration import logit
from protodoctor.models.interface import Arrays
from protodoctor.models.tabular.estimator import Estimator, Rows


@dataclass
class ScikitEstimator(Estimator):
    classifier: Any = field(default=None, init=False, repr=False)

    def logits(self, features: np.ndarray) -> np.ndarray:
        return logit(self.classifier.predict_proba(features)[:, 1].astype(float))

    def trusted_packages(self) -> set[str]:
        """Return the packages whose classes a stored classifier may hold."""
        return {"numpy", "sklearn"}

    def weights(self) -> Arrays:
        import skops.io

        return {"estimator": np.frombuffer(skops.io.dumps(self.classifier), np.uint8)}

    def restore(self, weights: Arrays) -> None:
        import skops.io

        stored, trusted = weights["estimator"].tobytes(), self.trusted_packages()
        needed = skops.io.get_untrusted_types(data=stored)
        foreign = [name for name in needed if name.partition(".")[0] not in trusted]
        if foreign:
            raise InputError(
                f"The stored classifier holds {', '.join(foreign)}, which its code does not "
                "name. Build the classifier from scikit-learn's parts and your own."
            )
        self.classifier = skops.io.loads(stored, trusted=needed)


@dataclass
class OwnEstimator(ScikitEstimator):
    """A user's classifier. `code` takes the settings, and returns it."""

    code: Any = field(repr=False)
    name: str
    settings: dict[str, Any] = field(default_factory=dict)

    def configure(self, **settings: Any) -> Self:
        self.seed = settings.pop("seed", self.seed)
        self.settings |= settings
        return self

    def _new_classifier(self) -> Any:
        try:
            classifier = self.code(**self.settings)
        except TypeError as error:
            raise InputError(f"{self.name} cannot be built: {error}. Mend its settings.") from None
        if not hasattr(classifier, "get_params") or not hasattr(classifier, "predict_proba"):
            raise InputError(f"The code of {self.name} gives no classifier that has predict_proba.")
        for key, value in classifier.get_params().items():
            if key.endswith("random_state") and value is None:
                classifier.set_params(**{key: self.seed})
        return classifier

    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        self.classifier = self._new_classifier().fit(training.features, training.labels)
        return self

    def trusted_packages(self) -> set[str]:
        """Also trust the packages that the user's code uses."""
        fresh = self._new_classifier()
        parts = [self.code, fresh, *fresh.get_params().values()]
        modules = [part.__module__ for part in parts if hasattr(part, "__module__")]
        return super().trusted_packages() | {module.partition(".")[0] for module in modules}
