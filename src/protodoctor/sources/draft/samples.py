"""The first rows of each table in a folder, and what kind of thing each column holds."""

import glob
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.sources.files.cells import as_numbers, is_blank, read_times
from protodoctor.sources.files.loose import stream_loose
from protodoctor.sources.ids import id_text
from protodoctor.sources.tables.offsets import SPREADSHEET_DAYS, TIME_UNITS

ENDINGS = (".csv", ".tsv", ".psv", ".txt", ".gz", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods")
MOST_CELLS = 10_000_000  # that are read of one table
TIME_STEPS = {"minutes": 1 / 60, "hours": 1.0, "days": 24.0, "seconds": 1 / 3600}  # in hours
_DATE = re.compile(r"[0-9]+[-./ ]\w+[-./ ][0-9]{2}")


@dataclass(frozen=True)
class Sample:
    file: str  # a name, or a pattern for several files that have one header
    rows: pl.DataFrame
    is_whole: bool

    def named(self, pattern: str, unless: str = "$^") -> list[str]:
        """Return the columns whose names match. Those that mention the ICU come first."""
        names = [
            column
            for column in self.rows.columns
            if re.search(pattern, words_of(column)) and not re.search(unless, words_of(column))
        ]
        return sorted(names, key=lambda column: not re.search("icu|unit", words_of(column)))

    def filled(self, column: str) -> pl.Series:
        cells = self.rows[column]
        return cells.filter(~is_blank(cells))

    def ids(self, column: str) -> pl.Series:
        try:
            return id_text(self.rows[column])
        except (InputError, pl.exceptions.PolarsError):
            return pl.repeat(None, self.rows.height, dtype=pl.String, eager=True)

    def numbers(self, column: str) -> pl.Series:
        """Return a column's numbers, or none unless most of its cells are numbers."""
        cells = self.filled(column).head(10_000)
        try:
            numbers = as_numbers(cells, self.file).drop_nulls()
        except (InputError, pl.exceptions.PolarsError):
            numbers = pl.Series(dtype=pl.Float64)
        return numbers if 2 * len(numbers) > len(cells) else numbers.clear()

    def holds_dates(self, column: str) -> bool:
        cells = self.filled(column).head(50)
        if cells.dtype != pl.String and not cells.dtype.is_float():
            return cells.dtype in (pl.Datetime, pl.Date)
        days = self.numbers(column)
        if len(days):
            return days.is_between(*SPREADSHEET_DAYS).all() and (days % 1 > 0).any()
        readable = (read_times(cells.cast(pl.String), order).count() for order in (True, False))
        return 2 * max(readable) > len(cells)

    def time_unit(self, column: str, usual_hours: float) -> tuple[str, str]:
        """Guess the unit of a column of offsets, and say from what."""
        for unit in TIME_STEPS:
            spellings = {word for word in TIME_UNITS if TIME_UNITS[word] == TIME_UNITS[unit]}
            if spellings & set(words_of(column).split()):
                return unit, "the unit, from the column's name"
        median = self.numbers(column).abs().to_frame().median().item() or 1
        hours = {unit: median * step / usual_hours for unit, step in TIME_STEPS.items()}
        unit = min(hours, key=lambda unit: max(hours[unit], 1 / hours[unit]))
        return unit, "the unit, from the size of the numbers"


def words_of(name: str) -> str:
    """Return a name as words in lower case.

    >>> words_of("ICU_InTime (h)")
    'icu in time h'
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.split(r"[\W_]+", spaced.lower())).strip()


def read_samples(folder: Path) -> tuple[list[Sample], int]:
    """Return the tables in a folder and its subfolders, and how many others cannot be read."""
    paths = [path for pattern in ("*", "*/*") for path in sorted(folder.glob(pattern))]
    by_pattern = defaultdict(list)
    for path in paths:
        name = path.relative_to(folder).as_posix()
        is_hidden = any(part[0] in "._~" for part in Path(name).parts)
        if path.suffix.lower() in ENDINGS and path.is_file() and not is_hidden:
            by_pattern[re.sub(r"[0-9]+", "*", glob.escape(name))].append(name)
    samples, unread = [], 0
    for pattern, names in by_pattern.items():
        found = [_sample(folder, name, MOST_CELLS // len(names)) for name in names[:20]]
        tables = [sample for sample in found if sample]
        if len(tables) > 1 and len({tuple(sample.rows.columns) for sample in tables}) == 1:
            rows = pl.concat([sample.rows for sample in tables], how="vertical_relaxed")
            is_whole = len(tables) == len(names) and all(sample.is_whole for sample in tables)
            samples.append(Sample(pattern, rows, is_whole))
        else:
            samples += tables
        unread += len(found) - len(tables)
    return samples, unread


def _sample(folder: Path, name: str, most_cells: int) -> Sample | None:
    pieces, cells = [], 0
    try:
        for piece in stream_loose(folder / name):
            pieces.append(piece.select(pl.exclude(pl.List, pl.Struct, pl.Binary)))
            cells += piece.height * piece.width
            if cells > most_cells:
                break
    except InputError:  # in a file without a header, its message could quote a row
        return None
    rows = pl.concat(pieces, how="diagonal_relaxed", rechunk=True)
    return Sample(name, rows, cells <= most_cells) if rows.height and _has_header(rows) else None


def _has_header(rows: pl.DataFrame) -> bool:
    """Otherwise the columns' names are a patient's row. Each of those has a date or a number."""
    numbers = [name for name in rows.columns if re.fullmatch(r"[-+0-9.,: ]+", name)]
    are_item_ids = all(re.fullmatch(r"[0-9]+", name) for name in numbers)
    names_time = any(re.search("time|offset|hour", name.lower()) for name in rows.columns)
    has_date = any(_DATE.match(name) for name in rows.columns)
    return not has_date and (not numbers or (are_item_ids and names_time))
