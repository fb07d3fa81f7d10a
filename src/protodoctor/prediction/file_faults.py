"""Faults that only many stays together can show, or that spoil a whole file."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from protodoctor.core.schema import Schema
from protodoctor.models.support import Support
from protodoctor.prediction.units import Scale
from protodoctor.prediction.value_faults import Fault

STAYS_COMPARED = 2000  # the first this many are set beside the training stays
FEWEST_STAYS = 10  # that show that an export lacks an organ
FEWEST_FAULTY = 3  # stays that show a file's unit, unless they are all of its stays


class FileEvidence:
    def __init__(self, schema: Schema, scales: dict[str, Scale], support: Support) -> None:
        self.schema, self.scales, self.support = schema, scales, support
        self.stays = 0
        self.stays_with: Counter[str] = Counter()
        self.stays_in_another_unit: Counter[str] = Counter()
        self.unit_reasons: dict[str, str] = {}
        self.medians: list[pl.DataFrame] = []

    def add(self, events: pl.DataFrame, faults: list[Fault]) -> None:
        """Take in the events of some whole stays, and the faults of their values."""
        series = events.group_by("stay_id", "variable")
        if self.stays < STAYS_COMPARED:
            held = series.agg(pl.col("value").median())
            self.medians.append(held)
        else:
            held = series.agg()
        self.stays += held["stay_id"].n_unique()
        self.stays_with.update(dict(held["variable"].value_counts().rows()))
        lasting = [fault for fault in faults if fault.unit_of and fault.is_lasting]
        self.stays_in_another_unit.update(str(fault.unit_of) for fault in lasting)
        self.unit_reasons |= {str(fault.unit_of): fault.reason for fault in lasting}

    def faults(self, file: str) -> list[str]:
        """Return what is wrong with the file as a whole."""
        units = dict(self._shifted()) | dict(self._mostly_faulty())
        problems = [f"{file}: {units[name]}" for name in sorted(units)]
        alike = [n for n in self.scales if self.scales[n].unit == "mg/dL" and self.stays_with[n]]
        if problems and (others := [name for name in alike if name not in units]):
            problems[-1] += f" Check the other units too: {', '.join(others)} must be in mg/dL."
        return problems + [
            f"{file}: none of its {self.stays:,} stays has a measurement of the {organ} group "
            f"({', '.join(names)}), which nine in ten training stays had. Add the missing "
            "variables, or fit the model to such data with `protodoctor evaluate --recalibrate`."
            for organ, names in self.absent_organs.items()
        ]

    def _mostly_faulty(self) -> Iterator[tuple[str, str]]:
        for name, faulty in self.stays_in_another_unit.items():
            if 2 * faulty > self.stays_with[name] and faulty >= min(FEWEST_FAULTY, self.stays):
                share = f"in {faulty:,} of {self.stays_with[name]:,} stays"
                yield name, f"{share}, {self.unit_reasons[name].removeprefix('its ')}"

    def _shifted(self) -> Iterator[tuple[str, str]]:
        if not self.medians:
            return
        for (name,), own in pl.concat(self.medians).group_by("variable"):
            scale = self.scales.get(name)
            if scale and (unit := scale.unit_of_many(own["value"].to_numpy())):
                yield name, (
                    f"the values of {name} fit those of the training stays only if they are in "
                    f"{unit}, a likely unit error. Convert them to {scale.unit or 'a fraction'}, "
                    "or name their unit in a column `unit`."
                )  # fmt: skip

    @property
    def absent_organs(self) -> dict[str, list[str]]:
        """The organs that training stays usually had and none here has, with their variables."""
        absent = {}
        for organ in self.support.usual_organs if self.stays >= FEWEST_STAYS else []:
            names = [variable.name for variable in self.schema.variables if variable.organ == organ]
            if not any(self.stays_with[name] for name in names):
                absent[organ] = names
        return absent
