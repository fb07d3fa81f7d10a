"""Guess whether a table holds events, and what its columns are."""

from dataclasses import dataclass

import polars as pl

from protodoctor.sources.draft.lines import guess, text, with_unit
from protodoctor.sources.draft.samples import Sample
from protodoctor.sources.draft.variables import variable_line
from protodoctor.sources.tables.census import ENOUGH_PATIENTS
from protodoctor.sources.tables.names import recognise

USUAL_OFFSET = 30  # hours
TIME = r"time|offset|hour|minute|\bmins?\b|zeit|taken|\bt\b|elapsed"
LATER = r"stor|enter|entry|revis|result|verif|filed|report"  # than the measurement itself
NAME = r"name|variable|param|item|label|test|component|code|analyt|measure|bezeichnung"
VALUE = r"value|result|wert|reading|ergebnis|valeur"
UNIT = r"\bunits?\b|uom|einheit|unité"
WHOLE_HOURS = "every time is a whole hour; if a row sums up the hour that STARTS then, add_hours: 1"
MOST_NAMES = 300  # that are listed of one table


@dataclass(frozen=True)
class Owners:
    """A column of the stays table by which an event table may say whose a row is."""

    key: str  # stay_id or subject_id
    ids: pl.Series
    patients: pl.Series


@dataclass(frozen=True)
class EventDraft:
    lines: list[str]
    variables: dict[str, str]  # each name's line
    time_column: str


def draft_events(table: Sample, choices: list[Owners]) -> EventDraft | None:
    """Return a table's entry under events, or None if it has no stay's id or no time."""
    owned = ((owners, _column_of(table, owners.ids)) for owners in choices)
    owners, owner = next(((owners, column) for owners, column in owned if column), (None, None))
    time = _time_column(table, owner)
    if not owners or not owner or not time:
        return None
    known = pl.DataFrame({"id": owners.ids, "patient": owners.patients}).unique("id").drop_nulls()
    patients = table.ids(owner).replace_strict(known["id"], known["patient"], default=None)
    lines = [
        f"  - file: {text(table.file)}",
        guess(f"    {owners.key}: {text(owner)}", "its values are the stays table's"),
        f"    {_time_line(table, time)}",
    ]
    others = [column for column in table.rows.columns if column not in (owner, time)]
    roles = _long_columns(table, others)
    lines += [
        guess(f"    {role}: {text(column)}", "a long table") for role, column in roles.items()
    ]
    if not roles:
        lines[0] = guess(lines[0], "a wide table, with a column a variable")
        numeric = [name for name in others if recognise(name) or len(table.numbers(name))]
        variables = {n: variable_line(n, table.rows[n], patients, False) for n in numeric}
        is_repeated = table.rows.height > 2 * table.ids(owner).n_unique()
        has_series = any(map(recognise, numeric)) or (numeric and is_repeated)
        return EventDraft(lines, variables, time) if has_series else None
    names = table.rows[roles["variable"]].cast(pl.String)
    rows = pl.DataFrame({"name": names, "cell": table.rows[roles["value"]], "patient": patients})
    return EventDraft(lines, shared_name_lines(rows, "unit" in roles), time)


def shared_name_lines(rows: pl.DataFrame, has_unit_column: bool) -> dict[str, str]:
    """Return lines for the names that are a concept's, or too common to be a patient's text."""
    counts = rows.drop_nulls("name").group_by("name").agg(pl.col("patient").drop_nulls().n_unique())
    names = [
        name
        for name, patients in counts.sort(["patient", "name"], descending=[True, False]).iter_rows()
        if patients >= ENOUGH_PATIENTS or recognise(name)
    ][:MOST_NAMES]
    groups = rows.filter(pl.col("name").is_in(names)).partition_by("name", as_dict=True)
    return {
        name: variable_line(name, groups[name,]["cell"], groups[name,]["patient"], has_unit_column)
        for name in names
    }


def _column_of(table: Sample, ids: pl.Series) -> str | None:
    """Return the column that has most of its values, and the most rows, among `ids`."""
    shares = {}
    for column in [*table.named(r"id\b|\bn[or]\b|stay|enc|case|fall|mrn"), *table.rows.columns[:4]]:
        own = table.ids(column)
        shares[column] = (own.is_in(ids.implode()).sum() / len(own), column == ids.name)
    best = max(shares, key=lambda column: (shares[column][1], shares[column][0]))
    return best if shares[best][0] > (0 if shares[best][1] else 0.3) else None


def _time_column(table: Sample, owner: str | None) -> str | None:
    columns = [column for column in table.rows.columns if column != owner]
    times = [c for c in columns if table.rows[c].dtype == pl.Duration or table.holds_dates(c)]
    times += [
        column for column in table.named(TIME) if column != owner and len(table.numbers(column))
    ]
    later = table.named(LATER)
    return min(times, key=lambda column: column in later, default=None)


def _time_line(table: Sample, column: str) -> str:
    cells = table.rows[column]
    if cells.dtype == pl.Duration:
        is_hourly = (cells.dt.total_seconds() % 3600 == 0).all()
        line = f"time: {{column: {text(column)}, add_hours: 0}}"
        return guess(line, WHOLE_HOURS if is_hourly else "the time since admission")
    if table.holds_dates(column):
        return guess(f"time: {text(column)}", "it holds dates")
    unit, reason = table.time_unit(column, USUAL_OFFSET)
    is_hourly = unit == "hours" and (table.numbers(column) % 1 == 0).all()
    return guess(
        f"time: {with_unit(column, unit)}", f"{reason}; {WHOLE_HOURS}" if is_hourly else reason
    )


def _long_columns(table: Sample, columns: list[str]) -> dict[str, str]:
    """Return the columns variable, value and unit, or none if the table is wide."""
    if any(recognise(column) for column in columns):
        return {}
    units = [column for column in table.named(UNIT, "id$") if column in columns]
    numeric = [c for c in columns if c not in units and len(table.numbers(c))]
    values = [c for c in table.named(VALUE, f"{TIME}|id$|name") if c in columns and c not in units]
    values = sorted(values, key=lambda column: column not in numeric) or numeric[-1:]
    named = table.named(NAME, "patient")

    def likeness(column: str) -> tuple[int, bool, bool]:
        spellings = table.filled(column).cast(pl.String).unique(maintain_order=True).head(500)
        return (
            sum(bool(recognise(name)) for name in spellings),
            column in named,
            column not in numeric,
        )

    scores = {column: likeness(column) for column in columns if column not in [*values[:1], *units]}
    name = max(scores, key=scores.__getitem__, default=None)
    if not values or not name:
        return {}
    has_concepts, is_named, _ = scores[name]
    if not has_concepts and not (is_named and values[0] in table.named(VALUE)):
        return {}
    return {"variable": name, "value": values[0]} | ({"unit": units[0]} if units else {})
