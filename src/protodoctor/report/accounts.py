"""The data report's sums: every value from the raw files to a cohort's events file."""

from collections import Counter
from dataclasses import dataclass

from protodoctor.core.schema import Schema
from protodoctor.features.cohort import StoredCohort
from protodoctor.report.blocks import Table
from protodoctor.report.context import ReportContext
from protodoctor.report.wording import capitalised

Tally = dict[str, dict[str, int]]  # by row, then by column
READ, ADDED, KEPT = "read", "added as a sum", "kept"
ALL_FILES = "events of all files"  # a second pass over what each file kept
UNFOLDED_ROWS = 12


def tally_table(
    title: str, heading: str, tally: Tally, context: ReportContext, with_total: bool = False
) -> Table:
    """Show counts. The columns of what was added and kept come last."""
    names = dict.fromkeys(name for counts in tally.values() for name in counts)
    columns = sorted(names, key=lambda name: (name == KEPT, name == ADDED))
    lines = list(tally.items())
    if with_total and len(lines) > 1:
        lines.append(("Total", _total(tally)))
    count = context.disclosure.count
    rows = [
        [name, *(count(counts[column]) if column in counts else "" for column in columns)]
        for name, counts in lines
    ]
    return Table(
        title=title,
        columns=[heading, *map(capitalised, columns)],
        rows=rows,
        folded=len(rows) > UNFOLDED_ROWS,
    )


def _total(tally: Tally) -> Counter[str]:
    total: Counter[str] = Counter()
    for counts in tally.values():
        total.update(counts)
    return total


def _with_read(values: Tally) -> Tally:
    """Start each variable's counts with the number of values that they account for."""
    return {
        name: {READ: sum(counts.values()) - 2 * counts.get(ADDED, 0)} | counts
        for name, counts in values.items()
    }


def _labelled(tally: Tally, schema: Schema) -> Tally:
    labels = {variable.name: capitalised(variable.label) for variable in schema.variables}
    if len(set(labels.values())) < len(labels):
        return tally
    return {labels.get(name, name): counts for name, counts in tally.items()}


@dataclass(frozen=True)
class Extraction:
    counts: dict[str, dict[str, Tally]]  # by protocol, the content of its counts.json
    cohorts: list[StoredCohort]
    event_rows: list[dict[str, int]]  # for each cohort, the rows of its events file by variable

    def tables(self, context: ReportContext) -> list[Table]:
        files = next(iter(self.counts.values()))["rows"]  # one scan serves every protocol
        rows = tally_table("Rows of each file", "File", files, context, ALL_FILES not in files)
        rows.topic = "Rows of each file"
        rows.notes = ["What was read, less each reason for dropping a row, is what was kept."]
        coverage = [_coverage(cohort, context) for cohort in self.cohorts]
        values = [self._values(protocol, context) for protocol in self.counts]
        values[0].topic, coverage[0].topic = "Values by variable", "Missing values"
        return [self._balance(context), rows, *values, *coverage]

    def _values(self, protocol: str, context: ReportContext) -> Table:
        schema = next(own.schema for own in self.cohorts if own.identity.protocol == protocol)
        tally = _labelled(_with_read(self.counts[protocol]["values"]), schema)
        return tally_table(f"Values by variable: {protocol}", "Variable", tally, context, True)

    def _balance(self, context: ReportContext) -> Table:
        """One column for each cohort, in which the signed steps add up to its events file."""
        columns = {
            cohort.identity.cohort_name: self._steps(cohort, rows)
            for cohort, rows in zip(self.cohorts, self.event_rows, strict=True)
        }
        steps = dict.fromkeys(step for own in columns.values() for step in own)
        tally = {
            step: {name: own.get(step, 0) for name, own in columns.items()}
            for step in sorted(steps, key=lambda step: step[0])
        }
        count = context.disclosure.count
        return Table(
            title="From the raw files to each cohort's events file",
            topic="Every value accounted for",
            columns=["Step", *columns],
            rows=[[text, *map(count, counts.values())] for (_, text), counts in tally.items()],
            notes=["The tables below break these sums down by file and by variable."],
        )

    def _steps(
        self, cohort: StoredCohort, event_rows: dict[str, int]
    ) -> dict[tuple[int, str], int]:
        """Return each step's count, by its stage and its words."""
        counts = self.counts[cohort.identity.protocol]
        files = dict(counts["rows"])
        placed = files.pop(ALL_FILES, {})
        scanned, values = _total(files), _total(_with_read(counts["values"]))
        steps = {(0, "Rows read"): scanned[READ]} | _losses(1, scanned)
        steps[2, "Rows kept"] = scanned[KEPT]
        found = placed.get(READ, values[READ])
        if found != scanned[KEPT]:  # a row may hold several values, or describe the stay
            steps[3, "Measurements in those rows"] = found
        steps |= _losses(4, placed) | _losses(5, values)
        steps[6, "Plus totals made from their parts"] = values[ADDED]
        steps[7, "Values after cleaning"] = values[KEPT]
        variables = {variable.name for variable in cohort.schema.variables}
        measured = sum(rows for name, rows in event_rows.items() if name in variables)
        steps[8, "Less: not of this cohort's stays and hours"] = values[KEPT] - measured
        steps[9, "Plus static values, as rows at hour 0"] = sum(event_rows.values()) - measured
        steps[10, "Rows of events.parquet"] = sum(event_rows.values())
        return steps


def _losses(stage: int, counts: dict[str, int]) -> dict[tuple[int, str], int]:
    return {
        (stage, f"Less: {reason}"): number
        for reason, number in counts.items()
        if reason not in (READ, ADDED, KEPT)
    }


def _coverage(cohort: StoredCohort, context: ReportContext) -> Table:
    by_system, disclosure = cohort.facts["coverage"], context.disclosure
    rows = [["All stays", *(disclosure.count(counts["stays"]) for counts in by_system.values())]]
    for variable in cohort.schema.variables:
        cells = [
            disclosure.count_and_share(counts[variable.name], counts["stays"])
            for counts in by_system.values()
        ]
        rows.append([capitalised(variable.label), *cells])
    return Table(
        title=f"Stays in which each variable is measured: {cohort.identity.cohort_name}",
        columns=["Variable", *map(capitalised, by_system)],
        rows=rows,
        folded=True,
        notes=["A column is a charting system."] if len(by_system) > 1 else [],
    )
