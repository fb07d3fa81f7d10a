"""Gather a user's events into whole stays in bounded memory, whatever the order of the rows.

Stays are numbered as they first appear, and handled in blocks of neighbouring numbers. In most
files a stay's rows lie together, so a block is whole as soon as the next one begins. In any other,
one pass holds as many blocks as fit and the rest wait for another, so nothing is spilled to disk.
"""

from collections import Counter
from collections.abc import Generator, Iterator
from itertools import chain

import numpy as np
import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.schema import Schema
from protodoctor.prediction.events_file import EventFile, interpret
from protodoctor.sources.ids import id_text, opaque_ids

HELD_ROWS = 32_000_000  # of 21 bytes each
STAYS_A_BLOCK = 2048


class ScatteredError(Exception):
    """A stay that was taken to be whole has more rows further down the file."""


class WholeStays:
    """Iterate for the events of each block, in which `stay_id` is the stay's number."""

    def __init__(self, file: EventFile, schema: Schema, window: int | None, grouped: bool) -> None:
        """`grouped` says to assume that each stay's rows lie together, until they do not."""
        self.file, self.schema, self.window, self.grouped = file, schema, window, grouped
        self.numbers: dict[str, int] = {}
        self.left_out: Counter[str] = Counter()

    @property
    def ids(self) -> pl.Series:
        """The id of each number so far."""
        return opaque_ids(pl.Series("stay_id", list(self.numbers), pl.String))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        first = yield from self._read_from(0)
        if not self.numbers:
            raise InputError(
                f"{self.file.name} holds no stay. Add rows of stay_id,hours,variable,value."
            )
        known = len(self.numbers)
        while first is not None:
            first = yield from self._read_from(first)
        if len(self.numbers) != known:
            raise InputError(f"{self.file.name} changed while it was being read. Run it again.")

    def _read_from(self, first: int) -> Generator[pl.DataFrame, None, int | None]:
        """Yield the blocks from `first` on that fit, and return the first that does not."""
        blocks: dict[int, list[pl.DataFrame]] = {}
        given, waiting = set(), None
        for block, part in self._parts():
            if block in given:
                raise ScatteredError
            if block >= first and (waiting is None or block < waiting):
                blocks.setdefault(block, []).append(part)
            if self.grouped and min(blocks, default=block) < block:
                given.add(min(blocks))
                yield pl.concat(blocks.pop(min(blocks)), rechunk=True)
            while len(blocks) > 1 and sum(map(len, chain(*blocks.values()))) > HELD_ROWS:
                waiting = max(blocks)
                del blocks[waiting]
        while blocks:
            yield pl.concat(blocks.pop(min(blocks)), rechunk=True)
        return waiting

    def _parts(self) -> Iterator[tuple[int, pl.DataFrame]]:
        """Read the file once, and yield each chunk's events of each block."""
        self.left_out.clear()
        latest = 0
        for chunk in self.file.chunks():
            rows = chunk.with_columns(self._numbered(chunk["stay_id"]))
            numbers = np.r_[latest, rows["stay_id"].drop_nulls().to_numpy()]
            self.grouped &= bool((np.diff(numbers) >= 0).all())
            latest = numbers[-1]
            events = interpret(rows, self.schema, self.window, self.file.name, self.left_out)
            events = events.with_columns(block=pl.col("stay_id") // STAYS_A_BLOCK)
            parts = events.partition_by("block", as_dict=True, include_key=False)
            for key in sorted(parts):
                yield key[0], parts[key]

    def _numbered(self, ids: pl.Series) -> pl.Series:
        """Look up one id for each run of rows, which in most files is one a stay."""
        runs = ids.cast(pl.String) if ids.dtype in (pl.Categorical, pl.Enum) else ids
        lengths, written = runs.rle().struct.unnest().iter_columns()
        texts = id_text(written.alias("stay_id"))
        spellings = texts.drop_nulls().unique(maintain_order=True).to_list()
        numbers = {text: self.numbers.setdefault(text, len(self.numbers)) for text in spellings}
        by_run = texts.replace_strict(numbers, default=None, return_dtype=pl.Int32)
        return by_run.gather(np.repeat(np.arange(len(by_run)), lengths.to_numpy()))
