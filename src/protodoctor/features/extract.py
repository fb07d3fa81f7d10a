"""Cut one cohort out of a source's stays and events, and write its folder."""

import hashlib
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.cohorts.filters import count, select_cohort
from protodoctor.cohorts.splits import PARTS, Split, assign
from protodoctor.core.files import write_json
from protodoctor.core.progress import log
from protodoctor.core.schema import Schema
from protodoctor.features.cohort import FORMAT_VERSION, Cohort
from protodoctor.features.events import to_file_form
from protodoctor.sources.catalog import Protocol
from protodoctor.sources.cleaning import EVENT_COLUMNS, INSTANT, known_by

STAY_COLUMNS = ["stay_id", "subject_id", "split", "mortality", "los_hours"]
CONTEXT_COLUMNS = ["care_unit", "charting_system"]  # for audits; never a model's input


def extract_cohort(
    all_stays: Path,
    all_events: Path,
    protocol: Path,
    hours: int,
    split: Split,
    lists: list[Path],
    stays: Path,
    events: Path,
    hourly: Path,
    columns: Path,
    cohort: Path,
) -> None:
    """Write the first `hours` of the stays that last long enough."""
    rules = Protocol.read(protocol)
    schema, shortest_stay = rules.description, max(hours, rules.shortest_stay)
    measured = pl.read_parquet(all_events)
    chosen, flow = select_cohort(pl.read_parquet(all_stays), measured, rules, shortest_stay)
    chosen = chosen.with_columns(assign(chosen, split, lists))
    if "los_hours" not in chosen:
        chosen = chosen.with_columns(los_hours=pl.lit(None, pl.Float64))
    features = cut_window(measured, chosen, schema, hours)
    table = chosen.select(STAY_COLUMNS).hstack(features.stays.drop("stay_id"))
    table = table.hstack(chosen.select(CONTEXT_COLUMNS))
    table.write_parquet(stays)
    to_file_form(features.events, schema).write_parquet(events)
    np.save(hourly, features.grid)
    write_json(columns, schema.columns)
    facts = {
        "format_version": FORMAT_VERSION,
        "hours": hours,
        "shortest_stay": shortest_stay,
        "split": split.model_dump(),
        "flow": flow,
        "parts": {part: count(table.filter(split=part)) for part in PARTS},
        "coverage": _coverage(features, table),
        "fingerprints": _fingerprints(features, table),
        "schema": schema.model_dump(),
    }
    write_json(cohort, facts)
    log.info(f"{table.height:,} stays, {len(features.series.row):,} measurements")


def cut_window(events: pl.DataFrame, stays: pl.DataFrame, schema: Schema, hours: int) -> Cohort:
    """Build the stays' features from events alone, through the code that `predict` runs."""
    events = known_by(events.filter(pl.col("stay_id").is_in(stays["stay_id"].implode())), hours)
    names = [static.name for static in schema.charted_statics]
    rows = (
        stays.select("stay_id", pl.col(names).cast(pl.Float64))
        .unpivot(index="stay_id")
        .drop_nulls()
        .with_columns(pl.col("variable").cast(pl.Enum(schema.names)), hours=0.0)
    )
    together = pl.concat([events, rows.select(EVENT_COLUMNS)]).sort(INSTANT)
    return Cohort.from_events(together, schema, hours)


def _coverage(cohort: Cohort, stays: pl.DataFrame) -> dict[str, dict[str, int]]:
    """Count, per charting system, its stays and those in which each variable was measured."""
    names = [variable.name for variable in cohort.schema.variables]
    seen = np.zeros((stays.height, len(names)), bool)
    seen[cohort.series.row, cohort.series.variable] = True
    systems = stays["charting_system"].fill_null("all").to_numpy()
    return {
        system: {"stays": int((systems == system).sum())}
        | dict(zip(names, seen[systems == system].sum(axis=0).tolist(), strict=True))
        for system in sorted(set(systems))
    }


def _fingerprints(cohort: Cohort, stays: pl.DataFrame) -> dict[str, str]:
    """Hash each stage's sorted content, so that the order of the raw rows does not matter."""
    series = cohort.series
    stages = {
        "stays and labels": [stays["stay_id"].to_numpy(), stays["mortality"].to_numpy()],
        "split": [(stays["split"] == part).to_numpy() for part in PARTS],
        # Single precision hides last-bit differences between processors.
        "events": [series.row, series.variable, np.array([series.hours, series.value], np.float32)],
        "hourly grid": [cohort.grid],
    }
    digests = {}
    for stage, arrays in stages.items():
        digest = hashlib.sha256()
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        digests[stage] = digest.hexdigest()[:16]
    return digests
