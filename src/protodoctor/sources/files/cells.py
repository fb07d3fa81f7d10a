"""Columns of text as numbers and times, in the usual spellings. What is ambiguous is refused."""

from itertools import product

import duckdb
import polars as pl

from protodoctor.core.errors import InputError

BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "\\n"]
_DECIMAL_COMMA = r"^[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?$|^[-+]?[0-9]{1,3}(\.[0-9]{3})+,[0-9]+$"
_GROUPED_BY_COMMAS = r"^[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?$"
_GROUPED_BY_POINTS = r"^[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?$"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_NAMED_MONTHS = ["%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %m %d"]
_DAYS = {True: ["%d %m %y", "%d %m %Y"], False: ["%m %d %y", "%m %d %Y"]}  # by `day_first`
# ISO times go to UTC. In any other, the marks between day, month and year become spaces.
_READ_TIMES = r"""
    SELECT coalesce(
        CASE WHEN regexp_matches(text, '^\d{4}-') THEN try_cast(text AS TIMESTAMPTZ)::TIMESTAMP END,
        try_strptime(
            regexp_replace(text, '^(\w+)[-./ ]+(\w+)[-./, ]+(\d+)[, ]*', '\1 \2 \3 ').trim(),
            $formats
        )
    ) FROM cells
"""


def is_blank(column: pl.Series) -> pl.Series:
    """Whether each cell is empty, or holds what programs write for a gap, such as NA."""
    if column.dtype.is_float():
        return column.fill_nan(None).is_null()
    if column.dtype != pl.String:
        return column.is_null()
    spellings = column.unique()
    blanks = spellings.filter(spellings.str.strip_chars().str.to_lowercase().is_in(BLANKS))
    return column.is_in(blanks.implode()).fill_null(True)


def as_numbers(column: pl.Series, file: object) -> pl.Series:
    """Return Float64, which is null where a cell is no finite number. The caller counts those.

    >>> as_numbers(pl.Series(["36,6", "1.250", "high"]), "labs.csv").to_list()
    [36.6, 1250.0, None]
    """
    if not column.dtype.is_numeric() and column.dtype != pl.Boolean:
        column = column.cast(pl.String)
    numbers = column.cast(pl.Float64, strict=False)
    if column.dtype == pl.String and numbers.null_count() > column.null_count():
        spellings = column.drop_nulls().unique()
        numbers = column.replace_strict(spellings, _read_numbers(spellings, file), default=None)
    return numbers.set(~numbers.is_finite(), None)


def _read_numbers(spellings: pl.Series, file: object) -> pl.Series:
    """Only its neighbours tell whether 1,250 or 1.250 is over a thousand."""
    text = spellings.str.normalize("NFKC").str.strip_chars().str.replace("−", "-", literal=True)
    text = text.str.replace_all(r"([0-9])[ '\u2019]([0-9]{3})\b", "$1$2")
    by_commas = text.str.contains(_GROUPED_BY_COMMAS)
    by_points = text.str.contains(_GROUPED_BY_POINTS)
    with_comma = text.str.contains(_DECIMAL_COMMA)
    has_commas = (with_comma & ~by_commas).any()
    has_points = (text.str.contains(r"^[-+]?[0-9,]*\.[0-9]+$") & ~by_points).any()
    unclear = by_commas & with_comma
    if has_commas:
        unclear |= by_points & ~with_comma
    if has_commas == has_points and unclear.any():
        raise InputError(
            f"{file} has numbers such as 1,250 or 1.250 in column {spellings.name}, which may or "
            "may not be over a thousand. Save it with one decimal mark and no thousands separator."
        )
    if has_commas:
        text = text.str.replace_all(".", "", literal=True).zip_with(by_points, text)
        text = text.str.replace(",", ".", literal=True).zip_with(with_comma, text)
    text = text.str.replace_all(",", "", literal=True).zip_with(by_commas, text)
    return text.cast(pl.Float64, strict=False)


def as_times(column: pl.Series, file: object, day_first: bool | None = None) -> pl.Series:
    """Return times without a zone, in UTC where one was given. Only a blank cell becomes null.

    Unless `day_first` says so, the column itself must show whether 01/02/2024 is in February.

    >>> as_times(pl.Series(["1/2/24 1:30 PM", "1/13/24"]), "stays.csv").dt.day().to_list()
    [2, 13]
    """
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if column.dtype in (pl.Datetime, pl.Date):
        return column.cast(pl.Datetime("us"))
    column = column.cast(pl.String)
    usual = column.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
    if usual.null_count() == column.null_count() and not (usual.dt.year() < 1000).any():
        return usual
    spellings = column.filter(~is_blank(column)).unique()
    orders = [True, False] if day_first is None else [day_first]
    readings = [read_times(spellings, order) for order in orders]
    whole = [times for times in readings if times.null_count() == 0]
    if not whole:
        closest = min(readings, key=lambda times: times.null_count())
        unread = column.is_in(spellings.filter(closest.is_null()).implode())
        raise InputError(
            f"{file} has {unread.sum():,} values in column {column.name} that are no date and time "
            f"like the others; the first is in row {unread.arg_true()[0] + 1} below the header. "
            "Write them like 2024-02-01 14:05."
        )
    if not whole[0].equals(whole[-1]):
        raise InputError(
            f"{file} has dates in column {column.name} of which the day or the month could come "
            "first. Write them like 2024-02-01 14:05."
        )
    return column.replace_strict(spellings, whole[0], default=None, return_dtype=pl.Datetime("us"))


def read_times(spellings: pl.Series, day_first: bool) -> pl.Series:
    """Return the time that each text spells, or null."""
    formats = [day + clock for day, clock in product(_DAYS[day_first] + _NAMED_MONTHS, _CLOCKS)]
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("SET TimeZone = 'UTC'")
        database.register("cells", spellings.str.strip_chars().to_frame("text").to_arrow())
        times = database.sql(_READ_TIMES, params={"formats": formats}).pl().to_series()
    return times.set(times.dt.year() < 1000, None)  # 13/2/24 is not in the year 13
