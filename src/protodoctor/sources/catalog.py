"""The sources, protocols and item maps that config/ describes."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from protodoctor.core.concepts import concept_named
from protodoctor.core.errors import InputError
from protodoctor.core.files import CONFIG, read_config, read_json, resolve
from protodoctor.core.schema import Record, Schema, Static, Variable

Kind = Literal["id", "number", "time", "text"]


class Table(Record):
    """The columns to read from one raw table. `extras` are read where they are present."""

    columns: dict[str, Kind]
    extras: dict[str, Kind] = {}
    aliases: dict[str, str] = {}  # the name that a column has in some releases
    key: str | None = None  # a column whose values must be unique
    optional: bool = False
    events: bool = False  # it is too big to hold, so a job of its own scans it
    only_for: str | None = None  # it is read only if this concept is added


class Source(Record):
    """One file of config/sources. With `like`, a file starts from another one's keys."""

    title: str
    credit: str
    reader: str  # a module with a function `read`: see sources/contract.py
    variables: str | None = None  # its map in config/variables, unless the reader makes a schema
    files: list[str] = []  # patterns for the names in `data` that it reads, or absolute paths
    describe: str | None = None  # module:function, where the keys depend on the user's files
    protocols: list[str] = ["corrected"]
    splits: list[str] = ["hash"]  # the first is the default
    split_lists: bool = False  # its official split is the benchmark's lists of patients
    credentialed: bool
    facts: list[str]  # the columns of its stays from which tasks make labels
    statics: list[str] = []  # the names of its static values; a map supplies them
    default_task: str
    tasks: dict[str, dict[str, Any]] = {}  # those that its files define, as in config/tasks.yaml
    task_hours: dict[str, int] = {}  # for a task whose labels hold for one hour only, that hour
    longest_window: int | None = None  # hours
    releases: dict[int, str] = {}  # names of its releases, by their number of ICU stays
    tables: dict[str, Table] = {}  # for data in MIMIC's layout, which is read table by table

    @property
    def event_tables(self) -> list[str]:
        return [name for name, table in self.tables.items() if table.events]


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
    read: Literal["number", "plain_decimal", "before_slash", "after_slash", "words", "bounded"] = (
        "number"
    )
    convert: list[Conversion] = []
    ties_as_text: bool = False
    laboratory: bool = False  # a value is not known until it is stored
    bedside: list[int] = []  # those of a laboratory variable's items that are read at the bed
    arterial_by: list[int] = []  # items that name the specimen, which must not be venous


class Protocol(Record):
    """One source's variables under one protocol, and the switches of config/protocols.yaml."""

    name: str
    description: Schema
    readings: list[Reading] = []  # in the order of the variables
    drop_flagged_errors: bool
    exclude_early_deaths: bool  # a patient who has died by the prediction time is left out
    shortest_stay: int  # a shorter window is cut from the cohort of this many hours
    size_before_admission: bool  # a height or weight from just before it counts as that of hour 0
    alerts: list[str] = []  # what went wrong when the source's values were cleaned

    @classmethod
    def read(cls, path: Path) -> "Protocol":
        """Read the protocol.json that lies beside a source's stays and events."""
        return cls(**read_json(path))


def source_names() -> list[str]:
    return sorted(path.stem for path in (CONFIG / "sources").glob("*.yaml"))


def load_source(
    name: str, data: str | None = None, dataset: str | None = None, *added: str
) -> Source:
    """Return a source as a run with the settings data, dataset and add_variables reads it.

    The function that `describe` names takes the source and the two paths, and returns the source
    with what the user's files say: its title, facts, statics and files.
    """
    entry = read_config(f"sources/{name}")
    if "like" in entry:
        entry = read_config(f"sources/{entry.pop('like')}") | entry
    source = Source(**entry)
    needed = {None, *(concept_named(concept).name for concept in added)}
    source.tables = {n: table for n, table in source.tables.items() if table.only_for in needed}
    if source.variables:
        source.statics = [static.name for static in load_statics(source.variables)]
    if source.describe and data:
        return resolve(source.describe)(source, Path(data), Path(dataset) if dataset else None)
    return source


def load_protocol(file: str, name: str, *added: str) -> Protocol:
    """Resolve a file of config/variables for one protocol, with the concepts that are added."""
    content, protocols = _read_map(file), read_config("protocols")
    variables, readings = [], []
    for entry in content["variables"] + added_entries(file, *added):
        keys = {k: v for k, v in entry.items() if k not in protocols} | entry.get(name, {})
        keys["items"] = keys.get("items", []) + keys.pop("add_items", [])
        if "add_words" in keys:
            keys["words"] = keys["words"] | keys.pop("add_words")
        readings.append(Reading(**{k: keys.pop(k) for k in Reading.model_fields if k in keys}))
        variables.append(Variable.of(**keys) if "concept" in keys else Variable(**keys))
    return make_protocol(name, variables, load_statics(file), readings)


def make_protocol(
    name: str,
    variables: list[Variable],
    statics: list[Static],
    readings: list[Reading] | None = None,
) -> Protocol:
    """Put variables under the switches of one protocol."""
    switches = read_config("protocols")[name]
    schema = Schema(variables=variables, statics=statics, apply_limits=switches.pop("apply_limits"))
    return Protocol(name=name, description=schema, readings=readings or [], **switches)


def added_entries(file: str, *added: str) -> list[dict[str, Any]]:
    """Return a map's entries for the concepts that a user adds to its default variables."""
    if not added:
        return []
    offered = {e["concept"]: e for e in _read_map(file).get("more_variables", [])}
    default = load_protocol(file, "corrected").description
    wanted = [concept_named(name).name for name in added]
    if lacking := [name for name in wanted if name not in offered and not default.find(name)]:
        choice = f"It can add: {', '.join(offered)}." if offered else "All that it has is read."
        raise InputError(f"add_variables: this source has no {', '.join(lacking)}. {choice}")
    return [entry for name, entry in offered.items() if name in wanted]


def load_items(source: str, *added: str) -> list[int]:
    """Return the item ids that any of the source's protocols maps."""
    entry = load_source(source)
    protocols = [load_protocol(str(entry.variables), name, *added) for name in entry.protocols]
    readings = [reading for protocol in protocols for reading in protocol.readings]
    return sorted({item for reading in readings for item in reading.items + reading.arterial_by})


def load_statics(file: str) -> list[Static]:
    entries = _read_map(file)["statics"]
    return [Static.of(**entry) if "concept" in entry else Static(**entry) for entry in entries]


@cache
def _read_map(file: str) -> Any:
    """Return a file of config/variables, which its callers must not change."""
    return read_config(f"variables/{file}")
