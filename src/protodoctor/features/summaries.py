"""Six statistics over seven parts of each variable's raw measurements."""

import numpy as np

from protodoctor.core.schema import TOLERANCE, Schema
from protodoctor.features.events import Series, scores

# Shares of the span from a variable's first measurement to its last, not of the window.
PERIODS = {
    "+100%": (0.0, 1.0),
    "+10%": (0.0, 0.1),
    "+25%": (0.0, 0.25),
    "+50%": (0.0, 0.5),
    "-10%": (0.9, 1.0),
    "-25%": (0.75, 1.0),
    "-50%": (0.5, 1.0),
}
STATISTICS = ("min", "max", "mean", "std", "skew", "len")


def summary_names(schema: Schema) -> list[str]:
    """Return names such as GCST-10%mean, in the order of the columns."""
    return [f"{v.code}{p}{s}" for v in schema.variables for p in PERIODS for s in STATISTICS]


def summarise(series: Series, schema: Schema) -> np.ndarray:
    """Return float32 (stay, variable x period x statistic), NaN for an unmeasured variable."""
    shape = (series.stays, len(schema.variables), len(PERIODS), len(STATISTICS))
    table = np.full(shape, np.nan, np.float32)
    all_values = scores(series, schema)
    for position in np.unique(series.variable):
        own = np.flatnonzero(series.variable == position)
        row, hours, value = series.row[own], series.hours[own], all_values[own]
        starts, sizes = _runs(row)
        first = np.repeat(hours[starts], sizes)
        span = np.repeat(hours[starts + sizes - 1], sizes) - first
        for period, (low, high) in enumerate(PERIODS.values()):
            within = hours > first + low * span - TOLERANCE
            within &= hours < first + high * span + TOLERANCE
            table[row[starts], position, period] = _statistics(row[within], value[within])
    return table.reshape(series.stays, -1)


def _runs(row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = np.flatnonzero(np.r_[True, row[1:] != row[:-1]])
    return starts, np.diff(starts, append=len(row))


def _statistics(row: np.ndarray, value: np.ndarray) -> np.ndarray:
    starts, sizes = _runs(row)
    low, high = np.minimum.reduceat(value, starts), np.maximum.reduceat(value, starts)
    # Equal values have no spread and no skew, whatever their sum's rounding.
    mean = np.where(low == high, low, np.add.reduceat(value, starts) / sizes)
    centred = value - np.repeat(mean, sizes)
    second = np.add.reduceat(centred * centred, starts) / sizes
    third = np.add.reduceat(centred * centred * centred, starts) / sizes
    skew = np.divide(third, second**1.5, out=np.zeros_like(third), where=second > 0)
    return np.stack([low, high, mean, np.sqrt(second), skew, sizes], axis=1)
