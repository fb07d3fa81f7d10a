"""The leakage audit's table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from protodoctor.evaluation.leakage import keeps_patients_apart, require
from protodoctor.report.blocks import Section, Table, write_section
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import WITHHELD

HOLDS, FOLDS_APART = "holds", "No patient is in two folds"
MASKS_NOTE = (
    "What staff choose to measure says something of how ill they think a patient is. A model's "
    "AUROC up to that of the measurements' presence alone may reflect this, and not physiology."
)


def write_leakage(
    context: ReportContext,
    facts: Path,
    checks: Path,
    study: list[Path],
    tables: list[Path],
    section: Path,
) -> None:
    """`study` holds the GAM study's table of stays, if the run has one."""
    found = pl.read_parquet(checks, glob=False).to_dicts()
    for path in study:
        stays = pl.read_parquet(path, columns=["subject_id", "fold"], glob=False)
        require(keeps_patients_apart(stays, "fold"), FOLDS_APART, "of the GAM study")
        found.append({"cohort": "GAM study", "check": FOLDS_APART, "auroc": None})

    def build(context: ReportContext, figures: Sequence[Path]) -> Section:
        notes = ["A check that fails stops the run."]
        if any(check["auroc"] is not None for check in found):
            notes.append(MASKS_NOTE)
        table = Table(
            name="leakage",
            title="Checks computed from this run's files",
            columns=["Cohort", "Check", "Result"],
            rows=[[check["cohort"], check["check"], _result(check, context)] for check in found],
            notes=notes,
        )
        return Section(title="Leakage audit", blocks=[table])

    write_section(build, context.with_release(facts), section, tables)


def _result(check: dict[str, Any], context: ReportContext) -> str:
    if check["auroc"] is None:
        return HOLDS
    is_shown = context.disclosure.allows_scores(check["positive"], check["stays"])
    return f"{check['auroc']:.3f}" if is_shown else WITHHELD
