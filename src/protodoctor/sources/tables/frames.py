"""A hospital's tables as data frames, for the Python API."""

from typing import Any

import polars as pl

from protodoctor.core.concepts import plain_name
from protodoctor.core.errors import InputError
from protodoctor.sources.catalog import Source, load_source
from protodoctor.sources.contract import Records
from protodoctor.sources.tables.description import Dataset, validated
from protodoctor.sources.tables.pieces import Table
from protodoctor.sources.tables.records import described_source, read_records

ROWS_AT_A_TIME = 500_000


def records_from_frames(
    stays: pl.DataFrame,
    events: list[pl.DataFrame],
    description: dict[str, Any],
    hours: int | None = None,
) -> tuple[Records, Source]:
    """Read frames as `source=tables` reads files, by a dataset.yaml that needs no `file`."""
    dataset = validated(Dataset, description, "The description")
    if len(events) != len(dataset.events):
        raise InputError(
            f"There are {len(events)} frames of events, but the description has "
            f"{len(dataset.events)} entries under events. Give one entry a frame, in their order."
        )
    tables = [
        _table(f"events frame {number}", frame, described.columns)
        for number, (frame, described) in enumerate(zip(events, dataset.events, strict=True), 1)
    ]
    records = read_records(
        dataset, _table("stays frame", stays, dataset.stay_columns), tables, hours
    )
    return records, described_source(load_source("tables"), dataset)


def _table(name: str, frame: pl.DataFrame, columns: list[str]) -> Table:
    asked = {plain_name(column): column for column in columns if column not in frame}
    frame = frame.rename(lambda column: asked.get(plain_name(column), column))
    if lacking := [column for column in columns if column not in frame]:
        raise InputError(f"The {name} has no column {', '.join(lacking)}. Add or rename it.")
    return Table(name, lambda: [frame.clear(), *frame.iter_slices(ROWS_AT_A_TIME)])
