"""The ways of filling gaps that the paper's appendix compares. None of them sees a label."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn import config_context
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LinearRegression

from protodoctor.models.tabular.forest import regress
from protodoctor.papers.gam_study.settings import Imputation

ROUNDS = 10
SETTLED = 1e-3  # the largest change of a stay's values in a round, over the largest value
# From the features and targets to learn from, and other rows' features, to those rows' targets.
Regression = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def impute(method: Imputation, gapped: np.ndarray, training: np.ndarray, trees: int) -> np.ndarray:
    """Fill the gaps of (stay, column), learning only from the stays that `training` marks."""
    if method == "iterative linear":
        return impute_iteratively(_regress_linearly, gapped, training)
    if method == "iterative forest":
        return impute_iteratively(partial(regress, trees=trees), gapped, training)
    imputer = {
        "mean": SimpleImputer(),
        "median": SimpleImputer(strategy="median"),
        "mean with flags": SimpleImputer(add_indicator=True),
        "nearest neighbours": KNNImputer(n_neighbors=10),
    }[method].set_params(keep_empty_features=True)
    with config_context(working_memory=64):  # MB of distances between neighbours at a time
        return np.asarray(imputer.fit(gapped[training]).transform(gapped))


def _regress_linearly(features: np.ndarray, targets: np.ndarray, asked: np.ndarray) -> np.ndarray:
    return np.asarray(LinearRegression().fit(features, targets).predict(asked))


def impute_iteratively(
    regression: Regression, gapped: np.ndarray, training: np.ndarray
) -> np.ndarray:
    """Predict each column's gaps from the other columns, the fullest first, for ten rounds.

    scikit-learn's IterativeImputer does the same, but keeps every fitted forest for later, which
    takes tens of gigabytes at the paper's size. Here the test stays are filled along the way.
    """
    gaps, filled = np.isnan(gapped), impute("mean", gapped, training, 0)
    shares, seen = gaps[training].mean(axis=0), np.nan_to_num(gapped[training])
    # Regressions on features that are nearly twins would otherwise impute wild values.
    low, high = seen.min(axis=0) - 1e-3, seen.max(axis=0) + 1e-3
    columns = [column for column in np.argsort(shares, kind="stable") if 0 < shares[column] < 1]
    for _ in range(ROUNDS):
        before = filled.copy()
        for column in columns:
            others, lacking = np.delete(filled, column, axis=1), gaps[:, column]
            known = training & ~lacking
            values = regression(others[known], filled[known, column], others[lacking])
            filled[lacking, column] = values.clip(low[column], high[column])
        if np.abs(filled - before)[training].sum(axis=1).max() < SETTLED * np.abs(seen).max():
            break
    return filled
