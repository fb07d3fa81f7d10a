"""Columns of dates, times of day and offsets, as hours since admission."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product
from zoneinfo import available_timezones

import polars as pl

from protodoctor.core.errors import InputError, nearest
from protodoctor.sources.files.cells import as_numbers, is_blank, read_times
from protodoctor.sources.tables.description import Time
from protodoctor.sources.tables.offsets import (
    HOUR,
    are_numbers,
    read_offsets,
    some_of,
    times_from_numbers,
    whole_seconds,
)

EARLIEST = datetime(1000, 1, 1)  # 13/2/24 is not in the year 24
_DAY_AND_MONTH = r"^([0-9]{1,2})[-./ ]+([0-9]{1,2})[-./, ]+[0-9]{2}"
_ZONE = r"(?i):[0-9]{2}(\.[0-9]+)? ?([a-z]+/[a-z_]+|z|utc|gmt|ces?t|[+-][0-9]{2}(:?[0-9]{2})?)$"
_SAS = "%d%b%Y:%H:%M:%S"
_DATES = {True: ["%d.%m.%Y", "%d/%m/%Y", "%d-%m-%Y"], False: ["%m/%d/%Y", "%m-%d-%Y"]}


@dataclass(frozen=True)
class Moments:
    """Times in microseconds: since 1970 if they are on a calendar, else since the data's zero."""

    ticks: pl.Series
    on_calendar: bool
    name: str  # such as "column Taken of labs.csv"
    whole_days: bool = False  # they are dates without a time of day

    def hours_since(self, admitted: "Moments | None") -> pl.Series:
        """Offsets count from admission, unless admission is itself an offset."""
        ticks = self.ticks
        if admitted and admitted.on_calendar == self.on_calendar:
            ticks = ticks - admitted.ticks
        elif self.on_calendar and ticks.count():
            raise InputError(
                f"The {self.name} holds dates, but the stays have no date of admission. Name "
                "that column in dataset.yaml, as admitted under stays."
            )
        # NumPy divides exactly, where Polars would multiply by a rounded inverse.
        return pl.Series(ticks.to_numpy() / HOUR, dtype=pl.Float64, nan_to_null=True)


class Calendar:
    """Reads the time columns of one data set, which must agree about time zones."""

    def __init__(self, day_first: bool | None = None, zone: str | None = None) -> None:
        if zone and zone not in available_timezones():
            hint = nearest(zone, available_timezones())
            raise InputError(f"The time_zone '{zone}' is unknown. Did you mean '{hint}'?")
        self.day_first, self.zone = day_first, zone
        self._has_zone: dict[bool, str] = {}  # the name of one column with zones, and one without

    def order_of(self, pieces: Iterable[pl.Series], file: object) -> bool:
        """Return whether a file writes the day first, reading only until one date shows it."""
        if self.day_first is not None:
            return self.day_first
        unclear = None
        for cells in pieces:
            if cells.dtype.is_temporal() or cells.dtype.is_numeric():
                break
            dates = cells.cast(pl.String).drop_nulls().unique().str.strip_chars()
            found = dates.str.extract_groups(_DAY_AND_MONTH).struct.unnest().drop_nulls()
            first, second = found.cast(pl.Int8)
            if found.is_empty() and len(dates) and not unclear:
                break
            if (first > 12).any() or (second > 12).any():
                return bool((first > 12).sum() >= (second > 12).sum())
            if (first != second).any():
                unclear = cells.name
        if unclear:
            raise InputError(
                f"The dates in column {unclear} of {file} can be read two ways: 01/02/2024 may be "
                "1 February or 2 January. Add the line `day_first: true` or `day_first: false` to "
                "dataset.yaml, or write the dates like 2024-02-01."
            )
        return True

    def read(self, table: pl.DataFrame, time: Time, file: object, day_first: bool) -> Moments:
        """Return a column's times. One that is blank or cannot be read is null."""
        cells, name = table[time.column], f"column {time.column} of {file}"
        if not cells.dtype.is_temporal() and not cells.dtype.is_numeric():
            cells = cells.cast(pl.String)
        ticks = read_offsets(cells, time.unit, name, file)
        on_calendar, whole_days = ticks is None, False
        if ticks is None:
            times = self._times(cells, name, file, day_first)
            if time.clock:
                times = times.dt.truncate("1d") + _time_of_day(table[time.clock], file)
            else:
                whole_days = _lacks_clock(cells)
            ticks = self._in_utc(times).dt.epoch("us")
        return Moments(ticks + round(time.add_hours * HOUR), on_calendar, name, whole_days)

    def _times(self, cells: pl.Series, name: str, file: object, day_first: bool) -> pl.Series:
        """Return the times as the hospital's clocks showed them, or else with their zone."""
        if cells.dtype in (pl.Datetime, pl.Date):
            self._note_zones(name, pl.Series([bool(getattr(cells.dtype, "time_zone", None))]))
            is_date = cells.dtype == pl.Date
            return cells.cast(pl.Datetime("us")) if is_date else cells.dt.cast_time_unit("us")
        if are_numbers(cells):
            self._note_zones(name, pl.Series([False]))
            return times_from_numbers(as_numbers(cells, file), name)
        cells = cells.cast(pl.String)
        times = _in_one_format(cells, day_first)
        if times.count():
            self._note_zones(name, pl.Series([False]))
        others = (times.is_null() & cells.is_not_null()).arg_true()
        if others.is_empty():
            return times
        spellings = cells[others].unique()
        read = read_times(spellings, day_first).cast(pl.Datetime("us"))
        has_zone = spellings.str.strip_chars().str.contains(_ZONE)
        self._note_zones(name, has_zone.filter(read.is_not_null()))
        if self.zone and has_zone.any():  # those are in UTC already, so the others join them
            read = read.dt.replace_time_zone("UTC").zip_with(has_zone, self._in_utc(read))
            times = self._in_utc(times)
        return times.scatter(others, cells[others].replace_strict(spellings, read))

    def _in_utc(self, times: pl.Series) -> pl.Series:
        if getattr(times.dtype, "time_zone", None):
            return times.dt.convert_time_zone("UTC")
        if not self.zone:
            return times
        placed = _in_zone(times, self.zone)
        if placed.null_count() > times.null_count():  # a clock that was not yet put forward
            placed = placed.fill_null(_in_zone(times + timedelta(hours=1), self.zone))
        return placed.dt.convert_time_zone("UTC")

    def _note_zones(self, name: str, has_zone: pl.Series) -> None:
        self._has_zone |= dict.fromkeys(has_zone.unique(), name)
        if len(self._has_zone) == 2 and not self.zone:
            raise InputError(
                f"Times in the {self._has_zone[True]} have a time zone, but some in the "
                f"{self._has_zone[False]} have none. Say in dataset.yaml where those clocks "
                "stood, such as `time_zone: Europe/Berlin` or `time_zone: UTC`."
            )


