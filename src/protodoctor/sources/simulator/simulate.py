"""Write raw MIMIC-III tables of invented patients, at any size, in bounded memory."""

from collections import Counter
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from isal import igzip

from protodoctor.core.progress import Ticker, log
from protodoctor.sources.catalog import Protocol
from protodoctor.sources.simulator.charts import added_rows, event_tables
from protodoctor.sources.simulator.patients import draw_stays, small_tables

PATIENTS_AT_A_TIME = 250
TRUTH_COLUMNS = ["stay_id", "course", "severity", "older", "male", "risk"]


def simulate(
    patients: int,
    seed: int,
    interaction: float,
    filler: float,
    world: dict[str, Any],
    protocol: Protocol,
    data: Path,
) -> None:
    """Write gzipped tables to the folder `data`, and beside them what was planted."""
    data.mkdir(parents=True, exist_ok=True)
    written: Counter[str] = Counter()
    truths, tick, variables = [], Ticker(), protocol.description.variables
    with ExitStack() as stack:
        files = {}
        for start in range(0, patients, PATIENTS_AT_A_TIME):
            rng = np.random.default_rng([seed, start])
            group = range(start, min(start + PATIENTS_AT_A_TIME, patients))
            stays = draw_stays(group, world, interaction, rng)
            truths.append(stays.select(TRUTH_COLUMNS))
            tables = small_tables(stays) | event_tables(stays, world, variables, filler, rng)
            tables |= _with_added(tables["LABEVENTS"], stays, world, protocol, [seed, start])
            if start == 0:
                tables["D_ICD_DIAGNOSES"] = pl.DataFrame({"icd9_code": ["0389"]})
            for name, rows in tables.items():
                if start == 0:
                    raw = stack.enter_context((data / f"{name}.csv.gz").open("wb"))
                    # No name or time in the header, so that equal tables are equal files.
                    packed = igzip.IGzipFile("", "wb", fileobj=raw, mtime=0)
                    files[name] = stack.enter_context(packed)
                files[name].write(_as_csv(rows, written[name], header=start == 0))
                written[name] += rows.height
            tick(f"{group.stop:,} of {patients:,} patients, {written.total():,} rows")
    pl.concat(truths).write_parquet(data / "truth.parquet")
    log.info(f"{patients:,} patients, {written.total():,} rows")


def _with_added(
    labs: pl.DataFrame,
    stays: pl.DataFrame,
    world: dict[str, Any],
    protocol: Protocol,
    seed: list[int],
) -> dict[str, pl.DataFrame]:
    """Return the tables that hold the added variables, whose draws change no other value."""
    tables = {"LABEVENTS": labs}
    for variable, reading in zip(protocol.description.variables, protocol.readings, strict=True):
        if variable.name == variable.concept:  # the default variables have MIMIC's own names
            item = reading.items[0]
            rows = added_rows(stays, variable, item, world, np.random.default_rng([*seed, item]))
            if reading.laboratory:
                both = [tables["LABEVENTS"], rows.drop("icustay_id")]
                tables["LABEVENTS"] = pl.concat(both, how="diagonal_relaxed")
            else:
                tables["OUTPUTEVENTS"] = rows
    return tables


def _as_csv(rows: pl.DataFrame, before: int, header: bool) -> bytes:
    numbered = rows.with_row_index("row_id", offset=before + 1).rename(str.upper)
    times = numbered.select(pl.col(pl.Datetime))
    buffer = BytesIO()
    numbered.with_columns(*map(_spelled, times)).write_csv(buffer, include_header=header)
    return buffer.getvalue()


def _spelled(times: pl.Series) -> pl.Series:
    """Return times as text. Spelling is slow, so each run of equal times is spelled once."""
    runs = times.rle_id()
    spellings = times.rle().struct.field("value").dt.to_string("%Y-%m-%d %H:%M:%S")
    return spellings.gather(runs).alias(times.name)
