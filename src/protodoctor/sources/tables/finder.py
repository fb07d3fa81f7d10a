"""Find the stay to which an event belongs."""

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.sources.ids import id_text
from protodoctor.sources.tables.stays import Stays
from protodoctor.sources.tables.times import Moments


class StayFinder:
    """Looks up the ids of stays or, with `by_patient`, those of patients."""

    def __init__(self, stays: Stays, by_patient: bool) -> None:
        self.stays, self.by_patient = stays, by_patient
        self._ids = id_text(stays.table["subject_id" if by_patient else "stay_id"])
        self._firsts = self._ids.to_frame("id").with_row_index().unique("id", keep="first")

    def find(self, ids: pl.Series, time: Moments) -> pl.Series:
        """Return each row's position in the stays, or null."""
        return self._stays_at(ids, time) if self.by_patient else self._positions(ids)

    def patients(self, ids: pl.Series) -> pl.Series:
        return self.stays.table["subject_id"].gather(self._positions(ids))

    def _positions(self, ids: pl.Series) -> pl.Series:
        """Return where each id first stands among the stays' ids, or null."""
        runs = ids.rle().struct.unnest()  # most exports keep the rows of one stay together
        spellings = runs["value"].alias(ids.name).unique()
        known = self._firsts
        found = id_text(spellings).replace_strict(known["id"], known["index"], default=None)
        positions = runs["value"].replace_strict(spellings, found, return_dtype=pl.UInt32)
        return positions.gather(ids.rle_id())

    def _stays_at(self, patients: pl.Series, time: Moments) -> pl.Series:
        """Return each patient's stay that began last before a time, or else their first."""
        admitted = self.stays.admitted
        if not admitted or admitted.on_calendar != time.on_calendar:
            raise InputError(
                f"Beside a patient's id, the {time.name} must tell the stay. Write it like "
                "admitted in the stays table, or name a column of stays as stay_id."
            )
        starts = pl.DataFrame({"first": self._positions(self._ids), "ticks": admitted.ticks})
        starts = starts.with_row_index("stay").drop_nulls().sort("ticks")
        rows = pl.DataFrame({"first": self._positions(patients), "ticks": time.ticks})
        rows = rows.with_row_index().sort("ticks")
        found = rows.join_asof(starts, on="ticks", by="first", check_sortedness=False).sort("index")
        earliest = starts.unique("first", keep="first")
        fallback = found["first"].replace_strict(earliest["first"], earliest["stay"], default=None)
        return found["stay"].fill_null(fallback)
