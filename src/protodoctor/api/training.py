"""Fit and cross-validate models. Neither ever reads a test stay."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from protodoctor.api.data import Data
from protodoctor.cohorts.splits import (
    STOPPING_SHARE,
    patient_folds,
    patient_ranks,
    require_both_outcomes,
)
from protodoctor.core.errors import InputError, raise_all, unknown
from protodoctor.evaluation.measures import Resampled, tidy
from protodoctor.evaluation.validation import DRAWS
from protodoctor.features.cohort import Cohort
from protodoctor.models.card import Recipe
from protodoctor.models.fitting import fit_model
from protodoctor.models.interface import Model, Workspace
from protodoctor.models.registry import Entry
from protodoctor.prediction.held_out import prediction_rows
from protodoctor.prediction.opening import read_registry
from protodoctor.runner.tuning import model_settings

DEFAULT_MODEL = "protodoctor-organs"
Tuning = dict[str, Any] | None


class CrossValidation(NamedTuple):
    metrics: pl.DataFrame  # metric, value, low, high: of all folds' risks together
    predictions: pl.DataFrame  # stay_id, hours, label, risk, fold


def fit(
    data: Data,
    model: str = DEFAULT_MODEL,
    *,
    tuning: Tuning = None,
    seed: int = 0,
    device: str = "cpu",
    configfile: Path | str | None = None,
) -> Model:
    """Fit a model to the training stays. From a list in `tuning`, the validation stays choose."""
    cohort = data.cohort
    entry, recipe = _recipe(cohort, model, tuning, seed, configfile)
    require_both_outcomes(cohort.stays, cohort.samples, cohort.identity)
    fitted = _fit(entry, recipe, cohort.part("train"), cohort.part("val"), device)
    if cohort.facts["format_version"] > 1:
        fitted.card.fingerprints = cohort.facts["fingerprints"]
    return fitted


def validation_scores(model: Model) -> pl.DataFrame:
    """Return a row for each candidate of `tuning`, with its scores on the validation stays."""
    fitted, settings = model.card.fitted, model.card.recipe.settings
    rows = []
    for candidate in fitted.get("candidates", [fitted | {"settings": {}}]):
        scores = {name: candidate.get(f"validation_{name}") for name in ("loss", "auroc")}
        is_chosen = all(settings[name] == value for name, value in candidate["settings"].items())
        rows.append(candidate["settings"] | scores | {"chosen": is_chosen})
    return pl.DataFrame(rows, infer_schema_length=None)


def cross_validate(
    data: Data,
    model: str = DEFAULT_MODEL,
    *,
    folds: int = 5,
    tuning: Tuning = None,
    seed: int = 0,
    device: str = "cpu",
    configfile: Path | str | None = None,
) -> CrossValidation:
    """Give each training and validation stay the risk of a model that never saw its patient."""
    if folds < 2:
        raise InputError(f"folds cannot be {folds}. Give 2 or more.")
    cohort = data.cohort
    entry, recipe = _recipe(cohort, model, tuning, seed, configfile)
    rows = np.union1d(cohort.rows("train"), cohort.rows("val"))
    labels, patients = cohort.labels[rows], cohort.patients[rows]
    fold_of, frames = patient_folds(labels, patients, seed, folds), []
    for fold in range(folds):
        rest = fold_of != fold
        stops = patient_ranks(labels[rest], patients[rest], seed) < STOPPING_SHARE
        parts = [rows[rest][~stops], rows[rest][stops], rows[~rest]]
        if any(len(np.unique(cohort.labels[part])) < 2 for part in parts):
            raise InputError(f"Too few patients have each outcome for {folds} folds. Use fewer.")
        training, validation, held_out = map(cohort.take, parts)
        fitted = _fit(entry, recipe, training, validation, device)
        frames.append(
            prediction_rows(fitted, held_out, earlier_stages=False).with_columns(fold=fold)
        )
    together = pl.concat(frames).sort("stay_id", "hours")
    metrics = tidy(Resampled(together, DRAWS).scores(together["risk"].to_numpy()))
    return CrossValidation(metrics, together.select("stay_id", "hours", "label", "risk", "fold"))


def _recipe(
    cohort: Cohort, name: str, tuning: Tuning, seed: int, configfile: Path | str | None
) -> tuple[Entry, Recipe]:
    registry, task = read_registry(configfile), cohort.identity.task
    able = {n: entry for n, entry in registry.items() if "hourly" in entry.can or not task.hourly}
    raise_all([*unknown("hourly model" if task.hourly else "model", [name], able)])
    entry = registry[name]
    settings = model_settings(name, entry, tuning or {}, task.hourly)
    return entry, Recipe(name=name, algorithm=entry.algorithm, seed=seed, settings=settings)


def _fit(entry: Entry, recipe: Recipe, training: Cohort, validation: Cohort, device: str) -> Model:
    raise_all([*unknown("device", [device], ["cpu", "cuda"])])
    with TemporaryDirectory() as folder:
        own = device if "gpu" in entry.can else "cpu"
        return fit_model(entry, recipe, training, validation, Workspace(Path(folder), device=own))
