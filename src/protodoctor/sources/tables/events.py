"""Read long and wide event tables piece by piece, and place each row in its stay."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.progress import Ticker
from protodoctor.core.schema import TOLERANCE
from protodoctor.sources.cleaning import HOURS_BEFORE_ADMISSION, drop_rows
from protodoctor.sources.files.cells import is_blank
from protodoctor.sources.files.loose import tidy
from protodoctor.sources.tables.description import EventTable, Time
from protodoctor.sources.tables.finder import StayFinder
from protodoctor.sources.tables.measurements import Measurements
from protodoctor.sources.tables.pieces import Table, joined, read_ahead
from protodoctor.sources.tables.stays import LONGEST_STAY, Stays
from protodoctor.sources.tables.times import Calendar, Moments, check_readable, count_unread
from protodoctor.sources.tables.values import NumberReader

# A table with fewer mapped cells than this is judged as a whole, as to its decimal mark.
CELLS_AT_A_TIME = 3_000_000
MOST_COLUMNS = 2000


class EventReader:
    """Reads one table into `measurements`, and counts what became of its rows."""

    def __init__(
        self,
        table: Table,
        described: EventTable,
        stays: Stays,
        calendar: Calendar,
        measurements: Measurements,
        hours: int | None,
    ) -> None:
        self.table, self.described, self.stays = table, described, stays
        self.calendar, self.measurements, self.hours = calendar, measurements, hours
        self.rows: Counter[str] = Counter({"read": 0})
        self.cells: Counter[str] = Counter()  # of a wide table's kept rows
        self.alerts: list[str] = []
        self._numbers = NumberReader(table.name)
        self._unread_times = self._readable_times = 0
        self._latest = 0.0  # hours
        self._finder = StayFinder(stays, by_patient=not described.stay_id)

    def read(self) -> None:
        table, described = self.table, self.described
        times = (piece[described.time.column] for piece in table.pieces())
        self._day_first = self.calendar.order_of(times, table.name)
        pieces = self._counted(read_ahead(joined(table.pieces(), CELLS_AT_A_TIME)))
        if described.variable:
            for rows in joined(map(self._mapped_rows, pieces), CELLS_AT_A_TIME):
                self._read_long(rows.rechunk())
        else:
            for rows in pieces:
                self._read_wide(rows.rechunk())
        self.rows["kept"] += 0
        self._review()

    def _counted(self, pieces: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        tick = Ticker()
        for piece in pieces:
            if piece[self.described.owner].has_nulls():
                piece = tidy(piece)
            self.rows["read"] += piece.height
            tick(f"{self.table.name}: {self.rows['read']:,} rows read")
            yield piece

    def _mapped_rows(self, piece: pl.DataFrame) -> pl.DataFrame:
        column, owners = str(self.described.variable), piece[self.described.owner]
        is_mapped = self.measurements.census.mapped(
            piece[column],
            lambda rows: self._finder.patients(owners.gather(rows)),
            f"column {column} of {self.table.name}",
        )
        rows = piece.filter(is_mapped)
        self.rows["name not mapped"] += piece.height - rows.height
        return rows

    def _read_long(self, rows: pl.DataFrame) -> None:
        described = self.described
        own = {"name": rows[str(described.variable)].cast(pl.String)}
        own["cell"] = rows[str(described.value)]
        if described.unit:
            own["unit"] = rows[described.unit].cast(pl.String)
        placed = self._inside_window(self._placed(rows).with_columns(**own))
        is_empty = is_blank(placed["cell"])
        self.rows["empty value"] += int(is_empty.sum())
        self.rows["kept"] += int((~is_empty).sum())
        self.measurements.add(placed.filter(~is_empty), self._numbers)

    def _read_wide(self, rows: pl.DataFrame) -> None:
        if rows.width > MOST_COLUMNS:
            raise InputError(
                f"{self.table.name} has over {MOST_COLUMNS:,} columns, the most that a wide table "
                "may have. Export fewer, or a long table."
            )
        placed = self._inside_window(self._placed(rows).with_row_index())
        self.rows["kept"] += placed.height
        # Columns of one type are read together, since one may show the decimal mark of another.
        by_type: dict[pl.DataType, list[pl.DataFrame]] = defaultdict(list)
        for column in rows:
            if column.name not in self.described.columns:
                cells = placed.with_columns(cell=column[placed["index"]])
                by_type[column.dtype].append(self._mapped_cells(cells, column.name))
        for frames in by_type.values():
            self.measurements.add(pl.concat(frames), self._numbers)

    def _mapped_cells(self, cells: pl.DataFrame, name: str) -> pl.DataFrame:
        filled = cells.filter(~is_blank(cells["cell"])).with_columns(name=pl.lit(name))
        is_mapped = self.measurements.census.is_mapped_column(name, filled.height)
        kept = filled if is_mapped else filled.clear()
        self.cells["read"] += cells.height
        self.cells["empty value"] += cells.height - filled.height
        self.cells["name not mapped"] += filled.height - kept.height
        self.cells["kept"] += kept.height
        return kept

    def _placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return each row's stay, as a position in the stays, and its hours since admission."""
        time = self._moments(rows, self.described.time)
        self._unread_times += count_unread(rows[self.described.time.column], time)
        self._readable_times += time.ticks.count()
        stay = self._finder.find(rows[self.described.owner], time)
        admitted = self.stays.admitted
        if admitted:
            if admitted.whole_days and time.on_calendar and not time.whole_days:
                raise InputError(
                    f"The {admitted.name} has no time of day, so hours since admission are "
                    "unknown. Export it with one, or name that column as `clock`."
                )
            admitted = Moments(admitted.ticks.gather(stay), admitted.on_calendar, admitted.name)
        placed = {"stay": stay, "hours": _when_known(time, admitted)}
        if self.described.stored:
            known = _when_known(self._moments(rows, self.described.stored), admitted)
            placed["known"] = known.set((known <= placed["hours"]).fill_null(True), None)
        return pl.DataFrame(placed)

    def _moments(self, rows: pl.DataFrame, time: Time) -> Moments:
        return self.calendar.read(rows, time, self.table.name, self._day_first)

    def _inside_window(self, placed: pl.DataFrame) -> pl.DataFrame:
        hours, end = pl.col("hours"), pl.lit(LONGEST_STAY)
        if "los_hours" in self.stays.table:
            end = pl.lit(self.stays.table["los_hours"]).gather(pl.col("stay"))
        reasons = {
            "stay not listed": pl.col("stay").is_null(),
            "no time": hours.is_null(),
            "before admission": hours < -HOURS_BEFORE_ADMISSION,
            "after discharge": hours > end + TOLERANCE,
            "outside the window": hours > (self.hours or LONGEST_STAY) + TOLERANCE,
        }
        self._latest = max(self._latest, placed.select(hours.max()).item() or 0)
        placed, tally = drop_rows(placed, reasons)
        self.rows.update({reason: tally[reason] for reason in reasons})
        return placed

    def _review(self) -> None:
        name, described = self.table.name, self.described
        check_readable(
            self._unread_times, self._readable_times, f"column {described.time.column} of {name}"
        )
        placed = self.rows["read"] - self.rows["name not mapped"]
        if placed and self.rows["stay not listed"] == placed:
            raise InputError(
                f"No {described.owner} of {name} is in the stays table. Check that both name the "
                "same kind of id, and that neither has lost its leading zeros."
            )
        if 2 * self.rows["stay not listed"] > placed:
            self.alerts.append(f"Most rows of {name} belong to no stay of the stays table.")
        is_astray = 2 * (self.rows["before admission"] + self.rows["after discharge"]) > placed
        if is_astray:
            self.alerts.append(f"Most rows of {name} lie outside their stay. Check its times.")
        if described.time.unit and 0 < self._latest < self.stays.usual_length / 20:
            self.alerts.append(
                f"All of {name} lies at the very start of the stays. Check the unit of its times."
            )
        if not self.rows["kept"] or (self.cells and not self.cells["kept"]):
            self.alerts.append(
                f"Nothing in {name} is used. Check its names under variables, and its times."
            )


def _when_known(time: Moments, admitted: Moments | None) -> pl.Series:
    """A value that has only a date counts from the end of that day."""
    hours = time.hours_since(admitted)
    return hours + 24 if time.whole_days else hours
