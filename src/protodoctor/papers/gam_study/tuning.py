"""Search a grid on inner folds, sharing work along each path and dropping hopeless settings.

A candidate is one combination of the settings other than the path's. All candidates are tried on
a part of the rows; the best third go on with three times as many, until two are left. Those two
are compared on all the rows of one or more inner folds.
"""

import math
from itertools import product
from typing import Any

import numpy as np

from protodoctor.cohorts.splits import INNER_FOLDS, patient_folds, patient_ranks
from protodoctor.core.errors import InputError
from protodoctor.features.scaling import Scaler
from protodoctor.metrics.ranking import auroc
from protodoctor.models.tabular.estimator import Estimator, Rows
from protodoctor.models.tabular.model import new_estimator
from protodoctor.papers.gam_study.settings import Contender

FINALISTS = 2
FEWEST_ROWS = 1500  # that a round may train on
# A path ends when its AUROC falls this far below its best, or twice gains less than GAIN.
FALL, GAIN = 0.003, 0.001
Setting = dict[str, Any]


def build(model: Contender, setting: Setting) -> Estimator:
    estimator = new_estimator(model.entry.import_code(), model.label)
    return estimator.configure(**model.preset | setting)


def fit(estimator: Estimator, rows: Rows) -> Estimator:
    """Fit, or stop the run with the model and its setting named."""
    try:
        return estimator.fit(rows)
    except (ValueError, KeyError, np.linalg.LinAlgError) as error:
        raise InputError(
            f"{estimator} failed. Mend that model's preset or grid, under the setting study."
        ) from error


def tune(model: Contender, rows: Rows, numeric: np.ndarray, deciding_stays: int) -> Setting:
    """Return the setting with the best AUROC on inner folds of these unscaled rows."""
    grid = dict(model.grid or {})
    path: list[Setting] = [{}]
    if model.path and model.path in grid:
        path = [{model.path: value} for value in grid.pop(model.path)]
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    if len(candidates) * len(path) == 1:
        return candidates[0] | path[0]
    _, labels, patients = rows
    fold = patient_folds(labels, patients, 0, INNER_FOLDS)
    order = patient_ranks(labels, patients, 1)

    def scores(number: int, share: float, path: list[Setting]) -> np.ndarray:
        """Return AUROC by candidate and step of the path, and 0 for a step not reached."""
        held = fold == number % INNER_FOLDS
        training = rows.take(~held & (order < max(share, FEWEST_ROWS / (~held).sum())))
        scaler = Scaler.fit(training.features, numeric)
        training, watched = training.scaled(scaler), scaler.apply(rows.features[held])
        table = np.zeros((len(candidates), len(path)))
        for areas, candidate in zip(table, candidates, strict=True):
            estimator = build(model, candidate)
            for n, step in enumerate(path):
                fit(estimator.configure(**step), training)
                areas[n] = auroc(labels[held], estimator.logits(watched))
                if _is_hopeless(areas[: n + 1]):
                    break
        return table

    early_path = [model.early] if model.early else path
    rounds = max(0, math.ceil(math.log(len(candidates) / FINALISTS, 3) - 1e-9))
    for left in range(rounds, 0, -1):
        # The rounds take the last inner folds, and leave the first ones to the finalists.
        best_areas = scores(INNER_FOLDS - left, 3.0**-left, early_path).max(axis=1)
        ranked = np.argsort(-best_areas, kind="stable")
        candidates = [candidates[k] for k in ranked[: max(FINALISTS, math.ceil(len(ranked) / 3))]]
    folds = min(INNER_FOLDS, math.ceil(deciding_stays * INNER_FOLDS / len(labels)))
    total = sum(scores(number, 1, path) for number in range(folds))
    candidate, step = np.unravel_index(np.argmax(total), np.shape(total))
    return candidates[candidate] | path[step]


def _is_hopeless(areas: np.ndarray) -> bool:
    """Whether a path with these scores so far should end. A constant model's 0.5 never ends it."""
    stalled = len(areas) > 2 and areas[-2:].max() < areas[:-2].max() + GAIN
    return bool(areas[-1] != 0.5 and (stalled or areas[-1] < areas.max() - FALL))
