"""Put together the draft for a folder of tables, or for a MEDS folder."""

import re
from pathlib import Path

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.sources.draft.events import Owners, draft_events, shared_name_lines
from protodoctor.sources.draft.lines import guess, listed, text
from protodoctor.sources.draft.samples import Sample, read_samples
from protodoctor.sources.draft.stays import (
    find_stay_table,
    outcome_lines,
    patient_column,
    stay_lines,
)
from protodoctor.sources.meds.folder import MedsFolder, StayCodes, is_meds
from protodoctor.sources.meds.stays import covers
from protodoctor.sources.tables.census import ENOUGH_PATIENTS
from protodoctor.sources.tables.times import Calendar

HEAD = [
    "# A draft. Check each line that says GUESS, and save it in the folder as dataset.yaml.",
    "# docs/own-data.md describes every key.",
]
VARIABLES = "variables:  # a name without a line, unless it is a concept's, is counted and left out"
TWO_WAYS = "# day_first: true  # FILL IN, true or false: the dates do not show which comes first"
MOST_MEDS_ROWS = 2_000_000
MEDS_WORDS = {
    "admitted": r"^(icu|unit).?adm",
    "discharged": r"^(icu|unit).?dis",
    "entered_hospital": r"^hosp\w*adm",
    "left_hospital": r"^hosp\w*dis",
    "female": r"^(gender|sex)//(f|female|vrouw)$",
    "male": r"^(gender|sex)//(m|male|man)$",
}


def inspect_folder(folder: Path) -> str:
    """Return a draft dataset.yaml. It quotes only headers, and words that ten patients share."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds the tables.")
    lines = _meds_lines(folder) if is_meds(folder) else _table_lines(folder)
    return "\n".join([*HEAD, *lines]) + "\n"


def _table_lines(folder: Path) -> list[str]:
    samples, unread = read_samples(folder)
    found = find_stay_table(samples)
    if not found:
        raise InputError(
            f"{folder} has no table with a header and a row for each ICU stay. Put one there, as "
            "CSV, gzipped CSV, Parquet or xlsx, beside the tables of measurements."
        )
    stays, stay_id = found
    patient = patient_column(stays, stay_id) or stay_id
    owners = [
        Owners(key, stays.ids(column), stays.ids(patient))
        for key, column in {"stay_id": stay_id, "subject_id": patient}.items()
    ]
    events, remarks = [], []
    variables: dict[str, str] = {}
    dates = [(stays, stays.rows.columns)]
    for table in (sample for sample in samples if sample is not stays):
        draft = draft_events(table, owners)
        if not draft:
            remarks.append(
                f"# Not used, for it lacks a stay's id, a time or measurements: {text(table.file)}"
            )
            continue
        events += draft.lines
        variables |= draft.variables
        dates.append((table, [draft.time_column]))
        if not table.is_whole:
            remarks.append(f"# Only the start of {text(table.file)} was looked at.")
    if unread:
        remarks.append("# Some files are not used, for they are no table with a header.")
    return [
        f"title: {text(folder.resolve().name)}",
        *([TWO_WAYS] if any(_is_unclear(*dated) for dated in dates) else []),
        *stay_lines(stays, stay_id),
        *outcome_lines(stays),
        "events:",
        *(events or ["  # - {file: , stay_id: , time: , variable: , value: }  # FILL IN"]),
        VARIABLES,
        *_active_first(variables),
        *remarks,
    ]


def _is_unclear(table: Sample, columns: list[str]) -> bool:
    try:
        Calendar().order_of([table.rows[c] for c in columns if table.holds_dates(c)], table.file)
    except InputError:
        return True
    return False


def _active_first(variables: dict[str, str]) -> list[str]:
    return sorted(variables.values(), key=lambda line: line.lstrip().startswith("#"))


def _meds_lines(root: Path) -> list[str]:
    folder, pieces = MedsFolder(root), []
    folder.description = None  # it may be the empty file that this draft is about to fill
    for rows in (rows for shard in folder.shards for rows in folder.rows(shard)):
        pieces.append(rows.select(name="code", cell="numeric_value", patient="subject_id"))
        if sum(map(len, pieces)) > MOST_MEDS_ROWS:
            break
    rows = pl.concat(pieces).drop_nulls("name")
    stems = rows.with_columns(pl.col("name").str.split("//").list.first())
    patients = pl.concat([stems, rows]).group_by("name").agg(pl.col("patient").n_unique())
    codes = patients.filter(pl.col("patient") >= ENOUGH_PATIENTS)["name"].sort().to_list()
    lines = [
        "# It is for source=meds.",
        f"title: {text(folder.name or root.resolve().name)}",
        "stays:",
    ]
    for key, pattern in MEDS_WORDS.items():
        found = [code for code in codes if re.search(pattern, code.lower())]
        found = [code for code in found if not any(covers(o, code) for o in found if o != code)]
        usual = listed(getattr(StayCodes(), key))
        lines.append(
            guess(f"  {key}: {listed(found)}", "from the codes' names")
            if found
            else f"  # {key}: {usual}  # FILL IN"
        )
    if "mimic" in folder.name.lower():
        return [*lines, "# MIMIC-IV's codes are mapped already. Further ones go under variables."]
    return [*lines, VARIABLES, *_active_first(shared_name_lines(rows.drop_nulls("cell"), False))]
