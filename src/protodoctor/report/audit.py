"""The table that audits the prototype networks' explanations."""

from itertools import groupby
from pathlib import Path

import polars as pl

from protodoctor.explain.audit import audit
from protodoctor.features.cohort import StoredCohort
from protodoctor.models.registry import Registry
from protodoctor.models.storage import read_card
from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext

NOTES = [
    "Means over seeds, or over pairs of seeds, on the test stays. A share is the median patient's "
    "largest course contributions over the absolute sum of all of them, with twins merged; "
    "ProtoryNet's prototypes have no contributions.",
    "Belonging together is the adjusted Rand index of the stays' nearest prototypes: 1 is full "
    "agreement and 0 is chance. Signs are compared stay by stay, where dW acts: 0.5 is chance. "
    "Tracking is the adjusted mutual information with the nearest prototype: 0 is none, and 1 "
    "means that the prototypes only tell those apart.",
]


def write_audit(
    context: ReportContext,
    models: Registry,
    facts: Path,
    metrics: Path,
    folders: list[Path],
    tables: list[Path],
    section: Path,
) -> None:
    scores, columns = pl.read_parquet(metrics, glob=False), {}
    with_prototypes = [f for f in folders if "validation_auroc_unprojected" in read_card(f).fitted]
    for parent, seeds in groupby(with_prototypes, key=lambda folder: folder.parent):
        cohort = StoredCohort(parent.parents[1])
        protocol = cohort.identity.protocol
        own = scores.filter(protocol=protocol, hours=cohort.hours, model=parent.name)
        cells = {
            f"{name} {when} projection": f"{own[column + ending].cast(pl.Float64).mean():.4f}"  # type: ignore[str-bytes-safe]
            for column, name in (("auroc", "AUROC"), ("auprc", "Average precision"))
            for ending, when in (("_unprojected", "before"), ("", "after"))
        }
        cells |= {
            name: f"{round(value, 2) + 0:g}" for name, value in audit(list(seeds), cohort).items()
        }
        columns[f"{models[parent.name].label}, {protocol}, {cohort.hours} h"] = cells
    measures = dict.fromkeys(name for cells in columns.values() for name in cells)
    table = Table(
        name="explanation-audit",
        title="Audit of the explanations",
        columns=["Measure", *columns],
        rows=[[name, *(cells.get(name, "") for cells in columns.values())] for name in measures],
        notes=NOTES
        if columns
        else ["Empty: the setting models leaves out every prototype network."],
    )
    audited = Section(title="Can the explanations be trusted?", blocks=[table])
    audited.write(section)
    audited.write_tables(tables, context.with_release(facts))
