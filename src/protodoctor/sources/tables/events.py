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
from protodoctor.sources.ids import id_text
from protodoctor.sources.tables.description import EventTable, Time
from protodoctor.sources.tables.measurements import Measurements
from protodoctor.sources.tables.pieces import Table, joined, read_ahead
from protodoctor.sources.tables.stays import Stays
from protodoctor.sources.tables.times import Calendar, Moments, check_readable, count_unread
from protodoctor.sources.tables.values import NumberReader

# A table with fewer mapped cells than this is judged as a whole, as to its decimal mark.
CELLS_AT_A_TIME = 3_000_000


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
        self._ids = id_text(stays.table["stay_id" if described.stay_id else "subject_id"])
        self._known_ids = self._ids.to_frame("id").with_row_index().unique("id", keep="first")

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
            lambda rows: self._patients(self._positions(owners.gather(rows))),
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
        placed = self._inside_window(self._placed(rows).with_row_index())
        self.rows["kept"] += placed.height
        # Columns of one type are read together, since one may show the decimal mark of another.
        by_type: dict[pl.DataType, list[pl.DataFrame]] = defaultdict(list)
        for column in rows:
            if column.name not in self.described.columns:
                cells = placed.with_columns(name=pl.lit(column.name), cell=column[placed["index"]])
                by_type[column.dtype].append(self._mapped_cells(cells))
        for frames in by_type.values():
            self.measurements.add(pl.concat(frames), self._numbers)

    def _mapped_cells(self, cells: pl.DataFrame) -> pl.DataFrame:
        filled = cells.filter(~is_blank(cells["cell"]))
        is_mapped = self.measurements.census.mapped(
            filled["name"],
            lambda rows: self._patients(filled["stay"].gather(rows)),
            f"header of {self.table.name}",
        )
        kept = filled.filter(is_mapped)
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
        owners = rows[self.described.owner]
        stay = self._positions(owners) if self.described.stay_id else self._stays_at(owners, time)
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

    def _positions(self, ids: pl.Series) -> pl.Series:
        """Return where each id first stands among the stays' ids, or null."""
        runs = ids.rle().struct.unnest()  # most exports keep the rows of one stay together
        spellings = runs["value"].alias(ids.name).unique()
        known = self._known_ids
        found = id_text(spellings).replace_strict(known["id"], known["index"], default=None)
        positions = runs["value"].replace_strict(spellings, found, return_dtype=pl.UInt32)
        return positions.gather(ids.rle_id())

    def _patients(self, positions: pl.Series) -> pl.Series:
        return self.stays.table["subject_id"].gather(positions)

    def _stays_at(self, patients: pl.Series, time: Moments) -> pl.Series:
        """Return each patient's stay that began last before a time, or else their first."""
        admitted = self.stays.admitted
        if not admitted or admitted.on_calendar != time.on_calendar:
            raise InputError(
                f"The rows of {self.table.name} name patients, so their times must be like those "
                "of admitted, which tell the stay. Or name a column of stays as stay_id."
            )
        starts = pl.DataFrame({"first": self._positions(self._ids), "ticks": admitted.ticks})
        starts = starts.with_row_index("stay").drop_nulls().sort("ticks")
        rows = pl.DataFrame({"first": self._positions(patients), "ticks": time.ticks})
        rows = rows.with_row_index().sort("ticks")
        found = rows.join_asof(starts, on="ticks", by="first", check_sortedness=False).sort("index")
        earliest = starts.unique("first", keep="first")
        fallback = found["first"].replace_strict(earliest["first"], earliest["stay"], default=None)
        return found["stay"].fill_null(fallback)

    def _inside_window(self, placed: pl.DataFrame) -> pl.DataFrame:
        hours = pl.col("hours")
        reasons = {
            "stay not listed": pl.col("stay").is_null(),
            "no time": hours.is_null(),
            "outside the window": ~hours.is_between(
                -HOURS_BEFORE_ADMISSION, (self.hours or float("inf")) + TOLERANCE
            ),
        }
        if "los_hours" in self.stays.table:
            length = pl.lit(self.stays.table["los_hours"]).gather(pl.col("stay"))
            reasons["after discharge"] = hours > length + TOLERANCE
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
        if not self.rows["kept"] or (self.cells and not self.cells["kept"]):
            self.alerts.append(
                f"Nothing in {name} is used. Check its names under variables, and its times."
            )


def _when_known(time: Moments, admitted: Moments | None) -> pl.Series:
    """A value that has only a date counts from the end of that day."""
    hours = time.hours_since(admitted)
    return hours + 24 if time.whole_days else hours
