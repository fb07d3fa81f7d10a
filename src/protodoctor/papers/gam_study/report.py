"""The GAM study's section of the report, and its files."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from protodoctor.core.files import read_json
from protodoctor.papers.gam_study.design import TABLES, Study
from protodoctor.papers.gam_study.figures import Panel, draw_balancing, draw_selection, draw_shapes
from protodoctor.papers.gam_study.sample import Sample
from protodoctor.papers.gam_study.tables import StudyResults, task_label
from protodoctor.report.blocks import Picture, Section, Table
from protodoctor.report.characteristics import characteristics
from protodoctor.report.context import ReportContext
from protodoctor.report.drawing import named, publish
from protodoctor.report.pages import write_page

ADDITIVE = ["lr", "ebm", "gam-splines", "igann"]
FIGURE_4 = ["Temp+100%mean", "DBP+100%mean", "RR+100%mean", "GCST+100%mean", "sex"]
FIGURE_5 = ["DBP-50%mean", "Temp+100%mean", "RR+50%mean", "GCST-10%mean", "GCST+50%std"]
SHAPES = (
    "The mean of the folds' shapes, centred on the training stays, with two jackknife standard "
    "errors. Histograms count measured values only; an unmeasured value enters a model as the mean."
)
SEDATION = "An intubated patient's verbal score is 1, so a low coma score also means sedation."
APPENDIX: dict[str, Any] = {"task": pl.String, "model": pl.String, "method": pl.String}
APPENDIX |= dict.fromkeys(["ratio", "auroc", "brier"], pl.Float64)


def write_study(
    context: ReportContext,
    study: Study,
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
    context, sample = context.with_release(facts), Sample.read(table, description)
    printed = pl.read_csv(published.encode()) if context.shows_published else None
    results = StudyResults(study, sample, read_json(summary), printed)
    selections = [read_json(path) for path in selected]
    runs = pl.DataFrame([run for path in appendices for run in read_json(path)], APPENDIX)
    scores = runs.group_by("task", "method", "ratio", "model", maintain_order=True).mean()

    def picture(name: str, figure: Figure, title: str, *notes: str) -> Picture:
        return publish(figure, title, named(figures, f"tabular-{name}"), notes)

    shapes = {
        number: picture(
            number, draw_shapes(results, rows, heads, context.line), title, SHAPES, *notes
        )
        for number, (title, rows, heads, notes) in _shape_figures(results).items()
    }
    tasks = [task for task in study.tasks if task in sample.table]
    outcomes = {"Stays": np.ones(sample.table.height, bool)}
    outcomes |= {task_label(task): sample.table[task].to_numpy() > 0 for task in tasks}
    blocks: list[Table | Picture] = [
        _outcomes(results, published_counts["outcomes"] if printed is not None else {}, context),
        characteristics(
            "tabular-2", "Table 2. The cohort", sample.table, sample.schema, outcomes, context
        ),
        *(results.scores(number) for number in TABLES),
        results.selected(selections),
        shapes.pop("1"),
        picture(
            "2", draw_selection(results, selections, context.line), "Figure 2. Feature selection"
        ),
        *shapes.values(),
        results.survivors(),
        results.appendix("tabular-imputation", "Appendix. Imputation", scores, balancing=False),
        results.appendix("tabular-balancing", "Appendix. Balancing", scores, balancing=True),
        picture("balancing", draw_balancing(results, scores, context.line), "Appendix. Balancing"),
        results.settings(),
    ]
    sizes = "; ".join(context.disclosure.count(counts["stays"]) for counts in sample.flow.values())
    note = (
        f"The first {study.hours} hours of the stays that last that long, from the corrected "
        f"events, in {study.folds} folds by patient. Stays after each filter: {sizes}."
    )
    content = Section(title="Additive models against black boxes", blocks=blocks, notes=[note])
    content.write(section)
    content.write_tables(tables, context)
    write_page(page, "The GAM study", context, [content])


def _outcomes(
    results: StudyResults, published: dict[str, list[int]], context: ReportContext
) -> Table:
    table, rows = results.sample.table, []
    codes = results.sample.categories("sex")
    sexes = [table["sex"] == codes["female"], table["sex"] == codes["male"], table["sex"] >= 0]
    for task in (task for task in results.study.tasks if task in table):
        counts = np.array([[(sex & (table[task] == y)).sum() for sex in sexes] for y in (0, 1)])
        for answer, line in zip(("no", "yes"), counts, strict=True):
            printed = [f"{n:,}" for n in published.get(f"{task} {answer}", [])]
            cells = [context.disclosure.count(count) for count in line]
            rows.append([f"{task_label(task)}: {answer}", *cells, *printed])
    totals = [context.disclosure.count(int(sex.sum())) for sex in sexes]
    rows.append(["Total", *totals, *(f"{n:,}" for n in published.get("total", []))])
    columns = ["Female", "Male", "Total"]
    columns += [f"{name}, published" for name in columns if published]
    rows = [row + [""] * (len(columns) + 1 - len(row)) for row in rows]
    return Table(
        name="tabular-1", title="Table 1. Outcomes by sex", columns=["", *columns], rows=rows
    )


def _shape_figures(
    results: StudyResults,
) -> dict[str, tuple[str, dict[str, list[Panel]], list[str], list[str]]]:
    """Return, by figure: its title, its rows of panels, its column heads and its notes."""
    study, hand_picked = results.study, results.sample.features("Man-Sens", [], [])
    others = [feature for feature in hand_picked if feature not in FIGURE_4]
    others = sorted(others, key=lambda feature: feature not in study.sensitive)[:9]

    def grid(kind: str, models: list[str], features: list[str]) -> dict[str, list[Panel]]:
        return {
            study.models[name].label: [("mortality", kind, [name], f) for f in features]
            for name in models
        }

    by_task: dict[str, list[Panel]] = {
        task_label(task): [(task, "Man-Sens", [name], "age") for name in ADDITIVE]
        for task in study.tasks
    }
    first: Panel = ("mortality", "Man-Sens", ["lr", "gam-splines"], FIGURE_4[0])
    return {
        "1": ("Figure 1. A straight line beside a GAM's curve", {"Mortality": [first]}, [""], []),
        "3": ("Figure 3. Age", by_task, [study.models[name].label for name in ADDITIVE], []),
        "4": (
            f"Figure 4. Mortality, {results.set_name('Man-Sens')}",
            grid("Man-Sens", [*ADDITIVE, "ebm-smooth"], FIGURE_4),
            [""] * len(FIGURE_4),
            [SEDATION],
        ),
        "5": (
            f"Figure 5. Mortality, {results.set_name('Published')}",
            grid("Published", ADDITIVE, FIGURE_5),
            [""] * len(FIGURE_5),
            [SEDATION],
        ),
        "7": (
            f"Figure 7. Mortality, more features of {results.set_name('Man-Sens')}",
            grid("Man-Sens", ADDITIVE, others),
            [""] * len(others),
            [],
        ),
    }
