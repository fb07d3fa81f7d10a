"""XGBoost, whose depth and number of trees the validation stays choose."""

import numpy as np
import xgboost

from protodoctor.core.progress import log
from protodoctor.models.tabular.booster import grow
from protodoctor.models.tabular.model import Arrays, Fitted, Rows


def fit_xgboost(
    training: Rows, validation: Rows, seed: int, depths: list[int], learning_rate: float
) -> Fitted:
    boosters, losses = {}, {}
    for depth in depths:
        boosters[depth], losses[depth] = grow(training, validation, depth, learning_rate, seed)
        log.info(f"depth {depth}: validation loss {losses[depth]:.4f}")
    depth = min(depths, key=losses.__getitem__)
    stored = np.frombuffer(boosters[depth].save_raw("ubj"), np.uint8)
    return Fitted(
        {"booster": stored}, {"depth": depth, "trees": boosters[depth].num_boosted_rounds()}
    )


def logits(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    booster = xgboost.Booster(model_file=bytearray(arrays["booster"]))
    return np.asarray(booster.inplace_predict(features, predict_type="margin"))
