"""From a stays table and event tables to a source's records. Nothing here opens a file."""

from typing import Any

import polars as pl

from protodoctor.core.concepts import concept_named
from protodoctor.core.errors import InputError
from protodoctor.core.files import read_config
from protodoctor.core.schema import Schema, Static, Variable
from protodoctor.sources.catalog import Source
from protodoctor.sources.contract import Records, Tallies
from protodoctor.sources.files.cells import is_blank
from protodoctor.sources.files.loose import tidy
from protodoctor.sources.tables.census import Census
from protodoctor.sources.tables.description import Dataset, Quantity, StayTable, VariableEntry
from protodoctor.sources.tables.events import EventReader
from protodoctor.sources.tables.measurements import Gathered, Measurements
from protodoctor.sources.tables.names import Vocabulary, meanings_of
from protodoctor.sources.tables.pieces import Table
from protodoctor.sources.tables.stays import (
    STANDARD_OUTCOMES,
    Stays,
    facts_of,
    outcome_facts,
    read_stays,
    statics_of,
)
from protodoctor.sources.tables.times import Calendar

SIZES = ("height", "weight")
MOST_STAYS = 1_000_000


def described_source(source: Source, dataset: Dataset) -> Source:
    """Return the source with what dataset.yaml says of it, and refuse what that gets wrong."""
    Vocabulary(dataset.variables)
    statics = [static.name for static in statics_of(dataset.stays)]
    statics += [name for name in SIZES if getattr(dataset.stays, name)]
    update: dict[str, Any] = {
        "title": dataset.title,
        "facts": facts_of(dataset),
        "statics": statics,
    }
    update["splits"] = ["official", "hash"] if dataset.stays.split else ["hash"]
    # An outcome that is one of our tasks under another spelling is a task under both.
    facts, ours = outcome_facts(dataset), read_config("tasks")
    update["tasks"] = {
        name: ours[fact.replace("_", "-")]
        for name, fact in facts.items()
        if fact in STANDARD_OUTCOMES and name not in ours
    }
    return source.model_copy(update=update)


def read_records(
    dataset: Dataset, stay_table: Table, event_tables: list[Table], hours: int | None
) -> Records:
    """Read the first `hours` of each stay, or all of it, from tables that `dataset` describes."""
    calendar = Calendar(dataset.day_first, dataset.time_zone)
    stays = read_stays(_whole(stay_table), dataset, calendar, stay_table.name)
    measurements = Measurements(Vocabulary(dataset.variables))
    rows: Tallies = {}
    cells: Tallies = {}
    alerts = list(stays.alerts)
    for table, described in zip(event_tables, dataset.events, strict=True):
        reader = EventReader(table, described, stays, calendar, measurements, hours)
        reader.read()
        name = table.name if table.name not in rows else f"{table.name} ({len(rows) + 1})"
        rows[name] = dict(reader.rows)
        if reader.cells:
            cells[name] = dict(reader.cells)
        alerts += reader.alerts
    charted = measurements.keys
    for name in SIZES:
        if size := getattr(dataset.stays, name):
            _add_size(measurements, name, size, stays, stay_table.name)
    gathered = measurements.gather()
    schema, stays.table = _schema(gathered, charted, statics_of(dataset.stays), stays.table)
    tallies = {
        "Rows of the stays table": {stay_table.name: stays.tally},
        "Values of the stays table": _count_statics(stays, dataset.stays, schema),
        "Cells of the kept rows of wide tables": cells,
    }
    records = as_records(schema, stays.table, gathered, measurements.census, rows, tallies, alerts)
    records.notes.extend(stays.notes)
    return records


