"""Take the sound rows of unwanted items out of a CSV's bytes, before the parser sees them.

Most rows of an event table are of items that nothing reads, and splitting them into fields is
most of the work. Only a row that is plainly sound is taken out. All others reach the parser,
which stays the one judge of what is damaged.
"""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

BLOCK = 1 << 20  # bytes that are unpacked at a time
PIECE = 1 << 16  # bytes that are sifted at a time, which stay in the processor's cache
COMMA, QUOTE, NEWLINE, ZERO, NINE = b',"\n09'


class Sieve(io.RawIOBase):
    """A CSV stream without the rows whose number in column `position` is not among `wanted`."""

    def __init__(self, raw: IO[bytes], columns: int, position: int, wanted: list[int]) -> None:
        self._removed = self._reported = 0
        is_wanted = np.zeros(max(wanted) + 2, np.bool_)  # the last stands for all greater numbers
        is_wanted[wanted] = True
        self._blocks = self._sifted(raw, (columns, position, is_wanted))
        self._left = memoryview(b"")

    def newly_removed(self) -> int:
        """Return the number of rows that were taken out since the last call."""
        before, self._reported = self._reported, self._removed
        return self._reported - before

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._left:
            block = next(self._blocks, None)
            if block is None:
                return 0
            self._left = block.data
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size

    def _sifted(self, raw: IO[bytes], sought: tuple[int, int, np.ndarray]) -> Iterator[np.ndarray]:
        in_quotes, starts_row = 0, True
        with ThreadPoolExecutor(1) as unpacker:  # it unpacks the next block while this is sifted
            coming = unpacker.submit(raw.read, BLOCK)
            while block := coming.result():
                coming = unpacker.submit(raw.read, BLOCK)
                text, pieces = np.frombuffer(block, np.uint8), []
                for start in range(0, len(text), PIECE):
                    piece = text[start : start + PIECE]
                    kept, removed, in_quotes = _sift(piece, starts_row, in_quotes, *sought)
                    starts_row = bool(piece[-1] == NEWLINE) and not in_quotes
                    self._removed += removed
                    pieces.append(kept)
                yield np.concatenate(pieces)


@numba.njit(nogil=True, cache=True)
def _sift(
    text: np.ndarray,
    starts_row: bool,
    in_quotes: int,
    columns: int,
    position: int,
    is_wanted: np.ndarray,
) -> tuple[np.ndarray, int, int]:
    """Return the bytes to keep, the number of rows removed, and whether a quote is left open."""
    kept, size, removed = np.empty_like(text), 0, 0
    start, commas, field = 0, 0, 0  # of the row that is being read
    marks = _marks(text)
    for word in range(len(marks)):
        bits = marks[word]
        while bits:
            at = 64 * word + numba.int64(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            byte = text[np.uint64(at)]
            # Arithmetic in place of branches keeps the processor's pipeline full.
            in_quotes ^= byte == QUOTE
            field = at + 1 if commas < position else field
            commas += (byte == COMMA) & (in_quotes ^ 1)
            if byte != NEWLINE or in_quotes:
                continue
            if starts_row and commas == columns - 1 and _is_unwanted(text[field:at], is_wanted):
                removed += 1
            else:
                size += _copy(text[start : at + 1], kept[size:])
            start, commas, field, starts_row = at + 1, 0, at + 1, True
    size += _copy(text[start:], kept[size:])
    return kept[:size], removed, in_quotes


@numba.njit(nogil=True, cache=True, inline="always")
def _marks(text: np.ndarray) -> np.ndarray:
    """Return a bit for each byte, 64 to a word, that is set for a comma, quote or line end."""
    flags = np.zeros(-(-len(text) // 64) * 64, np.uint8)
    for at in range(len(text)):
        flags[at] = (text[at] == COMMA) | (text[at] == QUOTE) | (text[at] == NEWLINE)
    eights = flags.view(np.uint64)
    packed = np.empty(len(eights), np.uint8)
    for at in range(len(eights)):  # the product gathers eight flags in its top byte
        packed[at] = (eights[at] * np.uint64(0x0102040810204080)) >> np.uint64(56)
    return packed.view(np.uint64)


@numba.njit(nogil=True, cache=True, inline="always")
def _is_unwanted(field: np.ndarray, is_wanted: np.ndarray) -> bool:
    """Whether the bytes begin with a plain number and a comma, and that number is not wanted."""
    number = 0
    for offset in range(len(field)):
        byte = field[offset]
        if byte < ZERO or byte > NINE:
            return offset > 0 and byte == COMMA and not is_wanted[number]
        number = min(10 * number + (byte - ZERO), len(is_wanted) - 1)
    return False


@numba.njit(nogil=True, cache=True, inline="always")
def _copy(source: np.ndarray, target: np.ndarray) -> int:
    for at in range(len(source)):
        target[at] = source[at]
    return len(source)