def check_readable(unread: int, readable: int, name: str) -> None:
    """Refuse a column in which more than one time in a hundred cannot be read."""
    if unread > max(1, readable / 100) or (unread and not readable):
        raise InputError(
            f"{unread:,} of {unread + readable:,} times in the {name} cannot be read like the "
            "others. Write dates like 2024-02-01 14:05, and offsets as plain numbers. If "
            "dataset.yaml has day_first, check it."
        )


def count_unread(cells: pl.Series, moments: Moments) -> int:
    """Count the cells that hold something other than a time."""
    return int((~is_blank(cells.filter(moments.ticks.is_null()))).sum())


def _in_zone(times: pl.Series, zone: str) -> pl.Series:
    return times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")


def _time_of_day(cells: pl.Series, file: object) -> pl.Series:
    """Read 14:05 or 2:05 PM, a spreadsheet's fraction of a day, or a time on any date."""
    if are_numbers(cells):
        days = as_numbers(cells, file)
        return whole_seconds(days.set(~days.is_between(0, 1), None)).cast(pl.Duration("us"))
    text = "01 Jan 2000 " + cells.cast(pl.String).str.extract(r"([0-9]{1,2}:[0-9]{2}.*)$")
    spellings = text.drop_nulls().unique()
    times = read_times(spellings, day_first=True).cast(pl.Datetime("us"))
    return text.replace_strict(spellings, times - times.dt.truncate("1d"), default=None)


def _in_one_format(cells: pl.Series, day_first: bool) -> pl.Series:
    """Read the cells that have the commonest formats, many times faster than `read_times`."""
    sample = some_of(cells).head(3).to_list()
    usual = product(["%Y-%m-%d", *_DATES[day_first]], " T", ["%H:%M:%S", "%H:%M"])
    for form in [*map("".join, usual), _SAS]:
        if any(_fits(text, form) for text in sample):
            times = cells.str.to_datetime(form, time_unit="us", strict=False, cache=False)
            return times.set(times < EARLIEST, None)
    return pl.repeat(None, len(cells), dtype=pl.Datetime("us"), eager=True)


def _fits(text: str, form: str) -> bool:
    try:
        return datetime.strptime(text, form) > EARLIEST
    except ValueError:
        return False


def _lacks_clock(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype == pl.Date
    sample = some_of(cells)
    are_dates = len(sample) > 0 and not sample.str.contains(r":|^[0-9]*[.,]?[0-9]*$").any()
    return are_dates and not cells.str.contains(":", literal=True).any()
