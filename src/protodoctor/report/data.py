"""The data report: what was read, what was dropped and why, and who is in each cohort."""

from pathlib import Path
from typing import Any

from protodoctor.cohorts.filters import FILTERS
from protodoctor.core.files import read_json
from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT
from protodoctor.report.pages import write_page

PARTS = {"train": "Training", "val": "Validation", "test": "Test"}
COUNTED = ("stays", "patients", "positive")
Tally = dict[str, dict[str, int]]


def write_data_report(
    context: ReportContext,
    published: dict[str, int],
    facts: Path,
    cleaned: list[Path],
    cohorts: list[Path],
    tables: list[Path],
    section: Path,
    page: Path,
    exact_page: Path,
) -> None:
    """Write the report twice: to share, with small counts hidden, and with every count."""
    context = context.with_release(facts)
    counts = {path.parent.name: read_json(path) for path in cleaned}
    inputs = (
        published if context.source == "mimic3" else {},
        read_json(facts)["deaths"],
        next(iter(counts.values()))["rows"],  # one scan serves every protocol
        {protocol: tallies["values"] for protocol, tallies in counts.items()},
        {f"{path.parent.parent.name}, {path.parent.name}": read_json(path) for path in cohorts},
    )
    shared = data_section(context, *inputs)
    shared.write(section)
    shared.write_tables(tables, context)
    write_page(page, "Data report", context, [shared])
    exact = data_section(context.restricted, *inputs)
    write_page(exact_page, "Data report, with every count", context.restricted, [exact])


def data_section(
    context: ReportContext,
    published: dict[str, int],
    deaths: dict[str, int],
    scanned: Tally,
    cleaned: dict[str, Tally],
    cohorts: dict[str, Any],
) -> Section:
    blocks = [
        _flow(cohorts, published, context),
        _tally("Rows of each event table", "Table", scanned, context),
        *(
            _tally(f"Values by variable, {p}", "Variable", tally, context)
            for p, tally in cleaned.items()
        ),
        *(_coverage(name, cohort["coverage"], context) for name, cohort in cohorts.items()),
        _fingerprints(cohorts),
    ]
    if deaths:
        stays = {case: {"stays": count} for case, count in deaths.items()}
        blocks.insert(
            1, _tally("Agreement of the death fields, in eligible stays", "Case", stays, context)
        )
    notes = [f"Release, by its tables: {context.release}."] if context.release else []
    if context.credentialed:
        notes += [] if context.release else ["The number of ICU stays matches no known release."]
        notes += [f"Counts under {SMALLEST_COUNT} are hidden; restricted/data.html has them."]
    return Section(title="Data", blocks=list(blocks), notes=notes)


def part_sizes(cohort: dict[str, Any], context: ReportContext) -> dict[str, list[str]]:
    """Return the stays, patients and deaths of each part of the split, as they may be shared."""
    count = context.disclosure.count
    return {part: [count(own[what]) for what in COUNTED] for part, own in cohort["parts"].items()}


def _flow(cohorts: dict[str, Any], published: dict[str, int], context: ReportContext) -> Table:
    rows, seen = [], set()
    for name, cohort in cohorts.items():
        protocol, shortest = name.split(",")[0], cohort["shortest_stay"]
        if (protocol, shortest) in seen:  # a shorter window of the same stays
            continue
        seen.add((protocol, shortest))
        is_benchmark = (protocol, shortest) == ("benchmark", 48)
        left = [
            [context.disclosure.count(counts[what]) for counts in cohort["flow"].values()]
            for what in COUNTED
        ]
        split = part_sizes(cohort, context).values()
        steps = [*cohort["flow"], *cohort["parts"]]
        for step, texts in zip(steps, [*zip(*left, strict=True), *split], strict=True):
            row = [f"{protocol}, {shortest} h", (FILTERS | PARTS)[step], *texts]
            same_split = step not in PARTS or cohort["split"]["method"] == "official"
            expected = published.get(step) if is_benchmark and same_split else None
            rows.append(row + [f"{expected:,}" if expected else ""] * bool(published))
    columns = ["Cohort", "After the filter, or part", "Stays", "Patients", "Deaths"]
    notes = ["Under benchmark, a window under 48 hours reads the first hours of the 48 h cohort."]
    if published:
        columns += ["Published stays"]
        notes += ["Published counts are for the full MIMIC-III 1.4 (Harutyunyan et al. 2019)."]
    return Table(
        name="cohort", title="Stays after each filter", columns=columns, rows=rows, notes=notes
    )


def _tally(title: str, heading: str, tally: Tally, context: ReportContext) -> Table:
    reasons = list(dict.fromkeys(reason for counts in tally.values() for reason in counts))
    rows = [
        [name, *(context.disclosure.count(counts[r]) if r in counts else "" for r in reasons)]
        for name, counts in tally.items()
    ]
    columns = [heading, *(reason.capitalize() for reason in reasons)]
    return Table(name=title, title=title, columns=columns, rows=rows, folded=len(rows) > 10)


def _coverage(cohort: str, by_system: Tally, context: ReportContext) -> Table:
    names = next(iter(by_system.values()))
    tally = {name: {system: counts[name] for system, counts in by_system.items()} for name in names}
    tally = {"All stays": tally.pop("stays")} | tally
    title = f"Stays in which each variable is measured, by charting system: {cohort}"
    return _tally(title, "Variable", tally, context)


def _fingerprints(cohorts: dict[str, Any]) -> Table:
    stages = list(next(iter(cohorts.values()))["fingerprints"])
    return Table(
        name="fingerprints",
        title="Fingerprints",
        columns=["Cohort", *(stage.capitalize() for stage in stages)],
        rows=[[name, *cohort["fingerprints"].values()] for name, cohort in cohorts.items()],
        notes=[
            "Two colleagues with equal fingerprints have equal data, whatever the order and form "
            "of their raw files. The first column that differs is where their runs part."
        ],
    )
