"""Stream a CSV, gzipped CSV or Parquet table, and name the file when it is damaged.

Arrow splits the text because it counts the fields of every row. Polars skips that check when
only some columns are wanted, and would read a ragged row as a good one.
"""

import csv
import gzip
import io
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from isal import igzip, isal_zlib

from protodoctor.core.errors import InputError
from protodoctor.sources.catalog import Kind, Table
from protodoctor.sources.files.locate import is_csv, parts

LONGEST_LINE = 1 << 20  # bytes; MIMIC's longest is under 1,000
PARQUET_BATCH = 1 << 16  # rows
WORTH_SIFTING = 1 << 25  # bytes on disk
GAPS = ["", "\\N"]  # an empty field, and Postgres's spelling of one

_AGAIN = "Download or export it again."
# Arrow's messages quote the row, so they are replaced and never shown.
_CAUSES = {
    "columns, got": f"a row has more or fewer fields than the header, or is cut off. {_AGAIN}",
    "straddl": f"a line is over {LONGEST_LINE:,} bytes long, or a quote is never closed. {_AGAIN}",
    "UTF8": "it is not UTF-8 text. Save it as CSV UTF-8.",
    "conversion error": f"an id column holds text that is no number. {_AGAIN}",
}
_TYPES: dict[Kind, Any] = {
    "id": pl.Int64,
    "number": pl.Float64,
    "time": pl.Datetime("us"),
    "text": pl.String,
}
_EXPECTED = {"id": "a whole number", "number": "a number", "time": "like 2141-03-02 14:05:00"}


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """Turn the libraries' read errors into one that names the file and holds none of its rows."""
    try:
        yield
    except EOFError:
        raise InputError(f"{path} is cut off: the gzip stream ends early. {_AGAIN}") from None
    except (gzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        cause = (
            "is not a gzip file; a login page saved under this name looks like that"
            if "Not a gzipped" in str(error)
            else "is damaged: it fails gzip's checksum"
        )
        raise InputError(f"{path} {cause}. {_AGAIN}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} cannot be read: {_CAUSES['UTF8']}") from None
    except (pa.ArrowException, csv.Error) as error:
        known = (cause for sign, cause in _CAUSES.items() if sign in str(error))
        cause = next(known, f"it is not a whole CSV or Parquet file. {_AGAIN}")
        raise InputError(f"{path} cannot be read: {cause}") from None
    except OSError as error:
        cause = error.strerror or "it is damaged"
        raise InputError(f"{path} cannot be read: {cause}. Check the file and retry.") from None


def is_parquet(path: Path) -> bool:
    """Whether a file is Parquet, or a folder holds anything but CSV parts."""
    if path.is_dir():
        return not all(is_csv(part) for part in parts(path))
    return path.suffix.lower() == ".parquet"


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], igzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb"))


def find_columns(path: Path, table: Table) -> dict[str, str]:
    """Map each wanted column that the file has to the file's own spelling of it."""
    return match_columns(read_header(path), table, path)


def read_header(path: Path) -> list[str]:
    file = parts(path)[0]
    with naming_damage(file):
        if is_parquet(path):
            return list(pyarrow.parquet.read_schema(file).names)
        with open_bytes(file) as stream:
            lines = stream.readline(LONGEST_LINE).decode("utf-8-sig").splitlines()
        return next(csv.reader(lines), [])


def match_columns(header: list[str], table: Table, path: Path) -> dict[str, str]:
    """Map each wanted column that a header has to the header's own spelling of it."""
    names = [name.strip().lower() for name in header]
    for name, alias in table.aliases.items():
        if name not in names and alias in names:
            names[names.index(alias)] = name
    if missing := [name for name in table.columns if name not in names]:
        hint = ""
        if len(names) <= 1:
            hint = " Its first line must name them, between commas and not semicolons or tabs."
        raise InputError(
            f"{path} has no column {', '.join(missing)}.{hint} Export the table with its header "
            f"and at least these columns: {', '.join(table.columns)}."
        )
    wanted = [name for name in table.columns | table.extras if name in names]
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]}. Remove one of them.")
    return {name: header[names.index(name)] for name in wanted}


