"""Times that are written as numbers or as elapsed time, in microseconds."""

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.sources.files.cells import BLANKS, as_numbers

SECOND, HOUR = 1_000_000, 3_600_000_000
_UNITS = {
    1000: ["milliseconds", "millisecond", "ms"],
    SECOND: ["seconds", "second", "secs", "sec", "s"],
    60 * SECOND: ["minutes", "minute", "mins", "min"],
    HOUR: ["hours", "hour", "hrs", "hr", "h"],
    24 * HOUR: ["days", "day", "d"],
}
TIME_UNITS = {word: length for length, words in _UNITS.items() for word in words}
SPREADSHEET_DAYS = (20_000, 120_000)  # a spreadsheet's numbers for the years 1954 to 2228
SPREADSHEET_1970 = 25_569
_ELAPSED = r"^(?:(-?[0-9]+) days?,? \+?)?(-)?([0-9]+):([0-9]{2})(?::([0-9.]+))?$"


def read_offsets(cells: pl.Series, unit: str | None, name: str, file: object) -> pl.Series | None:
    """Return a column of offsets, or None if it is not one. `name` describes it in messages."""
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds()
    is_named_as_unit = len(cells.name) > 3 and cells.name.lower() in TIME_UNITS
    if not unit and is_named_as_unit and are_numbers(cells):
        unit = cells.name
    if not unit:
        says_days = cells.dtype == pl.String and some_of(cells).str.contains(" days? ").any()
        return _elapsed(cells) if says_days else None
    if unit.lower() not in TIME_UNITS:
        known = ", ".join(words[0] for words in _UNITS.values())
        raise InputError(f"The {name} cannot be in '{unit}'. Use one of: {known}.")
    if cells.dtype.is_temporal():
        raise InputError(f"The {name} holds dates, so leave out its unit in dataset.yaml.")
    if cells.dtype == pl.String and some_of(cells).str.contains(_ELAPSED).any():
        return _elapsed(cells)
    if cells.dtype == pl.String and _may_group_thousands(cells):
        raise InputError(
            f"The {name} has numbers such as 1.500, which may or may not be over a thousand. "
            "Save it with no thousands separator."
        )
    ticks = as_numbers(cells, file) * TIME_UNITS[unit.lower()]
    return ticks.round().cast(pl.Int64, strict=False)


def times_from_numbers(days: pl.Series, name: str) -> pl.Series:
    """Read a spreadsheet's days since 1900, to the second, or digits such as 202402011405."""
    for form, digits in {"%Y%m%d%H%M": 12, "%Y%m%d%H%M%S": 14}.items():
        if (days // 10 ** (digits - 4)).is_between(1900, 2300).all():
            text = days.cast(pl.Int64).cast(pl.String)
            return text.str.to_datetime(form, time_unit="us", strict=False)
    if not days.is_between(*SPREADSHEET_DAYS).all():
        raise InputError(
            f"The {name} holds numbers, so dataset.yaml must give their unit, such as "
            f"{{column: {days.name}, unit: minutes}}."
        )
    return whole_seconds(days - SPREADSHEET_1970).cast(pl.Datetime("us"))


def whole_seconds(days: pl.Series) -> pl.Series:
    return (days * 86400).round().cast(pl.Int64) * SECOND


def are_numbers(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    some = some_of(cells)
    return 2 * some.str.contains(r"^[-+]?[0-9]*[.,]?[0-9]+$").sum() > len(some)


def some_of(cells: pl.Series) -> pl.Series:
    """Return up to a hundred texts from all over a column, which show how it is written."""
    filled = cells.drop_nulls()
    texts = (text.strip() for text in filled.gather_every(len(filled) // 100 + 1).to_list())
    return pl.Series([text for text in texts if text.lower() not in BLANKS], dtype=pl.String)


def _may_group_thousands(cells: pl.Series) -> bool:
    """Whether whole numbers stand beside numbers with points, all of which look like 1.500."""
    has_point = cells.str.contains(".", literal=True)
    if not has_point.any() or has_point.all():
        return False
    return cells.filter(has_point).str.contains(r"^-?[1-9][0-9]{0,2}(\.[0-9]{3})+$").all()


def _elapsed(cells: pl.Series) -> pl.Series:
    """Read 47:30, and the `1 days 02:00:00` that pandas writes."""
    parts = cells.str.strip_chars().str.extract_groups(_ELAPSED).struct.unnest()
    days, hours, minutes, seconds = (pl.nth(k).cast(float, strict=False) for k in (0, 2, 3, 4))
    sign = pl.when(pl.nth(1) == "-").then(-1).otherwise(1)
    total = days.fill_null(0) * 86400 + sign * (hours * 3600 + minutes * 60 + seconds.fill_null(0))
    return parts.select((total * SECOND).round().cast(pl.Int64, strict=False)).to_series()
