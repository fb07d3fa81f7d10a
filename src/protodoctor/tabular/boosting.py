"""XGBoost, whose depth and number of trees the validation stays choose."""

import numpy as np
import xgboost

from protodoctor.progress import log
from protodoctor.tabular.model import Arrays, Fitted, Rows

FIXED = {
    "objective": "binary:logistic",
    "subsample": 0.8,
    "colsample_bytree": 0.3,
    "min_child_weight": 5,
    "reg_lambda": 5,
    "max_bin": 64,
}


def fit_xgboost(
    training: Rows,
    validation: Rows,
    seed: int,
    depths: list[int],
    learning_rate: float,
    max_rounds: int,
    patience: int,
) -> Fitted:
    train = xgboost.QuantileDMatrix(training.features, training.labels, max_bin=64)
    watched = [(xgboost.DMatrix(validation.features, validation.labels), "validation")]
    boosters = {}
    for depth in depths:
        settings = FIXED | {"max_depth": depth, "eta": learning_rate, "seed": seed}
        booster = boosters[depth] = xgboost.train(
            settings,
            train,
            max_rounds,
            evals=watched,
            early_stopping_rounds=patience,
            verbose_eval=False,
        )
        trees = booster.best_iteration + 1
        log.info(f"depth {depth}: {trees} trees, validation loss {booster.best_score:.4f}")
    depth = min(boosters, key=lambda depth: boosters[depth].best_score)
    trees = boosters[depth].best_iteration + 1
    stored = np.frombuffer(boosters[depth][:trees].save_raw("ubj"), np.uint8)
    return Fitted({"booster": stored}, {"depth": depth, "trees": trees})


def logits(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    booster = xgboost.Booster(model_file=bytearray(arrays["booster"]))
    return np.asarray(booster.inplace_predict(features, predict_type="margin"))
