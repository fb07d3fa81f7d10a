"""Tune, fit and test models on one outer fold. Only its training rows are ever learnt from."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from protodoctor.core.files import read_json
from protodoctor.core.progress import log
from protodoctor.core.schema import Record
from protodoctor.features.scaling import Scaler
from protodoctor.models.interface import logistic
from protodoctor.papers.gam_study.cohort import Fold, StudyCohort
from protodoctor.papers.gam_study.features import split_name
from protodoctor.papers.gam_study.settings import Contender
from protodoctor.papers.gam_study.shapes import shapes
from protodoctor.papers.gam_study.tuning import build, fit, tune

DRAWN_SETS = ("Man-Sens", "Published")


class Fit(Record):
    """One model on one feature set of one fold."""

    task: str
    fold: int
    model: str
    feature_set: str
    size: int
    sparse: list[str]  # the variables that were left out
    setting: dict[str, Any]  # what tuning chose
    risks: list[float]  # of the fold's test stays
    shapes: dict[str, list[float]]  # by feature, the log odds at its drawn values


FITS = TypeAdapter(list[Fit])


def fit_fold(
    table: Path,
    description: Path,
    selected: Path,
    task: str,
    fold: int,
    models: dict[str, Contender],
    keep: int,
    published: list[str],
    deciding_stays: int,
    fits: Path,
) -> None:
    """Write a `Fit` for each model and feature set, or none if the task has too few stays."""
    cohort, steps = StudyCohort.read(table, description), read_json(selected)["steps"][:keep]
    names = [name for model in models.values() for name in model.fitted_sets] if steps else []
    results = []
    for name in dict.fromkeys(names):
        features = cohort.feature_set(name, steps[-1]["features"], published)
        sparse = sparse_variables(cohort, task, fold) if name.startswith("None") else []
        used = [feature for feature in features if split_name(feature)[0] not in sparse]
        if used:
            able = {key: model for key, model in models.items() if name in model.fitted_sets}
            rows = cohort.fold(task, fold, used)
            cell = {"task": task, "fold": fold, "feature_set": name, "size": len(features)}
            log.info(f"the feature set D{len(features)}-{name}")
            found = evaluate(cohort, rows, able, deciding_stays, name in DRAWN_SETS)
            results += [Fit.model_validate(cell | own | {"sparse": sparse}) for own in found]
    fits.write_bytes(FITS.dump_json(results))


def sparse_variables(cohort: StudyCohort, task: str, fold: int) -> list[str]:
    """Return the variables that most training stays lack, which the paper's full set drops."""
    counts = [feature for feature in cohort.pool if feature.endswith("+100%len")]
    shares = (cohort.fold(task, fold, counts).training.features > 0).mean(axis=0)
    return [split_name(counts[column])[0] for column in np.flatnonzero(shares < 0.5)]


def evaluate(
    cohort: StudyCohort, fold: Fold, models: dict[str, Contender], deciding_stays: int, drawn: bool
) -> list[dict[str, Any]]:
    """Return each model's winning setting, its test risks and, if they are `drawn`, its shapes."""
    scaler, results = Scaler.fit(fold.training.features, fold.numeric), []
    training, test = fold.training.scaled(scaler), fold.test.scaled(scaler)
    for name, model in models.items():
        started = time.monotonic()
        if model.falling:
            falling = np.flatnonzero(np.isin(fold.owners, cohort.translate(model.falling)))
            model = model.model_copy(
                update={"preset": model.preset | {"falling": falling.tolist()}}
            )
        setting = tune(model, fold.training, fold.numeric, deciding_stays)
        estimator = fit(build(model, setting), training)
        risks = logistic(estimator.logits(test.features).astype(float)).tolist()
        curves = shapes(estimator, scaler, fold, cohort) if drawn and model.is_additive else {}
        results.append({"model": name, "setting": setting, "risks": risks, "shapes": curves})
        log.info(f"  {name}: {setting} ({time.monotonic() - started:.1f} s)")
    return results
