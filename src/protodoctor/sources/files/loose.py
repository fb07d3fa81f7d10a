"""Read a table as people and spreadsheets save it: CSV, gzipped CSV, Parquet or xlsx.

charset-normalizer names a CSV's encoding and DuckDB its separator. Arrow then splits the text,
because it refuses a ragged row where DuckDB would skip every line above it. Cells stay text, so
no id changes; `cells` turns a column into numbers or times.
"""

import csv
import glob
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import charset_normalizer
import duckdb
import fastexcel
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from protodoctor.core.concepts import plain_name
from protodoctor.core.errors import InputError
from protodoctor.sources.files.locate import parts
from protodoctor.sources.files.strict import (
    GAPS,
    LONGEST_LINE,
    PARQUET_BATCH,
    is_parquet,
    naming_damage,
    open_bytes,
    skip_if_blank,
)

TOP_ROWS = 50  # the header must be among them
# The encodings that Excel and Windows write, under Python's names and DuckDB's.
ENCODINGS = {"ascii": "utf-8", "utf_8": "utf-8", "utf_16": "utf-16", "cp1252": "utf-8"}
SNIFF = """
    SELECT Delimiter FROM sniff_csv(
        $path, encoding = $encoding, compression = $compression, skip = $titles,
        sample_size = 2048,
        quote = '"', escape = '"', comment = '', header = false, all_varchar = true,
        ignore_errors = true, strict_mode = false
    )
"""
Row = Sequence[str | None]


def read_loose(path: Path, columns: Sequence[str] = (), only: bool = False) -> pl.DataFrame:
    """Return a whole table: see `stream_loose`."""
    return pl.concat(stream_loose(path, columns, only), how="diagonal_relaxed", rechunk=True)


def stream_loose(
    path: Path, columns: Sequence[str] = (), only: bool = False
) -> Iterator[pl.DataFrame]:
    """Yield a table in one or more pieces, without its title rows and empty rows.

    `columns` must be there, in any letter case and with or without spaces, and get the names
    given here. The others keep their own names, or are left out with `only`. Text has no spaces
    around it, and an empty cell is null. Only Parquet gives columns that are not text.
    """
    return map(tidy, stream_untidy(path, columns, only))


def tidy(piece: pl.DataFrame) -> pl.DataFrame:
    """Take the spaces off text, make an empty cell null, and drop the empty rows."""
    text = pl.col(pl.String).str.strip_chars()
    piece = piece.with_columns(pl.when(text != "").then(text))
    return piece.filter(pl.any_horizontal(pl.all().is_not_null()))


def stream_untidy(path: Path, columns: Sequence[str], only: bool) -> Iterator[pl.DataFrame]:
    """Yield what `stream_loose` does before `tidy`, which would double a big table's time."""
    if is_parquet(path):
        pieces = _parquet_pieces(path, columns, only)
    elif path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        pieces = _sheet_pieces(path, columns, only)
    else:
        pieces = _csv_pieces(path, columns, only)
    with naming_damage(path):
        yield from pieces


def _parquet_pieces(path: Path, columns: Sequence[str], only: bool) -> Iterator[pl.DataFrame]:
    for part in parts(path):
        file = pyarrow.parquet.ParquetFile(part)
        header = file.schema_arrow.names
        _header_position([header], columns, part)
        names = {header[k]: name for k, name in _column_names(header, columns, only, part).items()}
        yield pl.DataFrame(file.schema_arrow.empty_table().select(list(names))).rename(names)
        for batch in file.iter_batches(PARQUET_BATCH, columns=list(names)):
            yield pl.DataFrame(batch).select(list(names)).rename(names)


def _sheet_pieces(path: Path, columns: Sequence[str], only: bool) -> Iterator[pl.DataFrame]:
    """Yield the one sheet that has `columns`, or the longest if none are named."""
    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheets = [
            book.load_sheet(name, header_row=None, dtypes="string").to_polars()
            for name in book.sheet_names
        ]
    except fastexcel.FastExcelError:
        raise InputError(f"{path} is not a whole workbook. Save it again as xlsx.") from None
    fitting = [s for s in sheets if any(_has(row, columns) for row in s.head(TOP_ROWS).rows())]
    if columns and len(fitting) > 1:
        raise InputError(f"{path} has {len(fitting)} sheets with these columns. Keep one of them.")
    sheet = max(fitting or sheets, key=len)
    position = _header_position(sheet.head(TOP_ROWS).rows(), columns, path)
    names = _column_names(sheet.row(position), columns, only, path)
    yield sheet.slice(position + 1).select(pl.nth(k).alias(name) for k, name in names.items())


