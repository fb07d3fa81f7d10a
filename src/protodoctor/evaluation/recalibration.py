"""Fit a model's risks to another hospital's outcomes. The order of its risks stays as it is."""

import copy
from typing import NamedTuple

import numpy as np
import polars as pl

from protodoctor.cohorts.splits import patient_folds
from protodoctor.core.errors import InputError
from protodoctor.core.origin import Origin
from protodoctor.evaluation.risks import outcome_counts
from protodoctor.metrics.calibration import calibration, logit
from protodoctor.models.card import Calibration
from protodoctor.models.interface import Model, logistic
from protodoctor.models.support import Support

FOLDS = 10
FEWEST = 10  # stays of each outcome
FEWEST_FOR_A_SLOPE = 25  # with fewer, a new slope is mostly noise, and only the intercept moves
GAINS = ("calibration_slope", "calibration_intercept", "brier", "log_loss")  # that it can bring
RECALIBRATED = "recalibrated"  # its key in a card's `fitted`


class Recalibration(NamedTuple):
    model: Model
    change: Calibration  # of the old model's log odds
    scores: pl.DataFrame  # when (before, after, change), metric, value, low, high
    method: str  # how the risks "after" were kept from seeing their own outcomes


def fit_change(predictions: pl.DataFrame) -> Calibration:
    """Return the slope and intercept that fit the rows' risks to their labels."""
    counts = outcome_counts(predictions)
    rarer = min(counts["positive"], counts["stays"] - counts["positive"])
    labels, risks = predictions["label"].to_numpy(), predictions["risk"].to_numpy()
    slope = calibration(labels, risks)["calibration_slope"] if rarer >= FEWEST_FOR_A_SLOPE else None
    if slope is None or slope <= 0:  # a negative slope would turn the explanations upside down
        slope = 1
    intercept = calibration(labels, logistic(slope * logit(risks)))["calibration_intercept"]
    return Calibration(slope=slope, intercept=intercept or 0)


def require_enough(predictions: pl.DataFrame) -> None:
    counts = outcome_counts(predictions)
    if min(counts["positive"], counts["stays"] - counts["positive"]) < FEWEST:
        raise InputError(
            f"To recalibrate a model takes at least {FEWEST} stays of each outcome, and these data "
            "have fewer. Add stays, or evaluate without recalibrating."
        )


def changed(risks: np.ndarray, change: Calibration) -> np.ndarray:
    return logistic(change.slope * logit(risks) + change.intercept)


def cross_validated(predictions: pl.DataFrame) -> np.ndarray:
    """Return each row's risk under a recalibration that was fitted to other patients."""
    patients = predictions["subject_id"].rank("dense").to_numpy()
    folds = patient_folds(predictions["label"].to_numpy(), patients, seed=0, folds=FOLDS)
    risks = predictions["risk"].to_numpy().copy()
    for fold in np.unique(folds):
        own = folds == fold
        risks[own] = changed(risks[own], fit_change(predictions.filter(~own)))
    return risks


def recalibrated(
    model: Model, change: Calibration, data: Origin, stays: str, here: Support
) -> Model:
    """Return a copy of a model with other risks, which also takes stays like those `here`.

    `stays` is the fingerprint of the stays to which the change was fitted.
    """
    new = copy.copy(model)
    card = new.card = model.card.model_copy(deep=True)
    card.calibration = Calibration(
        slope=change.slope * card.calibration.slope,
        intercept=change.slope * card.calibration.intercept + change.intercept,
    )
    if card.threshold is not None:  # the same hours raise an alarm as before
        card.threshold = float(changed(np.array([card.threshold]), change)[0])
    if card.support:
        card.support = card.support.widened(here)
    card.fitted[RECALIBRATED] = {"on": data.release or data.title, "stays": stays}
    card.fitted[RECALIBRATED] |= change.model_dump()
    return new
