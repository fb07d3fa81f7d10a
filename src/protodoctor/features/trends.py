"""Levels, changes and recency of each variable, read off the hourly grid."""

import numpy as np

from protodoctor.core.schema import Schema
from protodoctor.features.grid import STAYS_AT_A_TIME, clinical_values

# A "level" is the measured value, carried forward. Quarters and halves are of the window.
TRENDS = (
    *("last", "first", "mean", "min", "max", "std", "last less first"),
    *(f"level in quarter {n}" for n in range(1, 5)),
    *("lowest level in quarter 4", "highest level in quarter 4", "level in the last twelfth"),
    *("level in half 2 less half 1", "hours measured in half 1", "hours measured in half 2"),
    "hours since measured",
)


def trends(grid: np.ndarray, schema: Schema) -> np.ndarray:
    """Return float32 (stay, variable, trend), NaN where nothing had been measured yet."""
    table = np.empty((len(grid), len(schema.variables), len(TRENDS)), np.float32)
    for start in range(0, len(grid), STAYS_AT_A_TIME):
        own = slice(start, start + STAYS_AT_A_TIME)
        values, measured = clinical_values(grid[own].transpose(1, 0, 2), schema)
        with np.errstate(invalid="ignore", divide="ignore"):
            table[own] = _trends(values.copy(), measured.copy())
    return table


def _trends(values: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Take (hour, stay, variable)."""
    hours, known = len(values), np.logical_or.accumulate(measured)
    level = np.where(known, values, np.nan)
    first = np.take_along_axis(level, measured.argmax(axis=0)[None], axis=0)[0]
    # Sums run from the first value, so that a constant series has exactly no change or spread.
    change = np.where(known, values - first, 0)

    def mean(of: np.ndarray, where: np.ndarray) -> np.ndarray:
        return np.asarray((of * where).sum(axis=0) / where.sum(axis=0, dtype=np.float32))

    def between(start: int, stop: int) -> np.ndarray:
        own = slice(start, max(stop, start + 1))
        return mean(change[own], known[own])

    cuts, shift = [n * hours // 4 for n in range(5)], mean(change, measured)
    columns = [
        *(level[-1], first, first + shift, np.fmin.reduce(level), np.fmax.reduce(level)),
        *(np.sqrt(mean(np.square(change - shift), measured)), level[-1] - first),
        *(first + between(cuts[n], cuts[n + 1]) for n in range(4)),
        *(np.fmin.reduce(level[cuts[3] :]), np.fmax.reduce(level[cuts[3] :])),
        first + between(hours - max(1, hours // 12), hours),
        between(cuts[2], hours) - between(0, cuts[2]),
        *(measured[: cuts[2]].sum(axis=0), measured[cuts[2] :].sum(axis=0)),
        np.where(known[-1], measured[::-1].argmax(axis=0), np.nan),
    ]
    return np.stack(columns, axis=-1)
