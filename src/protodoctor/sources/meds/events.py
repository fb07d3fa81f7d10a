"""Give a MEDS folder's measurements to their stays, by MIMIC-IV's item map or the user's own."""

import re
from collections import Counter
from pathlib import Path

import polars as pl

from protodoctor.core.progress import Ticker
from protodoctor.core.schema import TOLERANCE
from protodoctor.sources.catalog import Protocol
from protodoctor.sources.cleaning import HOURS_BEFORE_ADMISSION
from protodoctor.sources.meds.folder import MedsFolder
from protodoctor.sources.meds.stays import covers, marking_codes
from protodoctor.sources.mimic.scan import give_to_stays
from protodoctor.sources.mimic.values import read_values
from protodoctor.sources.tables.census import Census
from protodoctor.sources.tables.measurements import Measurements
from protodoctor.sources.tables.names import Vocabulary
from protodoctor.sources.tables.values import NumberReader

MIMIC_CODE = re.compile(r"(?:LAB|LAB//RESULT|SUBJECT_FLUID_OUTPUT)//([0-9]{1,9})(?://(.*))?")
MEANING = {"code": pl.String, "item": pl.Int64, "name": pl.String, "code_unit": pl.String}


class CodeReader:
    """Reads shards. MIMIC's items go to `mimic_events`, and other codes to `measurements`."""

    def __init__(
        self, folder: MedsFolder, stays: pl.DataFrame, mimic: Protocol | None, hours: int | None
    ) -> None:
        self.folder, self.mimic = folder, mimic
        self.measurements = Measurements(Vocabulary(folder.dataset.variables))
        self.census = Census(self._is_used)
        self.mimic_events: list[pl.DataFrame] = []
        self.rows: Counter[str] = Counter(read=0)
        readings = mimic.readings if mimic else []
        self._items = {item for own in readings for item in own.items + own.arterial_by}
        self._marks = [code for codes in marking_codes(folder).values() for code in codes]
        self._meanings: list[tuple[str, int | None, str | None, str | None]] = []
        self._numbers, self._tick = NumberReader(folder.root), Ticker()
        self._owners = stays.with_row_index("stay").select(
            "stay",
            "subject_id",
            own_admission="admission_id",
            intime="admitted",
            since=pl.max_horizontal(-HOURS_BEFORE_ADMISSION, "last_stay_ended").clip(upper_bound=0),
            until=pl.min_horizontal("los_hours", pl.lit(hours or float("inf"))),
        )

    def read(self, shard: Path) -> None:
        placed = pl.concat(self._placed(rows, shard) for rows in self.folder.rows(shard))
        is_item = pl.col("item").is_not_null()
        self._add_own(placed.filter(~is_item))
        if self.mimic:
            self._add_mimic(placed.filter(is_item), self.mimic)

    def _is_used(self, code: str) -> bool:
        """Note what a new code means, by the longest code in dataset.yaml that covers it."""
        listed = [name for name in self.folder.dataset.variables if covers(name, code)]
        name = max(listed, key=len, default=code)
        item = MIMIC_CODE.fullmatch(code)
        if not listed and item and int(item[1]) in self._items:
            self._meanings.append((code, int(item[1]), None, item[2]))
        # Under MIMIC's map, a code such as Weight (Lbs) is from a clinic and no ICU.
        elif (listed or not self.mimic) and self.measurements.meanings(name):
            unit = code.removeprefix(name).rpartition("//")[2]
            self._meanings.append((code, None, name, unit or None))
        else:
            return any(covers(mark, code) for mark in self._marks)
        return True

    def _placed(self, rows: pl.DataFrame, shard: Path) -> pl.DataFrame:
        used = rows.filter(
            self.census.mapped(rows["code"], rows["subject_id"].gather, f"column code of {shard}")
        )
        meanings = pl.DataFrame(self._meanings, MEANING, orient="row")
        mapped = used.join(meanings, on="code").rename({"time": "charttime"})
        self.rows["read"] += rows.height
        self.rows["name not mapped"] += rows.height - used.height
        self.rows["describes a stay"] += used.height - mapped.height
        self._tick(f"{self.rows['read']:,} rows read")
        admission, own_admission = pl.col("admission_id"), pl.col("own_admission")
        # MIMIC's own tables, too, give a stay only the items that name its admission.
        lacks_admission = pl.col("item").is_not_null() & admission.is_null()
        window = pl.col("since"), pl.col("until") + TOLERANCE
        reasons = {
            "patient has no stay": pl.col("stay").is_null(),
            "no admission id": lacks_admission & own_admission.is_not_null(),
            "another admission's id": admission != own_admission,
            "empty value": pl.col("numeric_value").is_null() & pl.col("text_value").is_null(),
            "no time": pl.col("charttime").is_null(),
            "outside the window": ~pl.col("hours").is_between(*window, closed="left"),
        }
        self.rows.update(dict.fromkeys([*reasons, "kept"], 0))
        mapped = mapped.with_columns(pl.col("numeric_value").fill_nan(None))
        return give_to_stays(mapped, self._owners, reasons, self.rows, on="subject_id")

    def _add_own(self, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(unit=pl.coalesce("unit", "code_unit"))
        has_number = pl.col("numeric_value").is_not_null()
        for column, own in {"numeric_value": has_number, "text_value": ~has_number}.items():
            cells = rows.filter(own).select("stay", "hours", "name", "unit", cell=column)
            self.measurements.add(cells, self._numbers)

    def _add_mimic(self, rows: pl.DataFrame, protocol: Protocol) -> None:
        """Write rows as MIMIC's scan does, so that the same code reads them."""
        scanned = rows.lazy().select(
            "hours",
            "item",
            stay_id="stay",
            text=pl.coalesce(pl.col("numeric_value").cast(pl.String), "text_value"),
            unit=pl.col("code_unit").replace("UNK", "").fill_null(""),
            error=False,
            known=pl.lit(None, pl.Float64),
            specimen=pl.lit(None, pl.Int64),
        )
        events = read_values(scanned, protocol)
        self.mimic_events.append(
            events.select("hours", "variable", "value", "rank", "venous", stay="stay_id")
        )
