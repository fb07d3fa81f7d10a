"""What every source hands to the rest of the workflow, checked as it is written.

A source writes source.json and, in a folder for each protocol, four files.

- stays.parquet has a row a stay, sorted by id: `stay_id` and `subject_id` (see `ids`), the static
  values, the facts that the source lists, and a `keep_` column for each filter of its own.
  `care_unit`, `charting_system`, `site` and `official` (train, val or test) may be null.
- events.parquet has `stay_id`, `hours`, `variable` and `value`, sorted by the first three. It may
  have `known`, the hour at which a result was stored; read it through `cleaning.known_by`.
- protocol.json holds the schema and the protocol's switches.
- counts.json says what became of each table's rows and of each variable's values.

A source that one job can hold is a module with a function `read`, from a `Request` to `Records`.
`read_source` does all the rest.
"""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.files import resolve, write_json
from protodoctor.core.schema import Schema, Static
from protodoctor.sources.catalog import Protocol, Source, make_protocol
from protodoctor.sources.cleaning import EVENT_COLUMNS
from protodoctor.sources.files.checks import check_disk
from protodoctor.sources.files.locate import find_files
from protodoctor.sources.ids import opaque_ids
from protodoctor.sources.placing import place_and_clean

CONTEXT_COLUMNS = ["care_unit", "charting_system", "site", "official"]
UNUSABLE = ("no number or known category", "outside the limits")
FEWEST_FOR_AN_ALERT = 10  # values
Tallies = dict[str, dict[str, int]]


@dataclass(frozen=True)
class Request:
    """What a run asks of a reader."""

    source: Source
    data: Path
    hours: int | None  # how much of each stay is needed; None means all of it
    split: str
    dataset: Path | None = None
    add_variables: list[str] = field(default_factory=list)
    protocol: Protocol | None = None  # what the source's map describes, if it has one

    @property
    def files(self) -> list[Path]:
        """The files and folders that the source's patterns find in `data`."""
        return find_files(self.data, self.source.files)

    @property
    def mapped_schema(self) -> Schema:
        assert self.protocol, "the source names no map in config/variables"
        return self.protocol.description


@dataclass(frozen=True)
class Records:
    """What a reader found. Ids may be of any type, and nothing needs to be sorted or cleaned."""

    schema: Schema
    stays: pl.DataFrame  # categories as their codes; an unknown value is null
    events: pl.DataFrame  # the schema's names and units; a value that is no number is null
    rows: Tallies  # for each file of events, as `cleaning.drop_rows` counts them
    release: str | None = None
    notes: list[str] = field(default_factory=list)  # sentences for the data report
    alerts: list[str] = field(default_factory=list)  # those that stand at its top
    dropped: dict[str, int] = field(default_factory=dict)  # values of kept rows, by reason
    tallies: dict[str, Tallies] = field(default_factory=dict)  # further tables, by title
    unmapped: dict[str, int] = field(default_factory=dict)  # rows, by a name that nothing maps
    rare_names: list[str] = field(default_factory=list)  # those that may be one patient's text


@dataclass(frozen=True)
class Cleaned:
    """The content of a source's files."""

    stays: pl.DataFrame
    events: pl.DataFrame
    protocol: Protocol
    rows: Tallies
    values: Tallies


def read_source(
    source: Source,
    data: Path,
    hours: int | None,
    split: str,
    facts: Path,
    stays: Path,
    events: Path,
    description: Path,
    counts: Path,
    protocol: Protocol | None = None,
    dataset: Path | None = None,
    add_variables: list[str] | None = None,
) -> None:
    """Call the source's reader, clean what it found, and write the source's files."""
    request = Request(source, data, hours, split, dataset, add_variables or [], protocol)
    records: Records = resolve(f"{source.reader}:read")(request)
    check_disk(stays.parent, records.stays.height)
    found = clean_records(records, source, hours)
    found.stays.write_parquet(stays)
    write_events(
        found.events, found.protocol, found.rows, found.values, events, description, counts
    )
    reported = ("release", "notes", "tallies", "unmapped", "rare_names")
    write_json(facts, {name: getattr(records, name) for name in reported} | {"deaths": {}})


