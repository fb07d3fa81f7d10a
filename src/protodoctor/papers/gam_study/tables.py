"""The GAM paper's tables: outcomes, scores and selected features."""

from collections import Counter
from itertools import product

import numpy as np
import polars as pl

from protodoctor.papers.gam_study.results import StudyResults
from protodoctor.papers.gam_study.scores import GAPS, METRICS
from protodoctor.papers.gam_study.settings import PAPERS_TASKS, TABLES
from protodoctor.report.blocks import Table
from protodoctor.report.disclosure import Disclosure

TITLES = {5: "all features", 6: "compact sets with the sensitive features", 7: "compact sets alone"}
SCORES = (
    "Percentage points: the mean over held-out folds. AUPRC is average precision. A gap is the "
    "best black box less the best model of the other kind, with a paired 95% bootstrap interval "
    "over patients."
)
SELECTED = (
    "Man is each variable's mean. Auto sets are selected afresh inside each fold. The paper chose "
    "its own lists on rows that it also tested on, so on MIMIC-III their scores are optimistic."
)
BRACKETS = {
    5: "Brackets hold the sd over folds.",
    6: "Brackets hold the change from all features. The smooth EBM's coma score can only lower "
    "the risk as it rises; its cost is the plain EBM's score less its own.",
    7: "Brackets hold the change from the same set with the sensitive features.",
}


def task_label(task: str) -> str:
    return PAPERS_TASKS[task]


def outcome_table(
    results: StudyResults, published: dict[str, list[int]], disclosure: Disclosure
) -> Table:
    cohort, rows = results.cohort, []
    codes = cohort.categories("sex")
    groups = {sex.title(): cohort.table["sex"] == codes[sex] for sex in ("female", "male") if codes}
    groups["Total"] = cohort.table["stay_id"].is_not_null()
    lines = []
    for task in cohort.label_columns:
        labels, title = cohort.labels(task), results.titles[task]
        answers = {"no": labels == 0, "yes": labels == 1}
        if labels.has_nulls():
            answers["not eligible, or unknown"] = labels.is_null()
        lines += [(f"{title}: {a}", f"{task} {a}", stays) for a, stays in answers.items()]
    for title, key, stays in [*lines, ("Total", "total", groups["Total"])]:
        counts = [int((stays & group).sum()) for group in groups.values()]
        beside = map(disclosure.beside_published, counts, published.get(key, []))
        rows.append([title, *map(disclosure.count, counts), *beside])
    columns = ["", *groups, *(f"{name}, published" for name in groups if published)]
    return Table(
        name="tabular-1",
        title="Outcomes by sex" if codes else "Outcomes",
        in_paper="Table 1 of the GAM paper",
        columns=columns,
        rows=[row + [""] * (len(columns) - len(row)) for row in rows],
        notes=disclosure.notes,
    )


def score_table(results: StudyResults, number: int, published: pl.DataFrame | None) -> Table:
    """Return Table 5, 6 or 7."""
    rows = []
    for feature_set, base in TABLES[number].items():
        set_name = results.set_name(feature_set)
        lines = _lines(results, feature_set) if set_name else {}
        for name, label in lines.items():
            cells = []
            for task, metric in product(results.titles, METRICS):
                cells.append(_score_text(results, task, feature_set, name, metric, base))
                if published is not None:
                    papers_set = feature_set.replace("Published", "Auto")
                    printed = published.filter(task=task, set=papers_set, model=name)[metric]
                    cells.append("".join(f"{value:.1f}" for value in printed))
            rows.append([set_name, label, *cells])
    endings = [""] if published is None else ["", ", published"]
    heads = product(results.titles.values(), METRICS, endings)
    notes = _sparse_notes(results) if number == 5 else [SELECTED]
    return Table(
        name=f"tabular-{number}",
        title=f"Scores on {TITLES[number]}",
        in_paper=f"Table {number} of the GAM paper",
        topic=f"Scores on {TITLES[number]}",
        columns=["Features", "Model", *(f"{title}, {m.upper()}{end}" for title, m, end in heads)],
        rows=rows,
        notes=[f"{SCORES} {BRACKETS[number]}", *notes],
    )


def _lines(results: StudyResults, feature_set: str) -> dict[str, str]:
    """Return the label of each row of a feature set's block, by its name in the summary."""
    models = {name: m for name, m in results.study.models.items() if feature_set in m.sets}
    lines = {name: model.label for name, model in models.items()}
    lines |= {f"gap to {name}": f"Gap to the best {name}" for name in GAPS}
    variants = [name for name in results.models("variant") if name in models]
    return lines | {f"cost of {name}": f"Cost of {models[name].label}" for name in variants}


def _score_text(
    results: StudyResults, task: str, feature_set: str, name: str, metric: str, base: str | None
) -> str:
    cell = results.cell(task, feature_set, name)
    if not cell:
        return results.absence(task, feature_set)
    value, low, high = 100 * np.array(cell[metric])
    if not cell["folds"]:
        return f"{value:+.1f} ({low:+.1f}, {high:+.1f})"
    if base is None:
        return f"{value:.1f} ({100 * np.std([fold[metric] for fold in cell['folds']]):.1f})"
    other = results.cell(task, base, name)
    return f"{value:.1f} ({value - 100 * other[metric][0]:+.1f})" if other else f"{value:.1f}"


def _sparse_notes(results: StudyResults) -> list[str]:
    """Name the variables that the full set left out, and in how many folds."""
    labels, notes = {v.code: v.label for v in results.cohort.schema.variables}, []
    for task in results.studied:
        fitted = (results.folds(task, "None-Sens", name) for name in results.study.models)
        counts = Counter(code for fold in max(fitted, key=len) for code in fold["sparse"])
        names = [
            labels[code] if count == results.study.folds else f"{labels[code]} ({count} folds)"
            for code, count in counts.items()
        ]
        if names:
            notes.append(
                f"{results.titles[task]}: as in the paper, the full set leaves out the variables "
                f"that most training stays lack, though its name counts them: {'; '.join(names)}."
            )
    return notes


def selection_table(results: StudyResults) -> Table:
    selection = results.study.selection
    rows = [["All", "Hand-picked", ", ".join(results.cohort.feature_set("Man"))]]
    for task, title in results.titles.items():
        folds = [s["steps"][: selection.keep] for s in results.selections if s["task"] == task]
        counts = Counter(feature for steps in folds if steps for feature in steps[-1]["features"])
        chosen = ", ".join(f"{feature} ({count})" for feature, count in counts.most_common())
        rows.append([title, "Selected here", results.absence(task) or chosen])
        if task in selection.published:
            rows.append([title, "The paper's list", ", ".join(selection.published[task])])
    return Table(
        name="tabular-11",
        title="The compact feature sets",
        in_paper="Table 11 of the GAM paper",
        topic="Selected features",
        columns=["Task", "Set", "Features"],
        rows=rows,
        notes=[
            f"Brackets: in how many of the {results.study.folds} folds a feature was chosen. A "
            "name joins a variable, a period and a statistic. +100% is the whole span of a "
            "variable's measurements, +10% its first tenth and -10% its last; len counts them."
        ],
    )
