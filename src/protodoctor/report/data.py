"""The data report: what was read, what was dropped and why, and who is in each cohort."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl

from protodoctor.cohorts.filters import Flow
from protodoctor.core.files import read_json
from protodoctor.features.cohort import StoredCohort
from protodoctor.report.accounts import Extraction, Tally, tally_table
from protodoctor.report.blocks import Section, Table, write_section
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT
from protodoctor.report.pages import write_page
from protodoctor.report.wording import PARTS, filter_name

COUNTED = ("stays", "patients", "positive")
PUBLISHED_COHORT = ("benchmark", 48)  # its protocol and its shortest stay


def write_data_report(
    context: ReportContext,
    published: dict[str, int],
    protocols: list[str],
    facts: Path,
    cleaned: list[Path],
    cohorts: list[Path],
    study: list[Path],
    tables: list[Path],
    section: Path,
    page: Path,
    exact_page: Path,
) -> None:
    """`cleaned` has each protocol's counts, and `study` describes the GAM study if it runs."""
    context, source = context.with_release(facts), read_json(facts)
    stored = [StoredCohort(path.parent) for path in cohorts]
    counts = {name: read_json(path) for name, path in zip(protocols, cleaned, strict=True)}
    extraction = Extraction(counts, stored, [_event_rows(cohort) for cohort in stored])
    study_flows = [read_json(path)["flow"] for path in study]

    def build(context: ReportContext, figures: Sequence[Path]) -> Section:
        blocks = [
            _flow_table(stored, study_flows, published if context.shows_published else {}, context),
            *_source_tables(source, context),
            *extraction.tables(context),
            _fingerprints(stored),
        ]
        alerts = [alert for cohort in stored for alert in cohort.facts["alerts"]]
        notes = [" ".join(_size(cohort, context) for cohort in stored), *_notes(source, context)]
        return Section(title="Data", blocks=blocks, notes=notes, alerts=alerts)

    content = write_section(build, context, section, tables)
    write_page(page, "Data report", context, [content])
    write_page(exact_page, "Data report, with every count", context.restricted, [content])


def _event_rows(cohort: StoredCohort) -> dict[str, int]:
    """Count the rows of a cohort's events.parquet, by variable."""
    events = pl.scan_parquet(cohort.folder / "events.parquet", glob=False)
    return dict(events.group_by("variable").len().collect().iter_rows())


def _size(cohort: StoredCohort, context: ReportContext) -> str:
    last = list(cohort.facts["flow"].values())[-1]
    stays, patients, positive = (context.disclosure.count(last[what]) for what in COUNTED)
    return (
        f"The cohort {cohort.identity.cohort_name} has {stays} stays of {patients} patients "
        f"({context.task.words.events}: {positive})."
    )


def _notes(source: dict[str, Any], context: ReportContext) -> list[str]:
    notes = [f"Release, by its tables: {context.release}."] if context.release else []
    notes += source["notes"]
    for note in context.disclosure.notes:
        notes.append(f"{note} The exact counts are in restricted/data.html.")
    return notes


def _flow_table(
    cohorts: list[StoredCohort],
    study: list[Flow],
    published: dict[str, int],
    context: ReportContext,
) -> Table:
    rows, notes = [], []
    twins: dict[str, str] = {}  # by what tells its stays apart, the first such cohort
    for cohort in cohorts:
        facts, name = cohort.facts, cohort.identity.cohort_name
        stays = [facts["protocol"], facts["flow"], facts["fingerprints"]["stays and labels"]]
        first = twins.setdefault(str(stays), name)
        if first != name:
            notes.append(f"The cohort {name} has the same stays as {first}.")
            continue
        is_published = (facts["protocol"], facts.get("shortest_stay")) == PUBLISHED_COHORT
        expected = dict(published) if is_published else {}
        if facts["split"]["method"] != "official":
            expected = {step: count for step, count in expected.items() if step not in PARTS}
        rows += _flow_rows(name, facts["flow"], facts["parts"], expected, context)
    for flow in study:
        rows += _flow_rows("GAM study", flow, {}, {}, context)
    columns = ["Cohort", "After the filter, or part", "Stays", "Patients"]
    columns += [context.task.words.events, "Stays dropped", "Published stays"]
    if published:
        notes.append("Published counts are for the full MIMIC-III 1.4 (Harutyunyan et al. 2019).")
    else:
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    return Table(
        name="cohort",
        title="Stays after each filter",
        topic="Stays after each filter",
        columns=columns,
        rows=rows,
        notes=notes + context.disclosure.notes,
    )


def _flow_rows(
    name: str, flow: Flow, parts: Flow, published: dict[str, int], context: ReportContext
) -> list[list[str]]:
    disclosure = context.disclosure
    dropped = {
        step: disclosure.count(flow[before]["stays"] - flow[step]["stays"])
        for before, step in pairwise(flow)
    }
    rows = []
    for step, counts in (flow | parts).items():
        row = [name, PARTS[step] if step in parts else filter_name(step, context)]
        row += [*(disclosure.count(counts[what]) for what in COUNTED), dropped.get(step, "")]
        theirs = published.get(step)
        rows.append([*row, disclosure.beside_published(counts["stays"], theirs) if theirs else ""])
    return rows


def _source_tables(source: dict[str, Any], context: ReportContext) -> list[Table]:
    """Return the counts that a reader wrote into source.json."""
    tables = []
    if source["deaths"]:
        cases = {case: {"stays": count} for case, count in source["deaths"].items()}
        title = "Agreement of the death fields, in eligible stays"
        tables.append(tally_table(title, "Case", cases, context))
    for title, tally in source.get("tallies", {}).items():
        tables.append(tally_table(title, "Of", tally, context))
    if source.get("unmapped"):
        tables.append(_unmapped(source["unmapped"], set(source["rare_names"]), context))
    return tables


def _unmapped(names: dict[str, int], rare: set[str], context: ReportContext) -> Table:
    """A name that few patients have may be free text about one of them, so it is not shared."""
    tally: Tally = {}
    for name, rows in names.items():
        if context.disclosure.rounds and name in rare:
            name = f"(names that under {SMALLEST_COUNT} patients have)"
        tally.setdefault(name, {"rows": 0})["rows"] += rows
    table = tally_table("Names that no variable reads", "Name", tally, context, with_total=True)
    table.topic = "Unmapped names"
    table.notes = ["To use one, give it a line under variables in dataset.yaml."]
    return table


def _fingerprints(cohorts: list[StoredCohort]) -> Table:
    stages = list(cohorts[0].facts["fingerprints"])
    return Table(
        title="Fingerprints",
        topic="Fingerprints",
        columns=["Cohort", *(stage.capitalize() for stage in stages)],
        rows=[[own.identity.cohort_name, *own.facts["fingerprints"].values()] for own in cohorts],
        notes=[
            "Two colleagues with equal fingerprints have equal data, whatever the order and form "
            "of their raw files. The first column that differs is where their runs part."
        ],
    )
