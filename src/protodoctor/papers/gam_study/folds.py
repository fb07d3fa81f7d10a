"""Tune, fit and test models on one outer fold. Only its training rows are ever learnt from."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.core.files import read_json, write_json
from protodoctor.core.progress import log
from protodoctor.features.scaling import Scaler
from protodoctor.papers.gam_study.design import Model
from protodoctor.papers.gam_study.sample import Sample, variable_of
from protodoctor.papers.gam_study.shapes import shapes
from protodoctor.papers.gam_study.tuning import build, fit, tune

REFERENCE = "lr"  # also runs on the window statistics alone, for Figure 2's dashed line
DRAWN_SETS = ("Man-Sens", "Published")


def fit_fold(
    table: Path,
    description: Path,
    selected: Path,
    task: str,
    fold: int,
    models: dict[str, Model],
    keep: int,
    published: list[str],
    deciding_stays: int,
    fits: Path,
) -> None:
    """Write, for each model and feature set: the winning setting, test risks and shapes."""
    sample, results = Sample.read(table, description), []
    for name, model in {} if task in sample.empty else models.items():
        chosen = read_json(selected)["steps"][keep - 1]["features"]
        for kind in model.sets + ["None"] * (name == REFERENCE):
            if not (features := sample.features(kind, chosen, published)):
                continue
            started = time.monotonic()
            used = _dense(sample, features, fold) if kind.startswith("None") else features
            drawn = kind in DRAWN_SETS and (name == REFERENCE or model.family in ("GAM", "variant"))
            cell = {"task": task, "fold": fold, "model": name, "set": kind, "size": len(features)}
            results.append(cell | evaluate(sample, task, fold, model, used, deciding_stays, drawn))
            seconds = time.monotonic() - started
            log.info(
                f"{name} on D{len(features)}-{kind}: {results[-1]['setting']} ({seconds:.1f} s)"
            )
    write_json(fits, results)


def _dense(sample: Sample, features: list[str], fold: int) -> list[str]:
    """Leave out, as the paper does, the variables that most of the training stays lack."""
    shares = sample.table.filter(pl.col("fold") != fold).select(
        (pl.col("^.*\\+100%len$") > 0).mean()
    )
    sparse = {variable_of(name) for name, share in shares.row(0, named=True).items() if share < 0.5}
    return [feature for feature in features if variable_of(feature) not in sparse]


def evaluate(
    sample: Sample,
    task: str,
    fold: int,
    model: Model,
    features: list[str],
    deciding_stays: int,
    drawn: bool,
) -> dict[str, Any]:
    outer, (raw, owners) = sample.fold(task, fold), sample.matrix(features)
    training, numeric = raw[~outer.test], sample.numeric(owners)
    if model.falling:
        falling = tuple(np.flatnonzero(np.isin(owners, model.falling)).tolist())
        model = model.model_copy(update={"preset": model.preset | {"falling": falling}})
    setting = tune(model, training, numeric, *outer.training, deciding_stays)
    scaler = Scaler.fit(training, numeric)
    estimator = fit(build(model, setting), scaler.apply(training), *outer.training)
    return {
        "setting": setting,
        "risks": estimator.predict_proba(scaler.apply(raw[outer.test]))[:, 1].tolist(),
        "shapes": shapes(estimator, scaler, training, owners, sample) if drawn else {},
    }
