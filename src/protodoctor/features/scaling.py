"""Standardise with statistics of the training stays alone, and encode the static values."""

from typing import Self

import numpy as np
import polars as pl

from protodoctor.core.schema import Record, Schema


class Scaler(Record):
    """Centres and scales the last axis. A missing value becomes the training mean."""

    mean: list[float]
    sd: list[float]

    @classmethod
    def fit(cls, training: np.ndarray, numeric: np.ndarray | None = None) -> Self:
        """Learn from `training`, and leave the columns that are not `numeric` as they are."""
        mean, sd = np.zeros(training.shape[-1]), np.ones(training.shape[-1])
        for column in range(len(mean)) if numeric is None else np.flatnonzero(numeric):
            values = training[..., column].astype(np.float64)
            if (values := values[~np.isnan(values)]).size:
                mean[column] = values.mean()
                sd[column] = values.std() if values.max() > values.min() else 1
        return cls(mean=mean.tolist(), sd=sd.tolist())

    def apply(self, values: np.ndarray) -> np.ndarray:
        scaled = np.subtract(values, np.array(self.mean, np.float32), dtype=np.float32)
        scaled /= np.array(self.sd, np.float32)
        scaled[np.isnan(scaled)] = 0
        return np.asarray(scaled)


def encode_statics(statics: pl.DataFrame, schema: Schema) -> np.ndarray:
    """Return float32 (stay, column): categories one-hot, and NaN for an unknown number."""
    columns = []
    for static in schema.statics:
        value = statics[static.name].cast(pl.Float32).to_numpy()[:, None]
        columns.append(value == list(static.categories.values()) if static.categories else value)
    return np.concatenate(columns, axis=1, dtype=np.float32)


def numeric_statics(schema: Schema) -> np.ndarray:
    """Return which columns of `encode_statics` are numbers and not indicators."""
    return np.array([not s.categories for s in schema.statics for _ in s.categories or [0]])


def numeric_columns(schema: Schema) -> np.ndarray:
    """Return which columns of the hourly grid are numbers and not indicators."""
    return np.isin(schema.columns, [variable.name for variable in schema.variables])


def fit_scaling(grid: np.ndarray, statics: np.ndarray, schema: Schema) -> dict[str, Scaler]:
    """Return the scales of the training stays' grid and encoded static values."""
    return {
        "grid": Scaler.fit(grid, numeric_columns(schema)),
        "statics": Scaler.fit(statics, numeric_statics(schema)),
    }
