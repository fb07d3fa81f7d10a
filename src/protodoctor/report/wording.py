"""Phrases and number formats that several tables share."""

import polars as pl

from protodoctor.cohorts.filters import FILTERS
from protodoctor.cohorts.tasks import Identity
from protodoctor.report.context import ReportContext

PARTS = {"train": "Training", "val": "Validation", "test": "Test"}
SCORE = "{value:.3f} ({low:.3f}, {high:.3f})"
DIFFERENCE = "{value:+.3f} ({low:+.3f}, {high:+.3f})"
INTERVALS = "Means over seeds, with 95% bootstrap intervals over test patients."


def format_row(rows: pl.DataFrame, pattern: str) -> str:
    """Format the one row that there is, if there is one."""
    return "".join(pattern.format(**row) for row in rows.iter_rows(named=True))


def capitalised(text: str) -> str:
    """Raise the first letter and leave the others, as in "Died in the ICU"."""
    return text[:1].upper() + text[1:]


def time_of(identity: Identity) -> str:
    if identity.hours is None:
        return "at every hour of an ICU stay"
    return f"from the first {identity.hours} hours of an ICU stay"


def question_of(identity: Identity) -> str:
    """Such as "death in hospital from the first 48 hours of an ICU stay, where age >= 65"."""
    question = f"{identity.task.words.outcome} {time_of(identity)}"
    return f"{question}, where {identity.where}" if identity.where else question


def filter_name(step: str, context: ReportContext) -> str:
    """Return what a step of a cohort's flow asks of a stay."""
    if step == "where":
        return f"Meets the condition {context.where}"
    if step == "eligible" and context.task.eligible:
        return f"{FILTERS[step]}: {context.task.eligible}"
    return FILTERS[step]
