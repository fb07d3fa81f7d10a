"""Gather the mapped values of all event tables, judge their units, and make the schema."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from protodoctor.core.concepts import load_concepts
from protodoctor.core.errors import InputError
from protodoctor.core.schema import Variable
from protodoctor.sources.files.cells import BLANKS
from protodoctor.sources.tables.census import Census
from protodoctor.sources.tables.names import Meaning, Vocabulary
from protodoctor.sources.tables.pieces import encoded
from protodoctor.sources.tables.units import find_misfit
from protodoctor.sources.tables.values import Channel, NumberReader

MOST_CHANNELS = 10_000
NO_UNIT = [*BLANKS, "-", "none", "unk", "unknown"]


@dataclass(frozen=True)
class Gathered:
    variables: list[Variable]
    events: dict[str, pl.DataFrame]  # by variable: `stay` as a position, hours, value, maybe known
    dropped: dict[str, int]
    alerts: list[str]
    notes: list[str]


class Measurements:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._meanings: dict[str, list[Meaning]] = {}
        self._channels: list[Channel] = []
        self._positions: dict[tuple[str, str], list[int]] = {}
        self._rows: dict[int, list[pl.DataFrame]] = defaultdict(list)
        self.census = Census(lambda name: bool(self.meanings(name)))

    def meanings(self, name: str) -> list[Meaning]:
        if name not in self._meanings:
            self._meanings[name] = self.vocabulary.meanings(name.strip())
        return self._meanings[name]

    def add(self, rows: pl.DataFrame, numbers: NumberReader) -> None:
        """Take rows of mapped names: `stay`, `hours`, `name`, `cell`, maybe `unit` and `known`."""
        if rows.is_empty():
            return
        names, name = encoded(rows["name"])
        pair, units = name.cast(pl.Int64), pl.Series([""])
        if "unit" in rows:
            units, unit = encoded(rows["unit"].fill_null(""))
            pair = pair * len(units) + unit
        pairs = pair.unique().to_list()
        channels = [self._channels_of(names[k // len(units)], units[k % len(units)]) for k in pairs]
        rows = rows.drop("name", "unit", strict=False)
        for side in range(max(map(len, channels))):  # a pressure such as 120/80 is read twice
            own = [positions[side] if side < len(positions) else None for positions in channels]
            channel = pair.replace_strict(pairs, own, return_dtype=pl.UInt32)
            self._store(rows.with_columns(channel=channel).drop_nulls("channel"), numbers)

    def add_column(self, name: str, meaning: Meaning, cells: pl.Series, file: object) -> None:
        """Take a column of the stays table as measurements on admission."""
        self._channels.append(Channel(name, meaning))
        rows = cells.to_frame("cell").with_row_index("stay").drop_nulls()
        rows = rows.with_columns(hours=0.0, channel=pl.lit(len(self._channels) - 1, pl.UInt32))
        self._store(rows, NumberReader(file))

    def _channels_of(self, name: str, unit: str) -> list[int]:
        if (name, unit) not in self._positions:
            start = len(self._channels)
            stated = unit.strip() if unit.strip().lower() not in NO_UNIT else None
            self._channels += [
                Channel(name.strip(), meaning, stated) for meaning in self.meanings(name)
            ]
            self._positions[name, unit] = list(range(start, len(self._channels)))
            if len(self._channels) > MOST_CHANNELS:
                raise InputError(
                    f"The events have over {MOST_CHANNELS:,} pairs of a mapped name and a unit. "
                    "Check the column that dataset.yaml names as unit."
                )
        return self._positions[name, unit]

    def _store(self, rows: pl.DataFrame, numbers: NumberReader) -> None:
        values = numbers.read(rows["cell"], rows["channel"], self._channels)
        rows = rows.select("channel", "stay", "hours", "^known$", value=values)
        for (position,), own in rows.partition_by(
            "channel", as_dict=True, include_key=False
        ).items():
            converted = self._channels[position].converted(pl.col("value"))
            self._rows[position].append(own.with_columns(value=converted))

    @property
    def keys(self) -> set[str]:
        """The concepts, and the new variables, that have rows so far."""
        return {self._channels[position].meaning.key for position in self._rows}

    def gather(self) -> Gathered:
        """Hand over all values, less those that do not fit their unit and copies of an amount."""
        found = Gathered([], {}, {"do not fit their unit": 0, "copy of an amount": 0}, [], [])
        if self.vocabulary.unseen:
            unseen = ", ".join(self.vocabulary.unseen)
            found.alerts.append(f"No table has {unseen}, which dataset.yaml lists.")
        by_variable: dict[str, list[tuple[Meaning, pl.DataFrame]]] = defaultdict(list)
        for position in sorted(self._rows, key=lambda position: self._channels[position].name):
            channel = self._channels[position]
            rows = _fitting(channel, pl.concat(self._rows.pop(position), how="diagonal"), found)
            if rows.height:
                by_variable[channel.meaning.key].append((channel.meaning, rows))
        for key in sorted(by_variable, key=_place_in_schema):
            meanings, frames = zip(*by_variable.pop(key), strict=True)
            variable, rows = self._naming(meanings).variable, pl.concat(frames, how="diagonal")
            if variable.name in found.events:
                raise InputError(f"Two variables would be named {variable.name}. Rename one.")
            # A row that was exported twice would double an amount.
            kept = rows.unique(["stay", "hours", "value"]) if variable.summed else rows
            found.dropped["copy of an amount"] += rows.height - kept.height
            found.variables.append(variable)
            found.events[variable.name] = kept
        return found

    def _naming(self, meanings: Sequence[Meaning]) -> Meaning:
        """Of a variable's names, the first in dataset.yaml stays, or else the first by alphabet."""
        listed = (meaning for own in self.vocabulary.listed.values() for meaning in own)
        by_alphabet = min(meanings, key=lambda meaning: (meaning.is_listed, meaning.variable.name))
        return next((meaning for meaning in listed if meaning in meanings), by_alphabet)


def _place_in_schema(key: str) -> tuple[int, str]:
    """Variables stand in the order of the dictionary, whatever the order of files and rows."""
    order = list(load_concepts())
    return order.index(key) if key in order else len(order), key


def _fitting(channel: Channel, rows: pl.DataFrame, found: Gathered) -> pl.DataFrame:
    """Return a channel's rows that fit its unit. The others are counted and named in `found`."""
    kept, misfit, concept = rows, find_misfit(channel, rows), channel.meaning.concept
    if misfit:
        kept = (
            rows.filter(pl.col("value").is_between(*misfit.keep)) if misfit.keep else rows.clear()
        )
        found.alerts.append(misfit.alert(channel))
    elif channel.has_unknown_unit and concept.other_units:
        unit = concept.unit or "the concept"
        found.notes.append(
            f"A unit of {channel.name} is unknown. Its values fit {unit}, and are kept."
        )
    found.dropped["do not fit their unit"] += rows.height - kept.height
    return kept
