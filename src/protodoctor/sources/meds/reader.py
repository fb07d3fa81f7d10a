"""`source=meds`: a MEDS folder to stays and events."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from protodoctor.core.concepts import concept_named
from protodoctor.core.errors import InputError
from protodoctor.core.schema import Schema, Static
from protodoctor.sources.catalog import Protocol, Source, load_protocol, load_statics
from protodoctor.sources.contract import Records, Request, Tallies
from protodoctor.sources.meds.events import CodeReader
from protodoctor.sources.meds.folder import MedsFolder
from protodoctor.sources.meds.labels import (
    as_fact,
    fact_of,
    fixed_hours,
    place_labels,
    read_labels,
    task_entry,
)
from protodoctor.sources.meds.stays import find_stays
from protodoctor.sources.mimic.stays import code_statics
from protodoctor.sources.tables.measurements import Gathered
from protodoctor.sources.tables.names import Vocabulary
from protodoctor.sources.tables.records import SIZES, as_records, require_added
from protodoctor.sources.tables.stays import AGE_LIMITS

MIMIC_MAP = "mimic"
NO_STORE_TIMES = "MEDS gives a result one time, so it counts as known from that time on."


def describe(source: Source, data: Path, dataset: Path | None) -> Source:
    """Return the source with its title, its splits, its files and the tasks of its label files."""
    folder = MedsFolder(data, dataset)
    Vocabulary(folder.dataset.variables)
    labels = folder.label_files
    files = [folder.description, folder.metadata_file, folder.splits_file, data / "data"]
    files += labels.values()
    hours = fixed_hours(folder, labels)
    return source.model_copy(
        update={
            "title": folder.dataset.title or f"{folder.name or 'Own data'} in MEDS",
            "files": [str(path.absolute()) for path in files if path],
            "splits": ["official", "hash"] if folder.splits_file.is_file() else ["hash"],
            "statics": [static.name for static in _statics(folder)],
            "facts": [*source.facts, *map(fact_of, labels)],
            "tasks": {name: task_entry(name, is_hourly=name not in hours) for name in labels},
            "task_hours": hours,
        }
    )


def read(request: Request) -> Records:
    folder = MedsFolder(request.data, request.dataset)
    stays, labels = _stays(folder)
    mimic = _mimic_protocol(folder, request.add_variables) if folder.has_mimic_codes else None
    reader = CodeReader(folder, stays, mimic, request.hours)
    for shard in folder.shards:
        reader.read(shard)
    gathered = _with_mimic(reader.measurements.gather(), reader)
    statics = [static for static in _statics(folder) if not static.first_of]
    statics += [
        Static.of(variable.concept, first_of=variable.name)
        for variable in gathered.variables
        if variable.concept in SIZES
    ]
    schema = Schema(variables=gathered.variables, statics=statics, apply_limits=True)
    rows, tallies = {"data": dict(reader.rows)}, {"Rows of the label files": labels}
    records = as_records(schema, stays, gathered, reader.census, rows, tallies, _alerts(stays))
    records.notes.append(NO_STORE_TIMES)
    require_added(records, request.add_variables)
    settled = (pl.col("^rank$").fill_null(0), pl.col("^venous$").fill_null(False))
    return replace(records, events=records.events.with_columns(settled))


def _statics(folder: MedsFolder) -> list[Static]:
    if folder.has_mimic_codes:
        return load_statics(MIMIC_MAP)
    return [Static.of("sex"), Static.of("age", limits=AGE_LIMITS)]


def _stays(folder: MedsFolder) -> tuple[pl.DataFrame, Tallies]:
    """Return the stays with their splits and labels, and what became of each file's labels."""
    stays = find_stays(folder, folder.shards)
    if stays.is_empty():
        raise InputError(
            f"No event in {folder.root} has the code {' or '.join(folder.dataset.stays.admitted)}. "
            "Name the codes that begin and end a stay in dataset.yaml, as admitted and discharged "
            "under stays. `protodoctor inspect FOLDER` prints a draft."
        )
    stays, tallies = code_statics(stays, load_statics(MIMIC_MAP)), {}
    if folder.splits_file.is_file():
        stays = stays.join(folder.official_parts(), "subject_id", "left", maintain_order="left")
    for name, path in folder.label_files.items():
        placed, tallies[name] = place_labels(read_labels(path), stays)
        stays = stays.join(as_fact(placed, name), "stay_id", "left", maintain_order="left")
    return stays, tallies


def _mimic_protocol(folder: MedsFolder, added: list[str]) -> Protocol:
    """Return MIMIC's map, with the added concepts that dataset.yaml does not map itself."""
    listed = Vocabulary(folder.dataset.variables).listed.values()
    own = {meaning.key for meanings in listed for meaning in meanings}
    wanted = [name for name in added if concept_named(name).name not in own]
    return load_protocol(MIMIC_MAP, "corrected", *wanted)


def _with_mimic(own: Gathered, reader: CodeReader) -> Gathered:
    """Put MIMIC's variables first. A code that dataset.yaml maps to one of them joins it."""
    if not reader.mimic or not any(rows.height for rows in reader.mimic_events):
        return own
    variables = list(reader.mimic.description.variables)
    by_name = pl.concat(reader.mimic_events).partition_by(
        "variable", as_dict=True, include_key=False
    )
    reader.mimic_events.clear()
    events = {str(name): rows for (name,), rows in by_name.items()}
    names = {variable.concept: variable.name for variable in variables}
    for variable in own.variables:
        name = names.get(variable.concept, variable.name)
        if variable.concept not in names:
            variables.append(variable)
        both = [own.events[variable.name], events.get(name, pl.DataFrame())]
        events[name] = pl.concat(both, how="diagonal")
    return replace(own, variables=variables, events=events)


def _alerts(stays: pl.DataFrame) -> list[str]:
    ends = {
        "los_hours": ("an end", "discharged"),
        "mortality": ("a hospital discharge", "left_hospital"),
    }
    return [
        f"Most stays lack {what}. Name its code in dataset.yaml, as {key} under stays."
        for fact, (what, key) in ends.items()
        if 2 * stays[fact].null_count() > stays.height
    ]
