"""Read a raw table that is small enough for somebody to have opened and saved it by hand."""

from pathlib import Path

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.sources.catalog import Kind, Table
from protodoctor.sources.files.cells import as_numbers, as_times, is_blank
from protodoctor.sources.files.locate import parts
from protodoctor.sources.files.loose import read_loose
from protodoctor.sources.files.strict import match_columns


def read_table(path: Path, table: Table) -> pl.DataFrame:
    """Return the table's columns with their types. An absent extra column is all null."""
    kinds, pieces = table.columns | table.extras, []
    for part in parts(path):
        frame = read_loose(part, [name for name in table.columns if name not in table.aliases])
        spellings = match_columns(frame.columns, table, part)
        frame = frame.select(**{name: frame[spelling] for name, spelling in spellings.items()})
        frame = frame.with_columns(pl.lit(None).alias(name) for name in kinds if name not in frame)
        pieces.append(pl.DataFrame([_typed(frame[n], kind, part) for n, kind in kinds.items()]))
    return pl.concat(pieces)


def _typed(column: pl.Series, kind: Kind, path: Path) -> pl.Series:
    if kind == "time":
        return as_times(column, path)
    if kind == "text":
        return column.cast(pl.String).set(is_blank(column), None)
    numbers = as_numbers(column, path)
    unread = numbers.is_null() & ~is_blank(column)
    if kind == "id":
        unread |= (numbers != numbers.floor()).fill_null(False)
    if unread.any():
        raise InputError(
            f"{path} has {unread.sum():,} values in column {column.name} that are not "
            f"{'whole numbers' if kind == 'id' else 'numbers'}; the first is in row "
            f"{unread.arg_true()[0] + 1} below the header. Mend or remove them."
        )
    return numbers.cast(pl.Int64) if kind == "id" else numbers
