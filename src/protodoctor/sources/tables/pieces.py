"""A table that is read a piece at a time, so that its size does not matter."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

Piece = TypeVar("Piece")


@dataclass(frozen=True)
class Table:
    """A file or a frame. `pieces` may be called twice, and yields at least one frame."""

    name: str
    pieces: Callable[[], Iterable[pl.DataFrame]]


def joined(pieces: Iterable[pl.DataFrame], cells: int) -> Iterator[pl.DataFrame]:
    """Join small pieces until each has so many cells."""
    held, count = [], 0
    for piece in pieces:
        if piece.height:
            held.append(piece)
            count += piece.height * piece.width
        if count >= cells:
            yield pl.concat(held, how="diagonal_relaxed")
            held, count = [], 0
    if held:
        yield pl.concat(held, how="diagonal_relaxed")


def encoded(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return a column's distinct texts, and where each cell stands among them.

    Millions of cells hold a few thousand texts, so it pays to read each text once.

    >>> [part.to_list() for part in encoded(pl.Series(["b", None, "a", "b"]))]
    [['b', 'a'], [0, None, 1, 0]]
    """
    categories = pl.Categories.random()
    coded = cells.cast(pl.String).cast(pl.Categorical(categories))
    return categories.to_series().cast(pl.String).alias(cells.name), coded.to_physical()


def read_ahead(pieces: Iterator[Piece]) -> Iterator[Piece]:
    """Fetch each piece on a second core, while the caller works on the one before."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, pieces, None)
        while True:
            piece = coming.result()
            if piece is None:
                return
            coming = thread.submit(next, pieces, None)
            yield piece