def clean_records(records: Records, source: Source, hours: int | None) -> Cleaned:
    """Check and clean what a reader found, keeping the first `hours` of each stay or all of it."""
    protocol = make_protocol("corrected", records.schema.variables, records.schema.statics)
    stays = checked_stays(records.stays, source, records.schema.statics)
    events, tally, values = place_and_clean(records.events, stays["stay_id"], protocol, hours)
    tally = {"read": tally.pop("read") + sum(records.dropped.values())} | records.dropped | tally
    protocol.alerts = records.alerts + _mostly_dropped(values)
    return Cleaned(stays, events, protocol, records.rows | {"events of all files": tally}, values)


def checked_stays(stays: pl.DataFrame, source: Source, statics: list[Static]) -> pl.DataFrame:
    """Check a source's stays, and give them their final form."""
    charted = [static for static in statics if static.first_of is None]
    promised = ["stay_id", "subject_id", *source.facts, *(static.name for static in charted)]
    if lacking := [name for name in promised if name not in stays]:
        raise ValueError(f"{source.reader} gave its stays no {', '.join(lacking)}")
    stays = stays.with_columns(
        opaque_ids(stays["stay_id"]),
        opaque_ids(stays["subject_id"]),
        *(_plausible(static) for static in charted),
        *(pl.lit(None, pl.String).alias(name) for name in CONTEXT_COLUMNS if name not in stays),
        pl.col("^keep_.*$").fill_null(False),
    )
    faults = {
        "have no id": stays["stay_id"].is_null(),
        "repeat the id of another": ~stays["stay_id"].is_first_distinct(),
        "have no patient id": stays["subject_id"].is_null(),
        "are in an official part other than train, val or test": ~stays["official"].is_in(
            ["train", "val", "test"]
        ),
    }
    for fault, applies in faults.items():
        if applies.any():
            raise InputError(f"{applies.sum():,} stays of {source.title} {fault}. Mend their rows.")
    return stays.sort("stay_id")


def write_events(
    cleaned: pl.DataFrame,
    protocol: Protocol,
    rows: Tallies,
    values: Tallies,
    events: Path,
    description: Path,
    counts: Path,
) -> None:
    """Check a protocol's cleaned events, and write them with their description and counts."""
    finite = pl.col("hours", "value").is_finite().fill_null(False).all()
    if not all(cleaned.select(finite).row(0)) or not cleaned["stay_id"].is_sorted():
        raise ValueError("cleaned events must be sorted, and have finite hours and values")
    for name, tally in rows.items():
        if 2 * tally["read"] != sum(tally.values()):
            raise ValueError(f"the rows of {name} that were kept and dropped do not add up")
    cleaned.select(*EVENT_COLUMNS, "^known$").write_parquet(events)
    alerts = protocol.alerts or _mostly_dropped(values)
    write_json(description, protocol.model_dump() | {"alerts": alerts})
    write_json(counts, {"rows": rows, "values": values})


def _mostly_dropped(values: Tallies) -> list[str]:
    """Name the variables of which so many values are unusable that a wrong unit is likely."""
    alerts = []
    for name, tally in values.items():
        unusable = sum(tally.get(reason, 0) for reason in UNUSABLE)
        if unusable > max(tally.get("kept", 0), FEWEST_FOR_AN_ALERT):
            alerts.append(
                f"Most values of {name} are no numbers or lie outside its plausible limits, and "
                "are left out. Check its unit."
            )
    return alerts


def eligible_stays(stays: pl.DataFrame) -> pl.DataFrame:
    """Return the stays that pass all of their source's own filters."""
    return stays.filter(pl.all_horizontal(True, pl.col("^keep_.*$")))


def _plausible(static: Static) -> pl.Expr:
    """Return a static value's column: an unknown category is 0, and a number lies in its limits."""
    value = pl.col(static.name)
    if static.categories:
        return value.fill_null(0).cast(pl.Int64)
    value = value.cast(pl.Float64).fill_nan(None)
    if static.limits:
        value = pl.when(value.is_between(*static.limits)).then(value)
    return value.clip(upper_bound=static.cap) if static.cap else value