def as_records(
    schema: Schema,
    stays: pl.DataFrame,
    gathered: Gathered,
    census: Census,
    rows: Tallies,
    tallies: dict[str, Tallies],
    alerts: list[str],
) -> Records:
    """Give the gathered values their variables' names and their stays' ids."""
    alerts = list(dict.fromkeys(alerts + gathered.alerts))
    if not schema.variables:
        advice = "Map the tables' names under variables in dataset.yaml, and check their times."
        raise InputError(" ".join(["No measurement can be used.", *alerts, advice]))
    names, ids = pl.Enum(schema.names), stays["stay_id"].cast(pl.String)
    ids = ids.cast(pl.Enum(ids))  # far smaller than an id a row
    events = []
    for name in list(gathered.events):
        own = gathered.events.pop(name)  # so that no row is held twice
        owners = ids.gather(own["stay"])
        events.append(own.drop("stay").with_columns(stay_id=owners, variable=pl.lit(name, names)))
    return Records(
        schema,
        stays,
        pl.concat(events, how="diagonal", rechunk=False),
        rows,
        dropped=gathered.dropped,
        tallies={title: tally for title, tally in tallies.items() if tally},
        notes=list(dict.fromkeys(gathered.notes)),
        alerts=alerts,
        unmapped=census.unmapped,
        rare_names=census.rare_names,
    )


def require_added(records: Records, added: list[str]) -> None:
    """Every mapped variable is read anyway, so add_variables only insists on some."""
    if lacking := [name for name in added if not records.schema.find(concept_named(name).name)]:
        raise InputError(
            f"add_variables: the data have no usable {', '.join(lacking)}. Map the name that they "
            "use for it under variables in dataset.yaml, with its unit."
        )


def _count_statics(stays: Stays, described: StayTable, schema: Schema) -> Tallies:
    """Count what became of the cells of age, height and weight."""
    tallies = {}
    for static in schema.charted_statics:
        quantity = getattr(described, static.name)
        if quantity and static.limits:
            empty = int(is_blank(stays.cells[quantity.column]).sum())
            kept = int(stays.table[static.name].is_between(*static.limits).sum())
            tallies[static.label] = {
                "read": stays.table.height,
                "empty value": empty,
                "no plausible number": stays.table.height - empty - kept,
                "kept": kept,
            }
    return tallies


def _whole(table: Table) -> pl.DataFrame:
    pieces, rows = [], 0
    for piece in table.pieces():
        pieces.append(tidy(piece))
        rows += pieces[-1].height
        if rows > MOST_STAYS:
            raise InputError(
                f"{table.name} has over {MOST_STAYS:,} rows, the most that a stays table may "
                "have. Check that it is the table with a row a stay, or export fewer stays."
            )
    return pl.concat(pieces, how="diagonal_relaxed", rechunk=True)


def _add_size(
    measurements: Measurements, concept: str, size: Quantity, stays: Stays, file: str
) -> None:
    """Read a height or weight like any measurement, so that its unit is converted and judged."""
    [meaning] = meanings_of(size.column, VariableEntry(concept=concept, unit=size.unit))
    cells = stays.cells[size.column]
    cells = pl.select(pl.when(~is_blank(cells)).then(cells)).to_series()
    measurements.add_column(size.column, meaning, cells, file)


def _schema(
    gathered: Gathered, charted: set[str], statics: list[Static], stays: pl.DataFrame
) -> tuple[Schema, pl.DataFrame]:
    """A height or weight that no event table has is a column of the stays, and no variable."""
    variables: list[Variable] = []
    for variable in gathered.variables:
        if variable.concept in SIZES and variable.concept not in charted:
            rows = gathered.events.pop(variable.name)
            values = pl.repeat(None, stays.height, dtype=pl.Float64, eager=True)
            stays = stays.with_columns(
                values.scatter(rows["stay"], rows["value"]).alias(variable.concept)
            )
            statics = [*statics, Static.of(variable.concept)]
            continue
        variables.append(variable)
        if variable.concept in SIZES:
            statics = [*statics, Static.of(variable.concept, first_of=variable.name)]
    return Schema(variables=variables, statics=statics, apply_limits=True), stays
