"""Cut one cohort out of a source's stays and events, and write its folder."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.cohorts.filters import Flow, count, select_cohort
from protodoctor.cohorts.hours import select_hours
from protodoctor.cohorts.splits import PARTS, Split, assign
from protodoctor.cohorts.tasks import Identity
from protodoctor.core.files import write_json
from protodoctor.core.formats import COHORT_FORMAT
from protodoctor.core.progress import log
from protodoctor.core.schema import Schema
from protodoctor.features.alerts import find_alerts
from protodoctor.features.cohort import Cohort
from protodoctor.features.events import stay_rows, to_file_form
from protodoctor.features.hourly import HourlyCohort, hourly_schema
from protodoctor.features.scaling import encode_statics
from protodoctor.sources.catalog import Protocol
from protodoctor.sources.cleaning import EVENT_COLUMNS, INSTANT, as_known, known_by

# Beside the static values, stays.parquet describes each stay by these. No model reads them.
FACT_COLUMNS = {"mortality": pl.Int8, "los_hours": pl.Float64}
CONTEXT_COLUMNS = ["care_unit", "charting_system", "site"]


def extract_cohort(
    all_stays: Path,
    all_events: Path,
    protocol: Path,
    facts: Path,
    identity: Identity,
    split: Split,
    lists: list[Path],
    stays: Path,
    events: Path,
    labels: Path,
    hourly: Path,
    columns: Path,
    cohort: Path,
) -> None:
    """Write the folder of a cohort."""
    identity.origin = identity.origin.with_release(facts)
    listed, measured = (pl.read_parquet(path, glob=False) for path in (all_stays, all_events))
    built = build_cohort(listed, measured, Protocol.read(protocol), identity, split, lists)
    del measured
    built.stays.write_parquet(stays)
    built.samples.write_parquet(labels)
    # As text, all events at once would take several times their memory.
    to_file_form(built.events.lazy(), built.schema).sink_parquet(events)
    if isinstance(built, HourlyCohort):
        np.save(hourly, built.timeline.charted)
        write_json(columns, [variable.name for variable in built.schema.variables])
    else:
        np.save(hourly, built.grid)
        write_json(columns, built.schema.columns)
    write_json(cohort, built.facts)
    log.info(f"{built.stays.height:,} stays, {len(built.series.row):,} measurements")


def build_cohort(
    stays: pl.DataFrame,
    events: pl.DataFrame,
    protocol: Protocol,
    identity: Identity,
    split: Split,
    lists: list[Path],
) -> Cohort:
    """Choose, label and split a source's stays, and cut their events at the window's end."""
    hours = identity.hours
    if hours is None:
        return _build_hourly(stays, events, protocol, identity, split, lists)
    chosen, flow = select_cohort(stays, events, protocol, hours, identity.task, identity.where)
    chosen = chosen.with_columns(assign(chosen, split, lists))
    cohort = cut_window(events, chosen, protocol.description, hours)
    cohort.stays = stay_table(chosen, cohort.stays)
    cohort.samples = chosen.select("stay_id", "hours", "label")
    cohort.facts = describe(cohort, chosen, protocol, identity, split, flow)
    cohort.facts["shortest_stay"] = max(hours, protocol.shortest_stay)
    cohort.facts["fingerprints"]["hourly grid"] = _fingerprint(cohort.grid)
    return cohort


def _build_hourly(
    stays: pl.DataFrame,
    events: pl.DataFrame,
    protocol: Protocol,
    identity: Identity,
    split: Split,
    lists: list[Path],
) -> HourlyCohort:
    """Keep whole stays, with each result at the hour at which it became known."""
    task, schema, events = identity.task, hourly_schema(protocol.description), as_known(events)
    chosen, samples, flow = select_hours(stays, events, protocol, task, identity.where)
    chosen = chosen.with_columns(assign(chosen, split, lists))
    cohort = HourlyCohort.at(samples, with_statics(events, chosen, schema), schema, identity)
    event = pl.col(task.event) if task.event and task.event in chosen else pl.lit(None)
    event_hours = chosen.with_columns(event_hours=event.cast(pl.Float64))["event_hours"]
    cohort.stays = stay_table(chosen, cohort.stays).with_columns(event_hours)
    cohort.facts = describe(cohort, chosen, protocol, identity, split, flow)
    cohort.facts["samples"] = {"hours": len(cohort), "positive": int(cohort.labels.sum())}
    cohort.facts["fingerprints"]["hours"] = _fingerprint(cohort.sample_hours)
    return cohort


def stay_table(chosen: pl.DataFrame, statics: pl.DataFrame) -> pl.DataFrame:
    """Return the content of stays.parquet."""
    facts = [
        pl.col(name) if name in chosen else pl.lit(None, kind).alias(name)
        for name, kind in FACT_COLUMNS.items()
    ]
    table = chosen.select("stay_id", "subject_id", "split", *facts)
    return table.hstack(statics.drop("stay_id")).hstack(chosen.select(CONTEXT_COLUMNS))


def describe(
    cohort: Cohort,
    chosen: pl.DataFrame,
    protocol: Protocol,
    identity: Identity,
    split: Split,
    flow: Flow,
) -> dict[str, Any]:
    """Return the content of cohort.json. `chosen` has each stay's split and label."""
    return {
        "format_version": COHORT_FORMAT,
        **identity.model_dump(),
        "split": split.model_dump(),
        "flow": flow,
        "parts": {part: count(chosen.filter(split=part)) for part in PARTS},
        "coverage": _coverage(cohort),
        "alerts": find_alerts(cohort.events, protocol),
        "fingerprints": _fingerprints(cohort),
        "schema": cohort.schema.model_dump(),
    }


