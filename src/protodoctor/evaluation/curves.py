"""The points of the ROC, precision-recall, calibration and decision curves, as counts."""

import numpy as np
import polars as pl

from protodoctor.evaluation.risks import Risks

MOST_POINTS = 500  # of a ROC curve
CALIBRATION_BINS = 10
# A calibration bin holds a multiple of this many outcomes, so that rounding leaves it as it is.
OUTCOMES_PER_STEP, FEWEST_STEPS = 10, 2
THRESHOLD_STEPS = (0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05)
MOST_THRESHOLDS = 30
HIGHEST_ODDS_RATIO = 8  # of the decision curve's last threshold to the share with the outcome


def curve_points(risks: Risks) -> pl.DataFrame:
    """Return rows of model, curve, risk, samples and positive, for each model's first seed.

    For the curves "ranking" and "decision" a row counts the samples from its `risk` upwards. For
    "calibration" it counts one bin, and `risk` is the bin's mean.
    """
    frames = []
    for model, runs in risks.by_model.items():
        order = np.argsort(-runs[0], kind="stable")
        labels, falling = risks.labels[order].astype(np.int64), runs[0][order]
        curves = {"ranking": _ranking, "calibration": _calibration, "decision": _decision}
        for curve, points in curves.items():
            names = {"model": pl.lit(model), "curve": pl.lit(curve)}
            frames.append(points(labels, falling).with_columns(**names))
    return pl.concat(frames).select("model", "curve", "risk", "samples", "positive")


def _points(risk: np.ndarray, samples: np.ndarray, positive: np.ndarray) -> pl.DataFrame:
    columns = {"risk": pl.Float64, "samples": pl.Int64, "positive": pl.Int64}
    return pl.DataFrame([risk, samples, positive], columns, orient="col")


def _ranking(labels: np.ndarray, falling: np.ndarray) -> pl.DataFrame:
    """A point at each sample with the outcome, or at every so many, and one for all samples."""
    found = np.flatnonzero(labels)
    step = 1
    if len(found) > MOST_POINTS:
        step = OUTCOMES_PER_STEP * int(np.ceil(len(found) / MOST_POINTS / OUTCOMES_PER_STEP))
    thresholds = np.union1d(falling[found[step - 1 :: step]], falling[-1:])[::-1]
    return _flagged(labels, falling, thresholds)


def _calibration(labels: np.ndarray, falling: np.ndarray) -> pl.DataFrame:
    """Bins that hold equally many outcomes, so that their shares are equally sure."""
    labels, rising = labels[::-1], falling[::-1]
    found = np.flatnonzero(labels)
    size = OUTCOMES_PER_STEP * max(
        FEWEST_STEPS, round(len(found) / CALIBRATION_BINS / OUTCOMES_PER_STEP)
    )
    highest = rising[found[size - 1 :: size][:-1]]  # the last bin takes what is left over
    cuts = np.searchsorted(rising, highest, side="right")  # equal risks stay in one bin
    starts = np.union1d([0], cuts[cuts < len(rising)])
    sizes = np.diff(starts, append=len(labels))
    return _points(np.add.reduceat(rising, starts) / sizes, sizes, np.add.reduceat(labels, starts))


def _decision(labels: np.ndarray, falling: np.ndarray) -> pl.DataFrame:
    return _flagged(labels, falling, decision_thresholds(labels.mean()))


def _flagged(labels: np.ndarray, falling: np.ndarray, thresholds: np.ndarray) -> pl.DataFrame:
    flagged = np.searchsorted(-falling, -thresholds, side="right")
    return _points(thresholds, flagged, np.r_[0, labels.cumsum()][flagged])


def decision_thresholds(share: float) -> np.ndarray:
    """Return round risk thresholds that suit an outcome which this share of the samples has.

    >>> decision_thresholds(0.13)[[0, -1]].tolist(), decision_thresholds(0.02)[[0, -1]].tolist()
    ([0.02, 0.54], [0.005, 0.14])
    """
    highest = HIGHEST_ODDS_RATIO * share / (1 - share + HIGHEST_ODDS_RATIO * share)
    step = next(step for step in THRESHOLD_STEPS if highest / step <= MOST_THRESHOLDS)
    return np.round(step * np.arange(1, max(2, int(min(highest, 0.99) / step)) + 1), 4)
