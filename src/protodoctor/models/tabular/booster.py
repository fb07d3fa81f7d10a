"""The boosted trees that serve as the XGBoost baseline and as ProtoDoctor+'s teacher."""

import numpy as np
import xgboost

FIXED = {
    "objective": "binary:logistic",
    "subsample": 0.7,
    "colsample_bytree": 0.2,
    "min_child_weight": 5,
    "reg_lambda": 10,
    "max_bin": 64,
}
MOST_TREES = 5000
PATIENCE = 2  # trees without a gain, times the learning rate
Labelled = tuple[np.ndarray, np.ndarray]


def grow(
    training: Labelled, watched: Labelled, depth: int, rate: float, seed: int
) -> tuple[xgboost.Booster, float]:
    """Return the trees up to the least loss on the `watched` stays, and that loss."""
    rows = xgboost.QuantileDMatrix(*training, max_bin=64)
    booster = xgboost.train(
        FIXED | {"max_depth": depth, "eta": rate, "seed": seed},
        rows,
        MOST_TREES,
        evals=[(xgboost.DMatrix(*watched), "watched")],
        early_stopping_rounds=max(1, round(PATIENCE / rate)),
        verbose_eval=False,
    )
    return booster[: booster.best_iteration + 1], booster.best_score
