"""The table that audits the prototype models' explanations."""

from itertools import groupby
from pathlib import Path

import polars as pl

from protodoctor.explain.audit import COMPARED, HIGH_RISK, SAME_ORGAN, Measures, audit
from protodoctor.explain.citations import CLOSER, EQUAL_RISK, TRUE_FINDINGS
from protodoctor.features.hourly import open_cohort
from protodoctor.models.registry import Registry
from protodoctor.models.storage import load_model, read_card
from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import WITHHELD_SCORES

NOTES = [
    "Means over seeds, or over pairs of seeds, on the test stays. In brackets: the same for a "
    "training stay that merely has an equal risk.",
    f"Closer is the share of training stays that are more like the patient than the leading cited "
    f"stay, as a median over up to {COMPARED} test stays: 50% is chance. True findings is the "
    "share of the abnormalities in that stay's description that the patient has too.",
    "A share of the top is the median patient's largest contributions, of organs or of courses, "
    f"over the absolute sum of all. High risk is the highest {HIGH_RISK:.0%}.",
    "Belonging together is the adjusted Rand index of the stays' nearest prototypes or leading "
    "organs: 1 is full agreement and 0 is chance. Signs are compared stay by stay: 0.5 is chance. "
    "Tracking is the adjusted mutual information with those groups: 0 is none, and 1 means that "
    "the groups only tell those apart.",
]
SCORES = {"auroc": "AUROC", "auprc": "Average precision"}


def write_audit(
    context: ReportContext,
    models: Registry,
    facts: Path,
    metrics: Path,
    folders: list[Path],
    tables: list[Path],
    section: Path,
) -> None:
    context = context.with_release(facts)
    scores, columns, exact = pl.read_parquet(metrics, glob=False), {}, {}
    with_prototypes = [folder for folder in folders if "prototypes" in read_card(folder).fitted]
    for parent, seeds in groupby(with_prototypes, key=lambda folder: folder.parent):
        cohort = open_cohort(parent.parents[1])
        identity, test = cohort.identity, cohort.part("test")
        own = scores.filter(
            pl.col("hours").eq_missing(identity.hours),
            protocol=identity.protocol,
            model=parent.name,
        )
        measures = audit([load_model(seed, models) for seed in seeds], cohort.part("train"), test)
        title = f"{models[parent.name].label}, {identity.cohort_name}"
        exact[title] = _score_cells(own) | _cells(measures)
        is_allowed = context.disclosure.allows_scores(int(test.labels.sum()), len(test))
        columns[title] = exact[title] if is_allowed else _cells(measures)
    audited = _section(columns, [] if columns == exact else [WITHHELD_SCORES])
    audited.exact = None if columns == exact else _section(exact, [])
    audited.write(section)
    audited.write_tables(tables, context)


def _score_cells(scores: pl.DataFrame) -> dict[str, str]:
    return {
        f"{name} {when} projection": f"{scores[column + ending].to_numpy().mean():.4f}"
        for column, name in SCORES.items()
        for ending, when in (("_unprojected", "before"), ("", "after"))
    }


def _cells(measures: Measures) -> dict[str, str]:
    cells = {}
    for name, value in measures.items():
        if name + EQUAL_RISK in measures:
            cells[name] = f"{value:.1%} ({measures[name + EQUAL_RISK]:.0%})"
        elif name.endswith(EQUAL_RISK):
            continue
        elif name.startswith((CLOSER, TRUE_FINDINGS, SAME_ORGAN)):
            cells[name] = f"{value:.0%}"
        else:
            cells[name] = f"{round(value, 2) + 0:g}"  # adding 0 drops the sign of -0
    return cells


def _section(columns: dict[str, dict[str, str]], notes: list[str]) -> Section:
    measures = dict.fromkeys(name for cells in columns.values() for name in cells)
    table = Table(
        name="explanation-audit",
        title="Audit of the explanations",
        columns=["Measure", *columns],
        rows=[[name, *(cells.get(name, "") for cells in columns.values())] for name in measures],
        notes=NOTES + notes if columns else ["This run has no prototype model."],
        on_page=bool(columns),
    )
    return Section(title="Can the explanations be trusted?", blocks=[table])
