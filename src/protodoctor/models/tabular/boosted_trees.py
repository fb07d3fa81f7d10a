"""XGBoost: a baseline, a black box of the GAM study, and ProtoDoctor+'s teacher."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import xgboost

from protodoctor.models.interface import Arrays
from protodoctor.models.tabular.estimator import Estimator, Rows

RESTRAINTS = {
    "subsample": 0.7,
    "colsample_bytree": 0.2,
    "min_child_weight": 5,
    "reg_lambda": 10,
    "max_bin": 64,
}
PATIENCE = 2  # trees without a gain, times the rate


@dataclass
class BoostedTrees(Estimator):
    """With validation rows it starts afresh, and keeps the trees up to their least loss."""

    needs_scaling = False
    trees: int = 5000  # at most
    depth: int = 6
    rate: float = 0.3
    restrained: bool = False  # else it has the library's defaults, as in the GAM paper
    booster: Any = field(default=None, init=False, repr=False)

    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        settings: dict[str, Any] = {"objective": "binary:logistic", "seed": self.seed}
        settings |= {"max_depth": self.depth, "eta": self.rate}
        settings |= RESTRAINTS if self.restrained else {}
        rows = xgboost.QuantileDMatrix(*training[:2], max_bin=settings.get("max_bin"))
        if validation is None:
            grown = self.booster.num_boosted_rounds() if self.booster else 0
            if grown >= self.trees:
                self.booster, grown = None, 0
            self.booster = xgboost.train(settings, rows, self.trees - grown, xgb_model=self.booster)
            return self
        booster = xgboost.train(
            settings,
            rows,
            self.trees,
            evals=[(xgboost.DMatrix(*validation[:2]), "validation")],
            early_stopping_rounds=max(1, round(PATIENCE / self.rate)),
            verbose_eval=False,
        )
        self.booster = booster[: booster.best_iteration + 1]
        return self

    def logits(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self.booster.inplace_predict(features, predict_type="margin"))

    def weights(self) -> Arrays:
        return {"booster": np.frombuffer(self.booster.save_raw("ubj"), np.uint8)}

    def restore(self, weights: Arrays) -> None:
        self.booster = xgboost.Booster(model_file=bytearray(weights["booster"]))