def _csv_pieces(path: Path, columns: Sequence[str], only: bool) -> Iterator[pl.DataFrame]:
    with open_bytes(path) as raw:
        start = raw.read(LONGEST_LINE)
        if len(start) == LONGEST_LINE:  # so that the sample ends with a whole character
            start += raw.readline(LONGEST_LINE)
            start += raw.read(len(start) % 2 if b"\0" in start else 0)
    if not start.strip():
        raise InputError(f"{path} is empty. Export the table again.")
    text = charset_normalizer.from_bytes(start, cp_isolation=list(ENCODINGS), threshold=1).best()
    if text is None or text.encoding not in ENCODINGS:
        raise InputError(f"{path} is not a text file. Save it as CSV UTF-8, Parquet or xlsx.")
    lines = [plain_name(line) for line in islice(io.StringIO(str(text), newline=""), TOP_ROWS)]
    naming = (k for k, line in enumerate(lines) if all(plain_name(c) in line for c in columns))
    separator = _separator(path, ENCODINGS[text.encoding], titles=next(naming, 0))
    reader = csv.reader(io.StringIO(str(text), newline=""), delimiter=separator)
    top = [(row, reader.line_num) for row in islice(reader, TOP_ROWS + 1)]
    position = _header_position([row for row, _ in top[:TOP_ROWS]], columns, path)
    header, lines_above_rows = top[position]
    names = {str(k): name for k, name in _column_names(header, columns, only, path).items()}
    yield pl.DataFrame(schema=dict.fromkeys(names.values(), pl.String))
    if position == len(top) - 1:  # there is nothing but the header
        return
    options = pyarrow.csv.ReadOptions(
        block_size=LONGEST_LINE,
        skip_rows=lines_above_rows,
        column_names=[str(k) for k in range(len(header))],
        encoding="utf8" if text.encoding in ("ascii", "utf_8") else text.encoding,
    )
    with open_bytes(path) as raw:
        for batch in pyarrow.csv.open_csv(
            raw,
            options,
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_if_blank
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=list(names),
                column_types=dict.fromkeys(names, pa.string()),
                null_values=GAPS,
                strings_can_be_null=True,
            ),
        ):
            yield pl.DataFrame(batch).rename(names)


def _separator(path: Path, encoding: str, titles: int) -> str:
    arguments = {
        "path": glob.escape(str(path.resolve())),
        "encoding": encoding,
        "titles": titles,
        "compression": "gzip" if path.suffix.lower() == ".gz" else "none",
    }
    try:
        with duckdb.connect(config={"threads": 1}) as database:
            return str(database.sql(SNIFF, params=arguments).fetchall()[0][0])
    except duckdb.Error:  # its message quotes rows
        raise InputError(
            f"{path} cannot be split into columns. Save it as CSV UTF-8, Parquet or xlsx."
        ) from None


def _has(row: Row, columns: Sequence[str]) -> bool:
    return {plain_name(name) for name in columns} <= {plain_name(cell or "") for cell in row}


def _header_position(rows: Sequence[Row], columns: Sequence[str], path: Path) -> int:
    """Return the first row that names all `columns`. Without any, the first that is mostly full."""
    filled = [sum(bool(cell and cell.strip()) for cell in row) for row in rows]
    for position, row in enumerate(rows):
        if _has(row, columns) and (columns or 2 * filled[position] > max(filled)):
            return position
    if not columns:
        raise InputError(f"{path} is empty. Export the table again.")
    lacking = [[name for name in columns if not _has(row, [name])] for row in rows]
    fewest = min(lacking or [list(columns)], key=len)
    raise InputError(
        f"{path} has no column {', '.join(fewest)}. Its header "
        f"must name at least these columns: {', '.join(columns)}."
    )


def _column_names(header: Row, columns: Sequence[str], only: bool, path: Path) -> dict[int, str]:
    """Return, by position, the names of the columns to read."""
    own = [(cell or "").strip() for cell in header]
    asked = {plain_name(name): name for name in columns if name not in own}
    names = {
        position: asked.get(plain_name(name), name or f"column {position + 1}")
        for position, name in enumerate(own)
    }
    names = {position: name for position, name in names.items() if name in columns or not only}
    listed = list(names.values())
    if twice := [name for name in listed if listed.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]}. Remove or rename one of them.")
    return names
