"""The leakage audit's table."""

from pathlib import Path

import polars as pl

from protodoctor.evaluation.leakage import auroc_of_masks, check, keeps_patients_apart
from protodoctor.features.cohort import StoredCohort
from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext

VERDICTS = {True: "holds", False: "FAILS"}


def write_leakage(
    context: ReportContext,
    facts: Path,
    folders: list[Path],
    study: Path,
    tables: list[Path],
    section: Path,
) -> None:
    rows = []
    for parent in dict.fromkeys(folder.parents[2] for folder in folders):
        cohort, own = StoredCohort(parent), [f for f in folders if f.parents[2] == parent]
        name = cohort.identity.cohort_name
        rows += [[name, claim, VERDICTS[holds]] for claim, holds in check(cohort, own)]
        masks = "Test AUROC of a model that sees only which values were measured"
        rows.append([name, masks, f"{auroc_of_masks(cohort):.3f}"])
    apart = keeps_patients_apart(pl.read_parquet(study, columns=["subject_id", "fold"]), "fold")
    rows.append(["GAM study", "No patient is in two folds", VERDICTS[apart]])
    table = Table(
        name="leakage",
        title="Checks computed from this run's files",
        columns=["Cohort", "Check", "Result"],
        rows=rows,
        notes=[
            "What staff choose to measure says something of how ill they think a patient is. A "
            "model's AUROC up to that of the masks alone may reflect this, and not physiology."
        ],
    )
    audit = Section(title="Leakage audit", blocks=[table])
    audit.write(section)
    audit.write_tables(tables, context.with_release(facts))
