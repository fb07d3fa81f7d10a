"""The table that audits the prototype models' explanations."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from protodoctor.evaluation.scores import of_cohort
from protodoctor.explain.audit import (
    COMPARED,
    HIGH_RISK,
    RAREST_COURSE,
    SAME_ORGAN,
    Measures,
    audit,
)
from protodoctor.explain.citations import CLOSER, EQUAL_RISK, TRUE_FINDINGS
from protodoctor.features.hourly import open_cohort
from protodoctor.models.registry import Registry
from protodoctor.models.storage import load_model, read_card
from protodoctor.report.blocks import Section, Table, write_section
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
    scores, by_model = pl.read_parquet(metrics, glob=False), defaultdict(list)
    for folder in folders:
        card = read_card(folder)
        if "prototypes" in card.fitted:
            by_model[card.recipe.name, card.cohort_name].append(folder)
    audits = {}
    for (name, cohort_name), seeds in by_model.items():
        cohort = open_cohort(seeds[0].parents[2])
        fitted = [load_model(seed, models) for seed in seeds]
        measures = audit(fitted, cohort.part("train"), cohort.part("test"))
        own = of_cohort(scores, cohort.identity).filter(model=name)
        audits[f"{models[name].label}, {cohort_name}"] = own, measures

    def build(context: ReportContext, figures: Sequence[Path]) -> Section:
        disclosure, columns, notes = context.disclosure, {}, []
        for title, (own, measures) in audits.items():
            if not disclosure.allows_scores(*own["positive", "stays"].row(0)):
                notes = [WITHHELD_SCORES]
                continue
            columns[title] = _score_cells(own) | _cells(measures)
            if disclosure.rounds:  # this share would give a small count away
                columns[title].pop(RAREST_COURSE, None)
        return _section(columns, NOTES + notes if columns else notes)

    write_section(build, context.with_release(facts), section, tables)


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
        notes=notes or ["This run has no prototype model."],
        on_page=bool(notes),
    )
    return Section(title="Can the explanations be trusted?", blocks=[table])
