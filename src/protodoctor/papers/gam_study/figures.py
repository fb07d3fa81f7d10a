"""The GAM study's figures of feature selection and of balancing."""

import numpy as np
from matplotlib.figure import Figure

from protodoctor.papers.gam_study.results import StudyResults
from protodoctor.report.drawing import GREY, draw_absence, new_figure, styled


@styled
def draw_selection(results: StudyResults, origin: str) -> Figure:
    if not results.studied:
        return draw_absence(f"{results.absence(results.main_task)}.", origin)
    figure = new_figure(9, 4.2, origin)
    axes = figure.add_axes((0.08, 0.18, 0.89, 0.78))
    for task in results.studied:
        folds = [s["steps"] for s in results.selections if s["task"] == task]
        curve = np.mean([[100 * step["auroc"] for step in steps] for steps in folds], axis=0)
        sizes = np.arange(len(curve)) + 1
        (line,) = axes.plot(sizes, curve, "o-", markersize=3, label=results.titles[task])
        for name in results.models("linear"):
            full = 100 * results.cell(task, "None", name).get("auroc", [np.nan])[0]
            axes.axhline(full, color=line.get_color(), linestyle="--", linewidth=1)
    axes.plot([], [], "--", color=GREY, label=f"Tuned LR on {results.set_name('None')}")
    axes.set(xlabel="Selected features", ylabel="AUROC on held-out folds (%)")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    return figure


@styled
def draw_balancing(results: StudyResults, origin: str) -> Figure:
    balanced = results.appendix.drop_nulls("ratio").sort("ratio", maintain_order=True)
    tasks = [task for task in results.titles if task in balanced["task"]]
    if not tasks:
        reason = results.absence(results.main_task) or "Empty: no ratio applies"
        return draw_absence(f"{reason}.", origin)
    figure = new_figure(10.5, 5.6, origin)
    place = {"left": 0.08, "right": 0.87, "top": 0.94, "bottom": 0.14}
    panels = figure.subplots(2, len(tasks), squeeze=False, sharex=True, gridspec_kw=place)
    for line, method in zip(panels, ("undersampling", "SMOTE"), strict=True):
        line[0].set_ylabel(f"{method}\nAUROC (%)")
        for axes, task in zip(line, tasks, strict=True):
            own = balanced.filter(task=task, method=method)
            for (name,), runs in own.group_by("model", maintain_order=True):
                model = results.study.models[name]
                style = {"color": model.colour, "label": model.label, "markersize": 3}
                axes.plot(runs["ratio"], 100 * runs["auroc"], "o-", **style)
    for top, bottom, task in zip(*panels, tasks, strict=True):
        top.set_title(results.titles[task], weight="bold")
        bottom.set_xlabel("Rare over common outcome")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="center right")
    return figure
