"""Tell the rows of mapped names from the others, and count the others by name."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import polars as pl

from protodoctor.core.errors import InputError

MOST_NAMES = 100_000
ENOUGH_PATIENTS = 10  # a name that so many share is not one patient's text


class Census:
    """All names that the tables have shown so far."""

    def __init__(self, is_mapped: Callable[[str], bool]) -> None:
        self._test = is_mapped
        self._names = pl.Enum([])
        self._is_mapped, self._is_rare = np.zeros(0, bool), np.zeros(0, bool)
        self._rows = np.zeros(0, int)
        self._patients: dict[int, set[object]] = defaultdict(set)

    def mapped(
        self, names: pl.Series, patients_of: Callable[[pl.Series], pl.Series], place: str
    ) -> pl.Series:
        """Return whether each row's name is mapped. `patients_of` takes positions of rows."""
        codes = self._codes(names, place)
        self._rows += np.bincount(codes.drop_nulls().to_numpy(), minlength=len(self._rows))
        if self._is_rare.any():
            rare = pl.Series(self._is_rare).gather(codes).arg_true()
            rows = pl.DataFrame({"code": codes.gather(rare), "patient": patients_of(rare)})
            some = pl.col("patient").drop_nulls().unique().head(ENOUGH_PATIENTS)
            for code, patients in rows.group_by("code").agg(some).iter_rows():
                self._patients[code].update(patients)
                self._is_rare[code] = len(self._patients[code]) < ENOUGH_PATIENTS
        return pl.Series(self._is_mapped).gather(codes).fill_null(False)

    def is_mapped_column(self, name: str, cells: int) -> bool:
        """Count the filled cells of a wide table's column, whose name is no patient's text."""
        code = self._codes(pl.Series([name]), f"column {name}").item()
        self._rows[code] += cells
        self._is_rare[code] = False
        return bool(self._is_mapped[code])

    @property
    def unmapped(self) -> dict[str, int]:
        """The rows of each name that nothing maps, the commonest first."""
        rows: Counter[str] = Counter()
        for name, count, is_mapped in zip(
            self._names.categories, self._rows, self._is_mapped, strict=True
        ):
            if name.strip() and not is_mapped:
                rows[name.strip()] += int(count)
        return dict(sorted(rows.items(), key=lambda item: (-item[1], item[0])))

    @property
    def rare_names(self) -> list[str]:
        """The unmapped names that so few patients have that they may be those patients' text."""
        common = self._names.categories.filter(~self._is_rare).str.strip_chars()
        return sorted(self.unmapped.keys() - set(common))

    def _codes(self, names: pl.Series, place: str) -> pl.Series:
        names = names.cast(pl.String)
        coded = names.cast(self._names, strict=False)
        if coded.null_count() > names.null_count():
            new = names.filter(coded.is_null()).drop_nulls().unique()
            if len(self._rows) + len(new) > MOST_NAMES:
                raise InputError(
                    f"The {place} brings the names of variables to over {MOST_NAMES:,}. Check "
                    "that it holds names, and no values or free text."
                )
            is_mapped = np.array([self._test(name) for name in new])
            self._names = pl.Enum([*self._names.categories, *new])
            self._is_mapped = np.append(self._is_mapped, is_mapped)
            self._is_rare = np.append(self._is_rare, ~is_mapped)
            self._rows = np.append(self._rows, np.zeros(len(new), int))
            coded = names.cast(self._names)
        return coded.to_physical()
