"""The GAM study's section of the report, and its files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.core.files import read_json
from protodoctor.papers.gam_study.appendix_tables import (
    experiment_table,
    setting_table,
    survivor_table,
)
from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.papers.gam_study.figures import draw_balancing, draw_selection
from protodoctor.papers.gam_study.results import StudyResults
from protodoctor.papers.gam_study.settings import PAPERS_TASKS, TABLES, StudySettings
from protodoctor.papers.gam_study.shape_blocks import paper_figures, single_shapes
from protodoctor.papers.gam_study.tables import outcome_table, score_table, selection_table
from protodoctor.report.blocks import Picture, Section, Table, write_section
from protodoctor.report.characteristics import characteristics
from protodoctor.report.context import ReportContext
from protodoctor.report.drawing import named, publish
from protodoctor.report.pages import write_page

APPENDIX: dict[str, Any] = {"task": pl.String, "model": pl.String, "method": pl.String}
APPENDIX |= dict.fromkeys(["ratio", "auroc", "brier"], pl.Float64)


def write_study(
    context: ReportContext,
    study: StudySettings,
    titles: dict[str, str],
    unlabelled: dict[str, str],
    published: str,
    published_counts: dict[str, dict[str, list[int]]],
    facts: Path,
    table: Path,
    description: Path,
    summary: Path,
    selected: list[Path],
    appendices: list[Path],
    tables: list[Path],
    figures: list[Path],
    section: Path,
    page: Path,
) -> None:
    """`unlabelled` gives the reason for each task whose facts the source lacks."""
    context, cohort = context.with_release(facts), StudyCohort.read(table, description)
    runs = pl.DataFrame([run for path in appendices for run in read_json(path)], APPENDIX)
    results = StudyResults(
        study,
        cohort,
        titles,
        empty=unlabelled | cohort.empty,
        summary=read_json(summary),
        selections=[read_json(path) for path in selected],
        appendix=runs.group_by("task", "method", "ratio", "model", maintain_order=True).mean(),
    )
    is_papers = context.shows_published and PAPERS_TASKS.items() <= titles.items()
    scores = pl.read_csv(published.encode()) if is_papers else None
    counts = published_counts["outcomes"] if is_papers else {}

    def build(context: ReportContext, files: Sequence[Path]) -> Section:
        return Section(
            title="Additive models against black boxes",
            notes=_introduction(results, context),
            findings=_findings(results),
            blocks=[
                outcome_table(results, counts, context.disclosure),
                _characteristics(results, context),
                *(score_table(results, number, scores) for number in TABLES),
                *_other_blocks(results, context, files),
            ],
        )

    write_page(
        page, "The GAM study", context, [write_section(build, context, section, tables, figures)]
    )


def _characteristics(results: StudyResults, context: ReportContext) -> Table:
    cohort = results.cohort
    columns = {"Stays": np.ones(cohort.table.height, bool)}
    for task in cohort.label_columns:
        columns[results.titles[task]] = cohort.labels(task).to_numpy() == 1
    table = characteristics(
        "tabular-2", "The cohort", cohort.table, cohort.schema, columns, context
    )
    return table.model_copy(update={"in_paper": "Table 2 of the GAM paper", "folded": True})


def _other_blocks(
    results: StudyResults, context: ReportContext, files: Sequence[Path]
) -> list[Table | Picture]:
    selection = publish(
        draw_selection(results, context.line),
        "How many features logistic regression needs",
        named(files, "tabular-2"),
        in_paper="Figure 2 of the GAM paper",
        on_page=bool(results.studied),
    )
    balancing = publish(
        draw_balancing(results, context.line),
        "AUROC after balancing",
        named(files, "tabular-balancing"),
        in_paper="an appendix of the GAM paper",
        folded=True,
        on_page=bool(results.studied),
    )
    return [
        selection_table(results),
        selection,
        *paper_figures(results, context, files),
        *single_shapes(results, context),
        survivor_table(results),
        experiment_table(results, "imputation"),
        experiment_table(results, "balancing"),
        balancing,
        setting_table(results),
    ]


def _introduction(results: StudyResults, context: ReportContext) -> list[str]:
    cohort, study = results.cohort, results.study
    means = len(cohort.feature_set("Man"))
    sensitive = ", ".join(cohort.sensitive) or "none in this source"
    paragraphs = [
        f"This study has a cohort of its own: {context.disclosure.count(cohort.table.height)} "
        f"stays that last {study.hours} hours or more. The models read those first hours, from "
        f"the corrected events, and are tested in {study.folds} folds by patient.",
        f"A feature set's name gives its size and how it was chosen. {results.set_name('None')} "
        f"is six statistics over seven periods of each of {means} variables, and "
        f"{results.set_name('Man')} is their means. {results.set_name('Auto')} is selected inside "
        "each fold, and Published is the GAM paper's own selection. A name that ends in Sens adds "
        f"the sensitive features ({sensitive}).",
    ]
    reasons = [
        f"{results.titles[task]} is not studied: {why}." for task, why in results.empty.items()
    ]
    return [*paragraphs, " ".join(reasons)] if reasons else paragraphs


def _findings(results: StudyResults) -> list[str]:
    """Say how far the best GAM is from the best black box on the run's own task."""
    task = results.main_task
    gap = results.cell(task, "None-Sens", "gap to GAM")
    if not gap:
        return []

    def best(family: str) -> str:
        cells = {name: results.cell(task, "None-Sens", name) for name in results.models(family)}
        area, name = max((cell["auroc"][0], name) for name, cell in cells.items() if cell)
        return f"{results.study.models[name].label}, {area:.3f}"

    value, low, high = gap["auroc"]
    verdict = "could be chance" if low <= 0 <= high else "is more than chance"
    return [
        f"In the GAM study, on all features of the first {results.study.hours} hours, the AUROC of "
        f"the best black box ({best('black box')}) less that of the best GAM ({best('GAM')}) is "
        f"{value:+.3f}, with a 95% interval of {low:+.3f} to {high:+.3f}. That {verdict}."
    ]