def stream(
    path: Path, table: Table, items: Sequence[int] = (), tally: Counter[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """Yield the wanted columns in bounded memory. A CSV gives text, apart from `itemid`.

    Rows whose `itemid` is not among `items` are left out, and counted in `tally`.
    """
    tally = Counter() if tally is None else tally
    spellings, wanted = find_columns(path, table), pa.array(items, pa.float64())
    for part in parts(path):
        with naming_damage(part):
            if not is_parquet(path):
                batches = _csv_batches(part, spellings, items, tally)
            else:
                batches = _parquet_batches(part, list(spellings.values()))
            for batch in batches:
                rows = batch.rename_columns(list(spellings))
                if items:
                    rows = rows.filter(pc.is_in(rows["itemid"].cast(pa.float64()), wanted))
                tally.update({"read": len(batch), "item not mapped": len(batch) - len(rows)})
                yield rows


def _parquet_batches(file: Path, columns: list[str]) -> Iterator[pa.RecordBatch]:
    for batch in pyarrow.parquet.ParquetFile(file).iter_batches(PARQUET_BATCH, columns=columns):
        if batch.num_columns < len(columns):
            raise InputError(f"{file} lacks columns that other parts have. {_AGAIN}")
        yield batch.select(columns)


def _csv_batches(
    file: Path, spellings: dict[str, str], items: Sequence[int], tally: Counter[str]
) -> Iterator[pa.RecordBatch]:
    types = {own: pa.float64() if n == "itemid" else pa.string() for n, own in spellings.items()}
    with open_bytes(file) as raw:
        sieve = None
        if items and file.stat().st_size >= WORTH_SIFTING:
            from protodoctor.sources.files.sieve import Sieve  # numba takes a second to load

            header = read_header(file)
            sieve = Sieve(raw, len(header), header.index(spellings["itemid"]), list(items))
        batches = pyarrow.csv.open_csv(
            io.BufferedReader(sieve) if sieve else raw,
            pyarrow.csv.ReadOptions(block_size=LONGEST_LINE),
            pyarrow.csv.ParseOptions(newlines_in_values=True, invalid_row_handler=skip_if_blank),
            pyarrow.csv.ConvertOptions(
                include_columns=list(types),
                column_types=types,
                # R writes NA for a gap. Elsewhere it may be sodium, and "None" is a score.
                null_values=[*GAPS, "NA"] if items else GAPS,
                strings_can_be_null=True,
            ),
        )
        for batch in itertools.chain(batches, [None]):
            removed = sieve.newly_removed() if sieve else 0
            tally.update({"read": removed, "item not mapped": removed})
            if batch is not None:
                yield batch


def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
    return "error" if row.text.strip(" \t,;") else "skip"


def to_frame(batches: list[pa.RecordBatch], path: Path, table: Table) -> pl.DataFrame:
    """Join batches, and give each column its type. An absent extra column is all null."""
    frames = [pl.DataFrame(pa.Table.from_batches([batch])) for batch in batches]
    frame = pl.concat(frames, how="vertical_relaxed", rechunk=False) if frames else pl.DataFrame()
    columns = [
        _typed(frame[name], kind, path)
        if name in frame
        else pl.repeat(None, frame.height, dtype=_TYPES[kind], eager=True).alias(name)
        for name, kind in (table.columns | table.extras).items()
    ]
    return pl.DataFrame(columns).rechunk()


def _typed(column: pl.Series, kind: Kind, path: Path) -> pl.Series:
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if kind == "text":
        text = column.cast(pl.String)
        return text.set(text == "", None)
    if kind == "id" and column.dtype == pl.String:
        typed = column.cast(pl.Int64, strict=False)
    else:
        typed = _parse(column, kind)
    if typed.null_count() == column.null_count():
        return typed
    text = column.cast(pl.String).str.strip_chars()
    if kind == "time":
        text = text.str.replace(r"(\.\d+)?( UTC|Z|\+00(:00)?)?$", "").str.replace("T", " ")
        text = text.str.replace(r"^(.{10})$", "$1 00:00").str.replace(r"^(.{16})$", "$1:00")
    typed = _parse(text, kind)
    if (typed.is_null() & ~text.is_in(["", "NA"])).any():
        raise InputError(
            f"{path} has values in column {column.name} that are not {_EXPECTED[kind]}. "
            "Export the table again without reformatting that column."
        )
    return typed


def _parse(column: pl.Series, kind: Kind) -> pl.Series:
    """Return null wherever the column does not hold a clean value of this kind."""
    if kind == "time":
        if column.dtype == pl.String:
            return column.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
        if column.dtype.is_numeric():  # a count of unknown units from an unknown start
            return column.clear(len(column)).cast(pl.Datetime("us"))
        return column.cast(pl.Datetime("us")).dt.replace_time_zone(None)
    number = column.cast(pl.Float64, strict=False)
    number = number.set(~number.is_finite(), None)
    if kind == "number":
        return number
    return number.set(number != number.floor(), None).cast(pl.Int64, strict=False)
