"""Take a table that is already in memory, from Polars or pandas."""

import sys
from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from protodoctor.core.concepts import plain_name
from protodoctor.core.errors import InputError


def as_polars(frame: object, what: str) -> pl.DataFrame:
    """Return a Polars frame. The named levels of a pandas index become columns."""
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if isinstance(frame, pl.DataFrame):
        return frame
    pandas = sys.modules.get("pandas")  # whoever has such a frame has imported it
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        raise InputError(
            f"The {what} are of the type {type(frame).__name__}. Give the path of a file, or a "
            "Polars or pandas data frame."
        )
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    table = frame.reset_index(levels) if levels else frame
    if table.columns.has_duplicates:
        raise InputError(f"Two columns of the {what} have the same name. Rename one of them.")
    columns = []
    for name, column in table.items():
        try:
            values = pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # numbers and words in one column
            values = pa.array(column.astype("string"), from_pandas=True)
        columns.append(pl.Series(str(name), values))
    return pl.DataFrame(columns)


def named_columns(frame: pl.DataFrame, columns: Sequence[str], name: str) -> pl.DataFrame:
    """Give the columns that are `columns` in another letter case or spacing these very names."""
    own = {plain_name(column): column for column in frame.columns}
    if lacking := [column for column in columns if plain_name(column) not in own]:
        raise InputError(f"{name} has no column {', '.join(lacking)}. Add it.")
    return frame.rename({own[plain_name(c)]: c for c in columns if c not in frame})
