"""The paper's two appendix experiments, imputation and balancing, on one outer fold."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn.neighbors import NearestNeighbors

from protodoctor.core.files import write_json
from protodoctor.core.progress import log
from protodoctor.features.scaling import Scaler
from protodoctor.metrics.ranking import auroc
from protodoctor.models.interface import logistic
from protodoctor.models.tabular.estimator import Rows
from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.papers.gam_study.imputation import impute
from protodoctor.papers.gam_study.settings import Appendix, Contender, Imputation
from protodoctor.papers.gam_study.tuning import build, fit

Experiment = tuple[str, float | None, Rows, Rows]  # the method, its ratio, training and test


def run_appendix(
    table: Path,
    description: Path,
    fold: int,
    models: dict[str, Contender],
    appendix: Appendix,
    scores: Path,
) -> None:
    """Score each model under each method. The gaps are filled once, for all the tasks."""
    cohort, results = StudyCohort.read(table, description), []
    tasks = [task for task in cohort.label_columns if task not in cohort.empty]
    raw, owners = cohort.matrix(cohort.feature_set("Man-Sens") + cohort.extra)
    numeric, is_training = cohort.numeric(owners), (cohort.table["fold"] != fold).to_numpy()
    scaled = Scaler.fit(raw[is_training], numeric).apply(raw)
    gapped = np.where(np.isnan(raw), np.nan, scaled)
    methods: list[Imputation] = ["mean", *appendix.imputations] if tasks else []
    filled = {}
    for method in dict.fromkeys(methods):
        log.info(f"imputing: {method}")
        filled[method] = impute(method, gapped, is_training, appendix.forest_trees)

    for task in tasks:
        experiments: list[Experiment] = [
            (method, None, *cohort.split(task, fold, values)) for method, values in filled.items()
        ]
        experiments += _balanced(*cohort.split(task, fold, scaled), numeric, appendix.ratios)
        for title, ratio, training, test in experiments:
            log.info(f"{task}: {title} {ratio or ''}".strip())
            for name, model in models.items():
                logits = fit(build(model, {}), training).logits(test.features).astype(float)
                cell = {"task": task, "fold": fold, "model": name, "method": title, "ratio": ratio}
                brier = float(np.mean((logistic(logits) - test.labels) ** 2))
                results.append(cell | {"auroc": auroc(test.labels, logits), "brier": brier})
    write_json(scores, results)


def _balanced(
    training: Rows, test: Rows, numeric: np.ndarray, ratios: list[float]
) -> Iterator[Experiment]:
    x, y, _ = training
    counts = np.bincount(y)
    rare = np.flatnonzero(y == counts.argmin())
    for ratio in ratios:
        if ratio * counts.max() < counts.min() + 1:  # the stays are that balanced already
            continue
        thinner = RandomUnderSampler(sampling_strategy=ratio, random_state=0)
        thinner.fit_resample(x, y)
        yield "undersampling", ratio, training.take(thinner.sample_indices_), test

        grown, _ = SMOTE(sampling_strategy=ratio, random_state=0).fit_resample(x, y)
        # An invented row takes the categories, and the patient, of the real row nearest to it.
        nearest = NearestNeighbors(n_neighbors=1).fit(x[rare]).kneighbors(grown[len(x) :])[1]
        real = training.take(np.r_[np.arange(len(x)), rare[nearest[:, 0]]])
        yield "SMOTE", ratio, real._replace(features=np.where(numeric, grown, real.features)), test
