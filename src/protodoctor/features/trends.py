"""Levels, changes and recency of each variable, at the end of a window or at any hour."""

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
# A model that speaks every hour also reads what has just happened.
RECENT_TRENDS = (
    *("hours measured in the last 6", "share of hours measured"),
    *("level in the last 6 hours", "lowest in the last 6 hours", "highest in the last 6 hours"),
    "change in 12 hours",
)
HOURLY_TRENDS = TRENDS + RECENT_TRENDS
# For an event that is hours away. Older levels add little there, and let a model recognise the
# few training stays that had the event.
PRESENT_TRENDS = ("last", "hours since measured", *RECENT_TRENDS)
MEMORY_HOURS = 48  # the longest window of an hourly prediction


def trends(grid: np.ndarray, schema: Schema) -> np.ndarray:
    """Return float32 (stay, variable, trend) at the window's last hour.

    A variable that had not been measured yet has NaN for all but its counts.
    """
    from protodoctor.features.trend_kernel import fill  # only trends wait for numba

    hours, variables = grid.shape[1], len(schema.variables)
    table = np.empty((len(grid), variables, len(TRENDS)), np.float32)
    for start in range(0, len(grid), STAYS_AT_A_TIME):
        own = slice(start, start + STAYS_AT_A_TIME)
        values, measured = clinical_values(grid[own], schema)
        charted = np.where(measured, values, np.nan).reshape(-1, variables)
        starts = np.arange(0, len(charted), hours)
        fill(charted, starts, np.full_like(starts, hours), hours, *_lapses(schema), table[own])
    return table


def hourly_trends(
    charted: np.ndarray, starts: np.ndarray, hours: np.ndarray, schema: Schema
) -> np.ndarray:
    """Return float32 (sample, variable, hourly trend), each from its stay's first `hours` alone.

    `charted` is float32 (hour, variable) with NaN for no measurement, one stay after another, and
    `starts` is the row at which each sample's stay begins. The window is the stay so far, or its
    last MEMORY_HOURS with the level that was carried into them.
    """
    from protodoctor.features.trend_kernel import fill

    table = np.empty((len(starts), charted.shape[1], len(HOURLY_TRENDS)), np.float32)
    if len(table):
        starts, hours = starts.astype(np.int64), hours.astype(np.int64)
        fill(charted, starts, hours, MEMORY_HOURS, *_lapses(schema), table)
    return table


def _lapses(schema: Schema) -> tuple[np.ndarray, np.ndarray]:
    """Return how long each variable's value holds, and its level after that."""
    lasts = [np.inf if variable.lasts is None else variable.lasts for variable in schema.variables]
    return np.array(lasts, float), np.array([v.normal for v in schema.variables], float)
