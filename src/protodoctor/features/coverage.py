"""How fully each sample's stay had been charted by the sample's hour."""

import numpy as np
import polars as pl

from protodoctor.core.schema import TOLERANCE, Schema
from protodoctor.features.cohort import Cohort

BODY = ("height", "weight")  # they describe a patient, and say nothing of the stay's course
SAMPLES_AT_A_TIME = 20_000


def charting(cohort: Cohort) -> pl.DataFrame:
    """Return a row for each sample, about the window that ends at its hour.

    silent   the hours since the last measurement
    cut      those of them that would have had one, at the stay's own pace
    empty    the hours without a measurement
    gap      the longest run of such hours, which ends at the hour `gap_end`
    missed   the hours of that gap that would have had a measurement
    values   the number of measurements
    """
    series, hours = cohort.series, cohort.samples["hours"].to_numpy()
    lengths = np.zeros(series.stays, np.int64)
    np.maximum.at(lengths, cohort.stay_rows, hours)
    starts = lengths.cumsum() - lengths
    hour = (series.hours - TOLERANCE).astype(np.int64)
    counted = _is_course(cohort.schema)[series.variable] & (hour < lengths[series.row])
    by_hour = np.bincount((starts[series.row] + hour)[counted], minlength=lengths.sum())
    batches = [slice(k, k + SAMPLES_AT_A_TIME) for k in range(0, len(hours), SAMPLES_AT_A_TIME)]
    return pl.concat(
        _measure(by_hour, starts[cohort.stay_rows[own]], hours[own], cohort.hours)
        for own in batches
    )


def _measure(
    by_hour: np.ndarray, starts: np.ndarray, hours: np.ndarray, window: int
) -> pl.DataFrame:
    place = np.arange(window)
    hour = hours[:, None] - window + place  # (sample, place); negative before admission
    values = by_hour[starts[:, None] + hour.clip(min=0)] * (hour >= 0)
    is_empty = (values == 0) & (hour >= 0)
    run = place - np.maximum.accumulate(np.where(is_empty, -1, place), axis=1)
    span, empty, gap = np.minimum(hours, window), is_empty.sum(axis=1), run.max(axis=1)
    return pl.DataFrame(
        {
            "silent": run[:, -1],
            "cut": run[:, -1] * (span - empty) / np.maximum(span - run[:, -1], 1),
            "empty": empty,
            "gap": gap,
            "gap_end": hours - window + run.argmax(axis=1) + 1,
            "missed": gap * (span - empty) / np.maximum(span - gap, 1),
            "values": values.sum(axis=1),
        }
    )


def variables_seen(cohort: Cohort) -> np.ndarray:
    """Return (sample, variable): whether it had been measured. Height and weight never count."""
    series, schema = cohort.series, cohort.schema
    first = np.full((series.stays, len(schema.variables)), np.inf, np.float32)
    hour = (series.hours - TOLERANCE).astype(np.int64)
    cell = series.row * len(schema.variables) + series.variable
    np.minimum.at(first.reshape(-1), cell, hour.astype(np.float32))
    hours = cohort.samples["hours"].to_numpy()
    return np.asarray((first[cohort.stay_rows] < hours[:, None]) & _is_course(schema))


def organs_seen(seen: np.ndarray, schema: Schema) -> pl.DataFrame:
    """Turn what `variables_seen` gives into a column for each organ."""
    organs = np.array([variable.organ or "other" for variable in schema.variables])
    return pl.DataFrame(
        {str(name): seen[:, organs == name].any(axis=1) for name in np.unique(organs)}
    )


def _is_course(schema: Schema) -> np.ndarray:
    return np.array([variable.concept not in BODY for variable in schema.variables])
