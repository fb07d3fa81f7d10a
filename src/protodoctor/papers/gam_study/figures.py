"""The GAM study's figures: shapes over histograms, the selection curve and balancing."""

import textwrap
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from protodoctor.papers.gam_study.sample import Sample, variable_of
from protodoctor.papers.gam_study.shapes import band, drawn_values
from protodoctor.papers.gam_study.tables import StudyResults, task_label
from protodoctor.report.disclosure import SMALLEST_COUNT
from protodoctor.report.drawing import GREY, axis_title, draw_absence, new_figure, styled

COLOURS = {"igann": "#56b4e9", "gam-splines": "#e69f00", "ebm": "#009e73", "xgboost": "#d55e00"}
COLOURS |= {"rf": "#9467bd", "lr": "#000000", "dt": "#cc79a7", "ebm-smooth": "#00624a"}
BINS = 30
REACH = 3  # log odds, beyond which a shape is cut off
Panel = tuple[str, str, list[str], str]  # task, set, models, feature


def _axis_label(sample: Sample, feature: str) -> str:
    for variable in sample.schema.variables:
        if variable.code == variable_of(feature):
            return f"{textwrap.fill(axis_title(variable), 24)}\n{feature}"
    return axis_title(sample.schema.static(feature))


def _common(sample: Sample, feature: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the categories that are large enough to show, and their sizes."""
    sizes = np.array([(sample.table[feature] == c).sum() for c in drawn_values(sample, feature)])
    return np.flatnonzero(sizes >= SMALLEST_COUNT), sizes[sizes >= SMALLEST_COUNT]


def _draw_shape(axes: Axes, results: StudyResults, panel: Panel) -> None:
    task, kind, models, feature = panel
    sample = results.sample
    axes.axhline(0, color=GREY, linewidth=0.5)
    for name in models:
        if not (folds := results.cell(task, kind, name).get("folds")):
            continue
        mean, reach = band(np.array([fold["shapes"][feature] for fold in folds]))
        colour, label = COLOURS.get(name, GREY), results.study.models[name].label
        if sample.categories(feature):
            shown = _common(sample, feature)[0]
            errors = {"elinewidth": 0.7, "ecolor": GREY}
            axes.bar(
                range(len(shown)),
                mean[shown],
                0.7,
                yerr=reach[shown],
                color=colour,
                error_kw=errors,
            )
        else:
            x = drawn_values(sample, feature)
            axes.fill_between(x, mean - reach, mean + reach, color=colour, alpha=0.18, linewidth=0)
            axes.plot(x, mean, color=colour, linewidth=1.3, label=label)


def _draw_histogram(axes: Axes, sample: Sample, feature: str) -> None:
    if names := list(sample.categories(feature)):
        shown, sizes = _common(sample, feature)
        axes.bar(range(len(shown)), sizes, 0.7, color=GREY)
        axes.set_xticks(
            range(len(shown)), [names[k].split()[0] for k in shown], rotation=90 * (len(shown) > 3)
        )
    elif len(x := drawn_values(sample, feature)):
        counts, edges = np.histogram(
            sample.table[feature].drop_nulls().drop_nans(), BINS, (x[0], x[-1])
        )
        axes.stairs(np.where(counts < SMALLEST_COUNT, 0, counts), edges, fill=True, color=GREY)
        axes.locator_params(axis="x", nbins=4)
    axes.set_yticks([])
    axes.set_xlabel(_axis_label(sample, feature), fontsize=7.5)


@styled
def draw_shapes(
    results: StudyResults, rows: dict[str, list[Panel]], titles: list[str], origin: str
) -> Figure:
    """Draw a grid of shapes over a row of histograms. A column holds one feature."""
    rows = {name: row for name, row in rows.items() if row[0][0] not in results.sample.empty}
    if not rows:
        return draw_absence(results.absence("mortality") + ".", origin)
    first = next(iter(rows.values()))
    tall = 1.35 if len(rows) > 1 else 2.8
    width, height = max(6.5, min(2.15 * len(first) + 0.8, 15)), tall * len(rows) + 2
    figure = new_figure(
        width, height, origin.replace(" Source", "\nSource") if width < 9 else origin
    )
    place = {"left": 0.8 / width, "right": 0.985, "top": 1 - 0.3 / height, "bottom": 1.15 / height}
    grid = figure.add_gridspec(
        len(rows) + 1, len(first), height_ratios=[tall] * len(rows) + [0.55], wspace=0.12, **place
    )
    panels = grid.subplots(sharex="col", sharey=False, squeeze=False)
    for line, (name, row) in zip(panels, rows.items(), strict=False):
        for axes, panel in zip(line, row, strict=True):
            _draw_shape(axes, results, panel)
        line[0].set_ylabel(f"{name}\nlog odds")
    drawn = [axes for line in panels[:-1] for axes in line]
    lows, highs = zip(*(axes.get_ylim() for axes in drawn), strict=True)
    for n, axes in enumerate(drawn):
        axes.set_ylim(max(min(lows), -REACH), min(max(highs), REACH))
        axes.tick_params(labelleft=n % len(first) == 0)
    for top, bottom, panel, title in zip(panels[0], panels[-1], first, titles, strict=False):
        top.set_title(title, weight="bold")
        _draw_histogram(bottom, results.sample, panel[3])
    panels[-1, 0].set_ylabel("Stays")
    if len(first[0][2]) > 1:
        panels[0, 0].legend()
    return figure


@styled
def draw_selection(results: StudyResults, selections: list[dict[str, Any]], origin: str) -> Figure:
    if not (found := [selection for selection in selections if selection["steps"]]):
        return draw_absence(results.absence("mortality") + ".", origin)
    figure = new_figure(9, 4.2, origin)
    axes = figure.add_axes((0.08, 0.18, 0.89, 0.78))
    for task in dict.fromkeys(selection["task"] for selection in found):
        folds = [[100 * step["auroc"] for step in s["steps"]] for s in found if s["task"] == task]
        sizes, curve = np.arange(len(folds[0])) + 1, np.mean(folds, axis=0)
        (line,) = axes.plot(sizes, curve, "o-", markersize=3, label=task_label(task))
        full = 100 * results.cell(task, "None", "lr")["auroc"][0]
        axes.axhline(full, color=line.get_color(), linestyle="--", linewidth=1)
    axes.plot([], [], "--", color=GREY, label=f"Tuned LR on {results.set_name('None')}")
    axes.set(xlabel="Selected features", ylabel="AUROC on held-out folds (%)")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    return figure


@styled
def draw_balancing(results: StudyResults, scores: pl.DataFrame, origin: str) -> Figure:
    balanced = scores.drop_nulls("ratio")
    tasks, methods = (balanced[name].unique(maintain_order=True) for name in ("task", "method"))
    if tasks.is_empty():
        return draw_absence(f"{results.absence('mortality') or 'Empty: no ratio applies'}.", origin)
    figure = new_figure(10.5, 5.6, origin)
    place = {"left": 0.08, "right": 0.87, "top": 0.94, "bottom": 0.14}
    panels = figure.subplots(
        len(methods), len(tasks), squeeze=False, sharex=True, gridspec_kw=place
    )
    for line, method in zip(panels, methods, strict=True):
        for axes, task in zip(line, tasks, strict=True):
            own = balanced.filter(task=task, method=method).sort("ratio", maintain_order=True)
            for (name,), runs in own.group_by("model", maintain_order=True):
                style = {"color": COLOURS.get(name), "label": results.study.models[name].label}
                axes.plot(runs["ratio"], 100 * runs["auroc"], "o-", markersize=3, **style)
            axes.set_title(task_label(task) * (method == methods[0]), weight="bold")
            axes.set_xlabel("Rare over common outcome" * (method == methods[-1]))
        line[0].set_ylabel(f"{method}\nAUROC (%)")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="center right")
    return figure