def cut_window(events: pl.DataFrame, stays: pl.DataFrame, schema: Schema, hours: int) -> Cohort:
    """Build the stays' features from events alone, through the code that `predict` runs."""
    return Cohort.from_events(with_statics(known_by(events, hours), stays, schema), schema, hours)


def with_statics(events: pl.DataFrame, stays: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Return the sorted events of some stays, with their static values as events at hour 0."""
    events = events.filter(pl.col("stay_id").is_in(stays["stay_id"].implode()))
    names = [static.name for static in schema.charted_statics]
    rows = (
        stays.select("stay_id", pl.col(names).cast(pl.Float64))
        .unpivot(index="stay_id")
        .drop_nulls()
        .with_columns(pl.col("variable").cast(pl.Enum(schema.names)), hours=0.0)
    )
    # Sorting all events again would take most of an extraction's time and memory.
    is_early = events["hours"] <= 0
    early = pl.concat([events.filter(is_early), rows.select(EVENT_COLUMNS)]).sort(INSTANT)
    ids = stays["stay_id"].sort()
    parts = (early, events.filter(~is_early))
    early, late = (
        part.with_columns(place=2 * stay_rows(part["stay_id"], ids) + side)
        for side, part in enumerate(parts)
    )
    return early.merge_sorted(late, "place").drop("place")


def _coverage(cohort: Cohort) -> dict[str, dict[str, int]]:
    """Count, per charting system, its stays and those in which each variable was measured."""
    names = [variable.name for variable in cohort.schema.variables]
    seen = np.zeros((cohort.stays.height, len(names)), bool)
    seen[cohort.series.row, cohort.series.variable] = True
    systems = cohort.stays["charting_system"].fill_null("all").to_numpy()
    return {
        system: {"stays": int((systems == system).sum())}
        | dict(zip(names, seen[systems == system].sum(axis=0).tolist(), strict=True))
        for system in sorted(set(systems))
    }


def _fingerprints(cohort: Cohort) -> dict[str, str]:
    """Hash all that a model reads. It is sorted, so the order of the raw rows does not matter."""
    series, stays = cohort.series, cohort.stays
    ids = np.frombuffer(stays.select("stay_id", "subject_id").write_csv().encode(), np.uint8)
    statics = encode_statics(stays, cohort.schema)
    # Single precision hides last-bit differences between processors.
    measured = np.array([series.hours, series.value], np.float32)
    return {
        "stays and labels": _fingerprint(ids, cohort.labels, np.nan_to_num(statics, nan=-1)),
        "split": _fingerprint(*((stays["split"] == part).to_numpy() for part in PARTS)),
        "events": _fingerprint(series.row, series.variable, measured),
    }


def _fingerprint(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
