"""Events as files hold them and as arrays, and the static values that they imply."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from protodoctor.core.schema import Schema
from protodoctor.sources.cleaning import EVENT_COLUMNS

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


@dataclass(frozen=True)
class Series:
    """The repeated measurements of some stays, in order of stay and time."""

    stays: int
    row: np.ndarray  # the stay's position among the ids
    hours: np.ndarray
    variable: np.ndarray  # the variable's position in the schema
    value: np.ndarray


def to_series(events: pl.DataFrame, stay_ids: pl.Series, schema: Schema) -> Series:
    """Take sorted events of the sorted `stay_ids` apart, leaving the static rows out."""
    events = events.with_columns(pl.col("variable").to_physical().cast(pl.Int32))
    events = events.filter(pl.col("variable") < len(schema.variables))
    row = stay_rows(events["stay_id"], stay_ids)
    return Series(len(stay_ids), row, *(events[c].to_numpy() for c in EVENT_COLUMNS[1:]))


def stay_rows(ids: pl.Series, stay_ids: pl.Series) -> np.ndarray:
    """Return where each of some sorted ids stands among the sorted `stay_ids`."""
    runs = ids.rle().struct.unnest()  # one look-up a stay, whatever the ids' type
    positions = stay_ids.search_sorted(runs["value"]).cast(pl.Int64)
    return np.repeat(positions.to_numpy(), runs["len"].to_numpy())


def scores(series: Series, schema: Schema) -> np.ndarray:
    """Return the series' values with each level replaced by its score."""
    value = series.value.copy()
    for position, variable in enumerate(schema.variables):
        if variable.levels:
            own = series.variable == position
            value[own] = np.array(list(variable.levels.values()))[value[own].astype(int)]
    return value


def static_values(events: pl.DataFrame, stay_ids: pl.Series, schema: Schema) -> pl.DataFrame:
    """Return a column per static value, null where it is unknown and 0 for such a category.

    The events and `stay_ids` are sorted.
    """
    limits = {variable.name: variable.limits for variable in schema.variables}
    wanted = [static.first_of or static.name for static in schema.statics]
    is_known = pl.col("stay_id").is_in(stay_ids.implode())
    events = events.filter(pl.col("variable").is_in(wanted)).filter(is_known)
    rows, values = stay_rows(events["stay_id"], stay_ids), events["value"].to_numpy()
    positions, columns = events["variable"].to_physical().to_numpy(), [stay_ids.alias("stay_id")]
    for static, name in zip(schema.statics, wanted, strict=True):
        own = positions == schema.names.index(name)
        if static.first_of:
            own &= (limits[name][0] <= values) & (values <= limits[name][1])
        stays, first = np.unique(rows[own], return_index=True)
        column = np.full(len(stay_ids), 0 if static.categories else np.nan)
        column[stays] = values[own][first].clip(max=static.cap or np.inf)
        kind = pl.Int8 if static.categories else pl.Float64
        columns.append(pl.Series(static.name, column, kind, nan_to_null=True))
    return pl.DataFrame(columns)


def to_file_form(events: Frame, schema: Schema) -> Frame:
    """Spell levels out. A schema that has any makes the whole value column text."""
    value = pl.col("value")
    if spelled := [variable for variable in schema.variables if variable.levels]:
        value = pl.coalesce(
            *(
                pl.when(pl.col("variable") == variable.name).then(
                    value.replace_strict(
                        {float(k): level for k, level in enumerate(variable.levels)}, default=None
                    )
                )
                for variable in spelled
            ),
            value.cast(pl.String),
        )
    return events.select("stay_id", "hours", pl.col("variable").cast(pl.String), value=value)


def from_file_form(events: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Undo `to_file_form` for a run's own events.parquet."""
    events = events.cast({"variable": pl.Enum(schema.names)})
    levels = [
        pl.when(pl.col("variable") == variable.name).then(
            pl.col("value").replace_strict(
                {level: float(k) for k, level in enumerate(variable.levels)}, default=None
            )
        )
        for variable in schema.variables
        if variable.levels
    ]
    return events.with_columns(
        value=pl.coalesce(*levels, pl.col("value").cast(pl.Float64, strict=False))
    )
