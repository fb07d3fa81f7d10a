"""Gather a user's events into whole stays in bounded memory, whatever the order of the rows.

Stays are numbered as they first appear, and handled in blocks of neighbouring numbers. One pass
over the file holds as many blocks as fit. The others wait for another pass, so nothing is
spilled to disk.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.schema import Schema
from protodoctor.prediction.events_file import EventFile, interpret
from protodoctor.sources.ids import id_text, opaque_ids

HELD_ROWS = 48_000_000  # of 21 bytes each
STAYS_A_BLOCK = 2048


class WholeStays:
    """Iterate for the events of each block, in which `stay_id` is the stay's number."""

    def __init__(self, file: EventFile, schema: Schema, window: int | None) -> None:
        self.file, self.schema, self.window = file, schema, window
        self.numbers: dict[str, int] = {}
        self.left_out: Counter[str] = Counter()

    @property
    def ids(self) -> pl.Series:
        """The id of each number. All are known once the first block has been yielded."""
        return opaque_ids(pl.Series("stay_id", list(self.numbers), pl.String))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        first: int | None = 0
        while first is not None:
            blocks, first = self._read_blocks(first)
            while blocks:
                yield pl.concat(blocks.pop(min(blocks)), rechunk=True)

    def _read_blocks(self, first: int) -> tuple[dict[int, list[pl.DataFrame]], int | None]:
        """Return the blocks from `first` on that fit, and the first that does not."""
        blocks: dict[int, list[pl.DataFrame]] = {}
        held, waiting, known = 0, None, len(self.numbers)
        self.left_out.clear()
        for chunk in self.file.chunks():
            rows = chunk.with_columns(self._numbered(chunk["stay_id"]))
            events = interpret(rows, self.schema, self.window, self.file.name, self.left_out)
            events = events.with_columns(block=pl.col("stay_id") // STAYS_A_BLOCK)
            parts = events.partition_by("block", as_dict=True, include_key=False)
            for (block,), part in parts.items():
                if block >= first and (waiting is None or block < waiting):
                    blocks.setdefault(block, []).append(part)
                    held += part.height
            while held > HELD_ROWS and len(blocks) > 1:
                waiting = max(blocks)
                held -= sum(map(len, blocks.pop(waiting)))
        if not self.numbers:
            raise InputError(
                f"{self.file.name} holds no stay. Add rows of stay_id,hours,variable,value."
            )
        if first and len(self.numbers) != known:
            raise InputError(f"{self.file.name} changed while it was being read. Run it again.")
        return blocks, waiting

    def _numbered(self, ids: pl.Series) -> pl.Series:
        """Look up one id for each run of rows, which in most files is one a stay."""
        runs = ids.cast(pl.String) if ids.dtype in (pl.Categorical, pl.Enum) else ids
        lengths, written = runs.rle().struct.unnest().iter_columns()
        texts = id_text(written.alias("stay_id"))
        spellings = texts.drop_nulls().unique(maintain_order=True)
        numbers = {text: self.numbers.setdefault(text, len(self.numbers)) for text in spellings}
        by_run = texts.replace_strict(numbers, default=None, return_dtype=pl.Int32)
        return by_run.gather(np.repeat(np.arange(len(by_run)), lengths.to_numpy()))
