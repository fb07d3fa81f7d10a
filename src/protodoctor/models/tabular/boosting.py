"""XGBoost, whose depth and number of trees the validation stays choose."""

import numpy as np
import xgboost

from protodoctor.core.progress import log
from protodoctor.models.interface import Arrays
from protodoctor.models.tabular.booster import grow
from protodoctor.models.tabular.model import Rows, TabularModel


class BoostedModel(TabularModel):
    def fit_rows(self, training: Rows, validation: Rows) -> Arrays:
        boosters, losses = {}, {}
        rate, seed = self.settings["learning_rate"], self.card.recipe.seed
        for depth in self.settings["depths"]:
            boosters[depth], losses[depth] = grow(training[:2], validation[:2], depth, rate, seed)
            log.info(f"depth {depth}: validation loss {losses[depth]:.4f}")
        depth = min(losses, key=losses.__getitem__)
        self.card.fitted |= {"depth": depth, "trees": boosters[depth].num_boosted_rounds()}
        return {"booster": np.frombuffer(boosters[depth].save_raw("ubj"), np.uint8)}

    def row_logits(self, features: np.ndarray) -> np.ndarray:
        booster = xgboost.Booster(model_file=bytearray(self.arrays["booster"]))
        return np.asarray(booster.inplace_predict(features, predict_type="margin"))
