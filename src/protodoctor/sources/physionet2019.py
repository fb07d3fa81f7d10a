"""PhysioNet 2019's one file per stay, with a row an hour, to stays and events."""

import re
from collections import defaultdict

import numpy as np
import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.progress import log
from protodoctor.metrics.alarms import LABEL_LEAD
from protodoctor.sources.contract import Records, Request
from protodoctor.sources.files.archives import members

STAY_FILE = re.compile(r"p([0-9]{6})\.psv", re.IGNORECASE)
CONTEXT = ["Age", "Gender", "Unit1", "Unit2", "HospAdmTime", "ICULOS", "SepsisLabel"]
FIRST_OF_SITE_B = 100_000
IONISED, IONISED_BELOW = "Calcium_ionised", 2
AGAIN = "Fetch it again."
Lines = list[bytes]


def read(request: Request) -> Records:
    """Return the stays and events of every stay file in the folder, packed or not."""
    schema = request.mapped_schema
    series = [variable.name for variable in schema.variables if variable.name != IONISED]
    rows = _read_rows(_stay_files(request), series + CONTEXT)
    _check_hours_and_labels(rows)
    stays = _describe(rows, schema.static("icu_type").categories)
    events = pl.concat(_events_of(rows, name, pl.Enum(schema.names)) for name in series)
    cells = rows.height * len(series)
    tally = {"read": cells, "not measured": cells - events.height, "kept": events.height}
    log.info(f"{rows.height:,} hours of {stays.height:,} stays read")
    release = f"PhysioNet 2019, sets {', '.join(stays['site'].unique().sort())}"
    notes = [
        f"Calcium values below {IONISED_BELOW} are read as ionised calcium, in mmol/L.",
        "Set A comes from the hospital behind MIMIC, so it is no outside test of a MIMIC model.",
    ]
    return Records(schema, stays, events, {"cells of the stay files": tally}, release, notes)


def _stay_files(request: Request) -> dict[int, Lines]:
    """Return each stay's lines. A stay may be there twice, as it is beside its own archive."""
    files: dict[int, Lines] = {}
    for path in request.files:
        for name, content in members(path):
            match = STAY_FILE.fullmatch(name)
            if not match:
                continue
            lines = [line for line in content.splitlines() if line.strip(b" \t|")]
            if len(lines) < 2:
                raise InputError(f"{name} in {path} has no rows. {AGAIN}")
            if files.setdefault(int(match[1]), lines) != lines:
                raise InputError(f"{request.data} has two different {name}. Keep one of them.")
    if not files:
        raise InputError(
            f"{request.data} has no stay files such as p000001.psv. Put training_setA and "
            "training_setB there, as folders, .zip or .tar.gz, or check the setting data."
        )
    return files


def _read_rows(files: dict[int, Lines], columns: list[str]) -> pl.DataFrame:
    """Parse the files that share a header in one call."""
    by_header: dict[bytes, dict[int, Lines]] = defaultdict(dict)
    for stay, lines in sorted(files.items()):
        by_header[lines[0]][stay] = lines[1:]
    frames = [_parse(header, bodies, columns) for header, bodies in by_header.items()]
    return pl.concat(frames).sort("stay_id", "ICULOS")


def _parse(header: bytes, bodies: dict[int, Lines], columns: list[str]) -> pl.DataFrame:
    names = [name.strip('" ') for name in header.decode("utf-8-sig", "replace").split("|")]
    name = _file_name(next(iter(bodies)))
    if lacking := [column for column in columns if names.count(column) != 1]:
        raise InputError(
            f"{name} does not have one column {lacking[0]}. Its first line must name the "
            f"challenge's columns, with | between them. {AGAIN}"
        )
    types = {column: pl.Float64 if column in columns else pl.String for column in names}
    text = b"\n".join(line for lines in bodies.values() for line in lines)
    try:
        rows = pl.read_csv(text, separator="|", has_header=False, schema=types, null_values="NA")
        stay_ids = pl.Series(np.repeat(list(bodies), [len(lines) for lines in bodies.values()]))
        return rows.select(pl.col(columns).fill_nan(None)).with_columns(stay_id=stay_ids)
    except pl.exceptions.PolarsError:
        if len(bodies) > 1:  # one by one, to name the file
            return pl.concat(_parse(header, {s: lines}, columns) for s, lines in bodies.items())
        raise InputError(
            f"{name} has a row that is cut off, too long, or not all numbers. {AGAIN}"
        ) from None


def _check_hours_and_labels(rows: pl.DataFrame) -> None:
    hour, label = pl.col("ICULOS"), pl.col("SepsisLabel")
    is_first = pl.col("stay_id").ne_missing(pl.col("stay_id").shift())
    rules = {
        "a SepsisLabel that is missing, or not 0 or 1": label.is_in([0.0, 1.0]),
        "an ICULOS that is not a whole hour from 1 on": (hour >= 1) & (hour == hour.floor()),
        "an hour that is missing or repeated": is_first | (hour.diff() == 1),
        "a SepsisLabel that returns to 0": is_first | (label.diff() >= 0),
    }
    for fault, holds in rules.items():
        faulty = rows.select("stay_id", holds=holds.fill_null(False)).filter(~pl.col("holds"))
        if faulty.height:
            raise InputError(f"{_file_name(faulty['stay_id'][0])} has {fault}. {AGAIN}")


def _describe(rows: pl.DataFrame, units: dict[str, int]) -> pl.DataFrame:
    """Return a row a stay. Its static values are those of its first hour."""
    hour = pl.col("ICULOS")
    stays = rows.group_by("stay_id").agg(
        pl.col("Age", "Gender", "Unit1", "Unit2", "HospAdmTime").first(),
        first_hour=hour.min().cast(pl.Int64),
        last_hour=hour.max().cast(pl.Int64),
        sepsis_hours=hour.filter(pl.col("SepsisLabel") == 1).min() + LABEL_LEAD,
    )
    unit = (
        pl.when(pl.col("Unit1") == 1)
        .then(pl.lit("medical"))
        .when(pl.col("Unit2") == 1)
        .then(pl.lit("surgical"))
        .otherwise(pl.lit("unknown"))
    )
    return stays.select(
        "stay_id",
        "first_hour",
        "last_hour",
        "sepsis_hours",
        subject_id="stay_id",  # the challenge gives no patient id
        age="Age",
        sex=pl.col("Gender").replace_strict({0: 1, 1: 2}, default=None),
        icu_type=unit.replace_strict(units),
        hours_before_icu=(-pl.col("HospAdmTime")).clip(lower_bound=0),
        care_unit=unit,
        site=pl.when(pl.col("stay_id") < FIRST_OF_SITE_B).then(pl.lit("A")).otherwise(pl.lit("B")),
    )


def _events_of(rows: pl.DataFrame, column: str, names: pl.Enum) -> pl.DataFrame:
    """Return one column's measurements, each at the end of its hour."""
    variable = pl.lit(column, names)
    if column == "Calcium":
        is_ionised = pl.col("value") < IONISED_BELOW
        variable = pl.when(is_ionised).then(pl.lit(IONISED, names)).otherwise(variable)
    measured = rows.select("stay_id", hours="ICULOS", value=column).drop_nulls("value")
    return measured.with_columns(variable=variable)


def _file_name(stay: int) -> str:
    return f"p{stay:06}.psv"
