"""Who is in a cohort, and how many stays each filter leaves."""

import polars as pl

from protodoctor.cohorts.labels import judge
from protodoctor.cohorts.tasks import Task
from protodoctor.core.errors import InputError
from protodoctor.core.schema import TOLERANCE
from protodoctor.sources.catalog import Protocol
from protodoctor.sources.cleaning import is_measurement, known_by

FILTERS = {
    "all": "All ICU stays",
    "no_transfer": "No transfer between wards or care units",
    "linked": "Has a start time, an admission and a patient record",
    "single_stay": "The only stay left of its admission",
    "adult": "Aged 18 or over",
    "diagnosed": "Has a diagnosis that the dictionary lists",
    "long_enough": "Known to last the whole window",
    "measured": "Has a measurement inside the window",
    "alive": "Alive at the end of the window",
    "present": "Alive in the unit at a whole hour after its first measurement",
    "eligible": "Eligible for the task",
    "where": "Meets the condition `where`",
    "labelled": "Has a known outcome",
}
REMEDIES = {
    "eligible": "Widen the task's `eligible`.",
    "where": "Widen it. A stay that lacks a value does not meet a condition on that value.",
    "labelled": "Check the task's label, and the outcome's values in the data.",
}
USUAL_REMEDY = (
    "Check that the tables are whole and from one release, and that the setting hours is not "
    "longer than the stays."
)
Flow = dict[str, dict[str, int]]


def select_cohort(
    stays: pl.DataFrame,
    events: pl.DataFrame,
    protocol: Protocol,
    hours: int,
    task: Task,
    where: str | None = None,
) -> tuple[pl.DataFrame, Flow]:
    """Return the stays of a window task at hour `hours`, each with its label."""
    shortest = max(hours, protocol.shortest_stay)
    filters = {}
    # A source that has no ICU lengths of stay has chosen its stays by length already.
    if "los_hours" in stays:
        filters["long_enough"] = pl.col("los_hours") >= shortest - TOLERANCE
    known = known_by(events, shortest)
    measured = known.filter(is_measurement(protocol))["stay_id"].unique()
    filters["measured"] = pl.col("stay_id").is_in(measured.implode())
    if protocol.exclude_early_deaths and "death_hours" in stays:
        filters["alive"] = (pl.col("death_hours") > hours).fill_null(True)
    stays = stays.with_columns(hours=pl.lit(hours, pl.Int64))
    known = known if shortest == hours else known_by(events, hours)
    stays = judge(stays, known, protocol.description, task, where)
    return apply_filters(stays, filters | task_filters(stays))


def task_filters(judged: pl.DataFrame) -> dict[str, pl.Expr]:
    """Return the filters that the columns from `judge` call for."""
    filters = {name: pl.col(name) for name in ("eligible", "where") if name in judged}
    if judged["label"].has_nulls():
        filters["labelled"] = pl.col("label").is_not_null()
    return filters


def apply_filters(stays: pl.DataFrame, more: dict[str, pl.Expr]) -> tuple[pl.DataFrame, Flow]:
    """Apply the source's `keep_` columns, then `more`, counting what each filter leaves."""
    own = {c.removeprefix("keep_"): pl.col(c) for c in stays.columns if c.startswith("keep_")}
    flow = {}
    for name, keep in ({"all": pl.lit(True)} | own | more).items():
        before, stays = stays.height, stays.filter(keep)
        if stays.is_empty():
            raise InputError(
                f"The cohort is empty: none of {before:,} stays passes the filter "
                f'"{FILTERS[name]}". {REMEDIES.get(name, USUAL_REMEDY)}'
            )
        flow[name] = count(stays)
    return stays, flow


def count(stays: pl.DataFrame) -> dict[str, int]:
    """Count stays that have a `label`, their patients, and the stays with the outcome."""
    return {
        "stays": stays.height,
        "patients": stays["subject_id"].n_unique(),
        "positive": int(stays["label"].sum()),
    }
