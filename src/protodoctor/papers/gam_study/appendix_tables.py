"""The GAM study's lesser tables: the appendices, survivors alone, and the winning settings."""

from collections import Counter
from itertools import product

import numpy as np
import polars as pl

from protodoctor.papers.gam_study.results import StudyResults
from protodoctor.report.blocks import Table


def experiment_table(results: StudyResults, experiment: str) -> Table:
    """Return the scores of "imputation" or "balancing", as changes from mean imputation alone."""
    is_balancing, study, rows = experiment == "balancing", results.study, []
    labels = [model.label for model in study.models.values() if model.family != "variant"]
    is_plain = pl.col("method") == "mean"
    for task, title in results.titles.items():
        if task in results.empty:
            rows.append([title, results.absence(task), *[""] * (len(labels) + 1)])
        own = results.appendix.filter(task=task)
        plain = own.filter(is_plain)["auroc"]
        own = own.filter(is_plain | (pl.col("ratio").is_not_null() == is_balancing))
        for (method, ratio), runs in own.group_by("method", "ratio", maintain_order=True):
            words = f"{method} {ratio}" if ratio else method
            cells = [f"{100 * change:+.1f}" for change in runs["auroc"] - plain]
            if method == "mean":
                words = "none" if is_balancing else method
                cells = [f"{100 * area:.1f}" for area in plain]
            rows.append([title, words, *cells, f"{np.median(runs['brier'].to_numpy()):.3f}"])
    return Table(
        name=f"tabular-{experiment}",
        title=f"What {experiment} changes",
        in_paper="an appendix of the GAM paper",
        columns=["Task", "Method", *labels, "Median Brier score"],
        rows=rows,
        folded=True,
        notes=[
            "AUROC in points for each task's first row, then the change. Untuned models on the "
            f"hand-picked set, over {min(study.appendix.folds, study.folds)} of the folds. A "
            "balancing ratio is the rare outcome over the common one."
        ],
    )


def survivor_table(results: StudyResults) -> Table:
    rows = []
    for task, (name, model) in product(results.studied, results.study.models.items()):
        areas = [(f["auroc"], f["survivors"]) for f in results.folds(task, "None-Sens", name)]
        if areas and all(of_survivors is not None for _, of_survivors in areas):
            cells = [f"{100 * area:.1f}" for area in np.mean(areas, axis=0)]
            rows.append([results.titles[task], model.label, *cells])
    note = "A patient who dies early has no time for a long stay or another late outcome."
    if not rows:
        note = "Empty: this needs known deaths, and a task with both outcomes among survivors."
    return Table(
        name="tabular-survivors",
        title="Scores on all features, among survivors alone",
        columns=["Task", "Model", "AUROC, all stays", "AUROC, survivors"],
        rows=rows,
        folded=True,
        on_page=bool(rows),
        notes=[note],
    )


def setting_table(results: StudyResults) -> Table:
    rows, models = [], results.study.models
    for task, name, feature_set in product(results.studied, models, ["None-Sens", "Man-Sens"]):
        settings = Counter(
            ", ".join(f"{key} {value}" for key, value in fold["setting"].items()) or "its preset"
            for fold in results.folds(task, feature_set, name)
        )
        for setting, count in settings.most_common(1):
            names = results.titles[task], results.set_name(feature_set), models[name].label
            rows.append([*names, setting, str(count)])
    return Table(
        name="tabular-settings",
        title="The setting that tuning chose most often",
        columns=["Task", "Features", "Model", "Setting", "Folds"],
        rows=rows,
        folded=True,
        notes=[
            "The search is not exhaustive. Settings that trail on part of the rows are "
            "dropped, and a path of tree counts or penalties ends when it stalls or falls."
        ],
    )
