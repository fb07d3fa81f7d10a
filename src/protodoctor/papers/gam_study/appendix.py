"""The paper's two appendix experiments, imputation and balancing, on one outer fold."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import NearestNeighbors

from protodoctor.core.files import write_json
from protodoctor.core.progress import log
from protodoctor.features.scaling import Scaler
from protodoctor.metrics.ranking import auroc
from protodoctor.papers.gam_study.design import Appendix, Model
from protodoctor.papers.gam_study.sample import Fold, Sample
from protodoctor.papers.gam_study.tuning import build, fit

# The method, its ratio, then the training rows, labels and patients, and the test rows.
Variant = tuple[str, float | None, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def run_appendix(
    table: Path,
    description: Path,
    task: str,
    fold: int,
    models: dict[str, Model],
    appendix: Appendix,
    scores: Path,
) -> None:
    sample, results = Sample.read(table, description), []
    if task not in sample.empty:
        outer = sample.fold(task, fold)
        raw, owners = sample.matrix(sample.features("Man-Sens", [], []) + sample.extra)
        numeric, truth = sample.numeric(owners), outer.labels[outer.test]
        scaled = Scaler.fit(raw[~outer.test], numeric).apply(raw)
        gapped = np.where(np.isnan(raw), np.nan, scaled)
        variants = (
            *_imputed(gapped, outer, appendix),
            *_balanced(scaled, numeric, outer, appendix),
        )
        for method, ratio, x, y, patients, test in variants:
            for name, model in models.items():
                logits = fit(build(model, {}), x, y, patients).decision_function(test)
                cell = {"task": task, "fold": fold, "model": name, "method": method, "ratio": ratio}
                brier = float(np.mean((expit(logits) - truth) ** 2))
                results.append(cell | {"auroc": auroc(truth, logits), "brier": brier})
            log.info(f"{method} {ratio or ''}".strip())
    write_json(scores, results)


def _imputed(gapped: np.ndarray, outer: Fold, appendix: Appendix) -> Iterator[Variant]:
    forest = RandomForestRegressor(appendix.forest_trees, random_state=0)
    rounds: dict[str, Any] = {"max_iter": 10, "skip_complete": True, "random_state": 0}
    # Regressions on features that are nearly twins would otherwise impute wild values.
    seen = np.nan_to_num(gapped[~outer.test])
    rounds |= {"min_value": seen.min(axis=0) - 1e-3, "max_value": seen.max(axis=0) + 1e-3}
    imputers = {
        "mean": SimpleImputer(),
        "median": SimpleImputer(strategy="median"),
        "mean with flags": SimpleImputer(add_indicator=True),
        "nearest neighbours": KNNImputer(n_neighbors=10),
        "iterative linear": IterativeImputer(LinearRegression(), **rounds),
        "iterative forest": IterativeImputer(forest, **rounds),
    }
    for method in dict.fromkeys(["mean", *appendix.imputations]):
        imputer = imputers[method].set_params(keep_empty_features=True)
        # The paper's ten rounds are the method, whether or not the values have settled.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            x = imputer.fit_transform(gapped[~outer.test])
        yield method, None, x, *outer.training, imputer.transform(gapped[outer.test])


def _balanced(
    scaled: np.ndarray, numeric: np.ndarray, outer: Fold, appendix: Appendix
) -> Iterator[Variant]:
    x, test, (y, patients) = scaled[~outer.test], scaled[outer.test], outer.training
    counts = np.bincount(y)
    rare = np.flatnonzero(y == counts.argmin())
    for ratio in (r for r in appendix.ratios if r * counts.max() >= counts.min() + 1):
        thinner = RandomUnderSampler(sampling_strategy=ratio, random_state=0)
        thinner.fit_resample(x, y)
        kept = thinner.sample_indices_
        yield "undersampling", ratio, x[kept], y[kept], patients[kept], test
        grown, _ = SMOTE(sampling_strategy=ratio, random_state=0).fit_resample(x, y)
        # An invented row takes the categories, and the patient, of the real row nearest to it.
        nearest = NearestNeighbors(n_neighbors=1).fit(x[rare]).kneighbors(grown[len(x) :])[1]
        source = np.r_[np.arange(len(x)), rare[nearest[:, 0]]]
        yield "SMOTE", ratio, np.where(numeric, grown, x[source]), y[source], patients[source], test
