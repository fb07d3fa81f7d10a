"""The sources, protocols and item maps that config/ describes."""

from typing import Literal

from protodoctor.core.files import read_config
from protodoctor.core.schema import Record, Schema, Static, Variable

Kind = Literal["id", "number", "time", "text", "any"]


class Table(Record):
    """The columns to read from one raw table. `extras` are read where they are present."""

    columns: dict[str, Kind]
    extras: dict[str, Kind] = {}
    key: str | None = None
    optional: bool = False


class Source(Record):
    title: str
    credit: str
    reader: str
    variables: str
    protocols: list[str]
    splits: list[str]
    credentialed: bool
    longest_window: int | None = None
    releases: dict[int, str] = {}
    tables: dict[str, Table] = {}
    event_tables: list[str] = []


class Conversion(Record):
    """A change of unit: (value - subtract) * multiply / divide, where every condition holds.

    `items` and `unit` are alternatives: either one selects a row.
    """

    items: list[int] = []
    unit: str | None = None
    unless_unit: str | None = None
    over: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    subtract: float = 0
    multiply: float = 1
    divide: float = 1
    round: bool = False


class Reading(Record):
    """Where one variable is charted, and how its text becomes a number."""

    items: list[int] = []
    read: Literal["number", "plain_decimal", "before_slash", "after_slash", "words"] = "number"
    convert: list[Conversion] = []
    ties_as_text: bool = False


class Protocol(Record):
    """One source's variables under one protocol; `readings` follows the variables' order."""

    description: Schema
    readings: list[Reading]
    drop_flagged_errors: bool
    require_diagnosis: bool
    exclude_early_deaths: bool


def load_sources() -> dict[str, Source]:
    return {name: Source(**entry) for name, entry in read_config("sources").items()}


def load_source(name: str) -> Source:
    return load_sources()[name]


def load_protocol(file: str, name: str) -> Protocol:
    """Resolve a file of config/variables for one protocol."""
    protocols = read_config("protocols")
    switches, content = protocols[name], read_config(f"variables/{file}")
    variables, readings = [], []
    for entry in content["variables"]:
        keys = {k: v for k, v in entry.items() if k not in protocols} | entry.get(name, {})
        keys["items"] = keys.get("items", []) + keys.pop("add_items", [])
        if "add_words" in keys:
            keys["words"] = keys["words"] | keys.pop("add_words")
        readings.append(Reading(**{k: keys.pop(k) for k in Reading.model_fields if k in keys}))
        variables.append(Variable.of(**keys))
    schema = Schema(
        variables=variables,
        statics=load_statics(file),
        apply_limits=switches.pop("apply_limits"),
    )
    return Protocol(description=schema, readings=readings, **switches)


def load_items(source: str) -> list[int]:
    """Return the item ids that any of the source's protocols maps."""
    entry = load_source(source)
    protocols = [load_protocol(entry.variables, name) for name in entry.protocols]
    return sorted({item for p in protocols for reading in p.readings for item in reading.items})


def load_statics(file: str) -> list[Static]:
    return [Static.of(**entry) for entry in read_config(f"variables/{file}")["statics"]]
