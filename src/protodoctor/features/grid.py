"""The hourly grid: each hour's latest value, carried forward, beside a mask of what was seen."""

import numpy as np

from protodoctor.core.schema import TOLERANCE, Schema
from protodoctor.features.events import Series

STAYS_AT_A_TIME = 256  # keeps the working arrays in the processor's cache


def hourly_grid(series: Series, schema: Schema, hours: int) -> np.ndarray:
    """Return float32 (stay, hour, column), imputed from the past alone and not standardised."""
    count = len(schema.variables)
    grid = np.zeros((series.stays, hours, len(schema.columns)), np.float32)
    # Truncation puts hour 0 and hour 1 both in the first bin, as the benchmark does.
    hour = (series.hours - TOLERANCE).astype(np.int64)
    fallbacks = [variable.fallback for variable in schema.variables]
    values = np.concatenate([fallbacks, series.value]).astype(np.float32)
    for start in range(0, series.stays, STAYS_AT_A_TIME):
        block = grid[start : start + STAYS_AT_A_TIME]
        first, last = np.searchsorted(series.row, [start, start + len(block)])
        own = slice(first, last)
        # Positions in `values` rise with time, so the greatest so far is the latest.
        latest = np.tile(np.arange(count), (len(block), hours, 1))
        cell = ((series.row[own] - start) * hours + hour[own]) * count + series.variable[own]
        np.maximum.at(latest.reshape(-1), cell, np.arange(first, last) + count)
        block[..., -count:] = latest >= count
        filled = values[np.maximum.accumulate(latest, axis=1)]
        _let_states_lapse(filled, block[..., -count:] > 0, schema)
        _spread(filled, schema, block)
    return grid


def _let_states_lapse(filled: np.ndarray, measured: np.ndarray, schema: Schema) -> None:
    """Stop carrying a state forward, such as ventilation, that has not been charted for long."""
    hour = np.arange(filled.shape[1])
    for position, variable in enumerate(schema.variables):
        if variable.lasts is not None:
            last_charted = np.maximum.accumulate(measured[..., position] * hour, axis=1)
            filled[..., position][hour - last_charted > variable.lasts] = variable.fallback


def _spread(filled: np.ndarray, schema: Schema, block: np.ndarray) -> None:
    """Write (stay, hour, variable) to the value columns, one-hot where a variable has levels."""
    column = 0
    for position, variable in enumerate(schema.variables):
        value, width = filled[..., position, None], len(variable.columns)
        one_hot = value == np.arange(width, dtype=np.float32) if variable.levels else value
        block[..., column : column + width] = one_hot
        column += width


def channel_columns(schema: Schema) -> list[list[int]]:
    """Return, per variable, the positions of its value columns and of its mask."""
    position = {name: index for index, name in enumerate(schema.columns)}
    return [[position[c] for c in (*v.columns, f"mask->{v.name}")] for v in schema.variables]


def clinical_values(grid: np.ndarray, schema: Schema) -> tuple[np.ndarray, np.ndarray]:
    """Return a grid's values, with levels as scores, and its mask: both (..., hour, variable)."""
    channels = channel_columns(schema)
    values = grid.take([columns[0] for columns in channels], axis=-1)
    for position, (variable, columns) in enumerate(zip(schema.variables, channels, strict=True)):
        if variable.levels:
            level_scores = np.array(list(variable.levels.values()), np.float32)
            values[..., position] = grid[..., columns[:-1]] @ level_scores
    return values, grid[..., -len(channels) :] > 0
