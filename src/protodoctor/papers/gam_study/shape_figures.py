"""Draw shapes over histograms, and give their values as odds ratios."""

import textwrap
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.papers.gam_study.features import describe
from protodoctor.papers.gam_study.results import StudyResults
from protodoctor.papers.gam_study.shapes import drawn_values, measured_values
from protodoctor.report.context import ReportContext
from protodoctor.report.drawing import GREY, new_figure, styled

BINS = 30
REACH = 3  # log odds, beyond which a shape runs off the figure
ODDS_RATIOS = np.array([0.05, 0.1, 0.25, 0.5, 1, 2, 4, 10, 20])
WIDEST = 5  # columns side by side


class Panel(NamedTuple):
    task: str
    feature_set: str
    models: list[str]
    feature: str


class Grid(NamedTuple):
    """Panels by the title of their row. A column holds one feature."""

    rows: dict[str, list[Panel]]
    heads: list[str]


def marked_values(cohort: StudyCohort, feature: str) -> dict[str, float]:
    """Return, by their text, the categories that are drawn, or round values inside the range."""
    drawn, categories = drawn_values(cohort, feature), cohort.categories(feature)
    if categories or not len(drawn):
        return {name: code for name, code in categories.items() if code in drawn}
    ticks = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(drawn[0], drawn[-1])
    return {f"{tick:g}": float(tick) for tick in ticks if drawn[0] <= tick <= drawn[-1]}


def odds_ratios(results: StudyResults, panel: Panel) -> list[list[str]]:
    """Return a row for each marked value: the value, then each model's odds ratio and its band."""
    marks = marked_values(results.cohort, panel.feature)
    drawn = drawn_values(results.cohort, panel.feature)
    order, rows = np.argsort(drawn), [[text] for text in marks]
    for name in panel.models:
        shape = results.shape(panel.task, panel.feature_set, name, panel.feature)
        for row, value in zip(rows, marks.values(), strict=True):
            if shape is None:
                row.append("")
                continue
            mean, low, high = np.exp([np.interp(value, drawn[order], y[order]) for y in shape])
            row.append(f"{mean:.2f} ({low:.2f}, {high:.2f})")
    return rows


def _draw_panel(axes: Axes, results: StudyResults, panel: Panel) -> None:
    axes.axhline(0, color=GREY, linewidth=0.5)
    x, count = drawn_values(results.cohort, panel.feature), len(panel.models)
    for number, name in enumerate(panel.models):
        shape = results.shape(panel.task, panel.feature_set, name, panel.feature)
        if shape is None:
            continue
        (mean, low, high), model = shape, results.study.models[name]
        if results.cohort.categories(panel.feature):
            places = np.arange(len(x)) + 0.7 * ((number + 0.5) / count - 0.5)
            axes.bar(places, mean, 0.7 / count, color=model.colour, label=model.label)
            axes.vlines(places, low, high, color=GREY, linewidth=0.7)
        else:
            axes.fill_between(x, low, high, color=model.colour, alpha=0.18 / count**0.5, lw=0)
            axes.plot(x, mean, color=model.colour, linewidth=1.3, label=model.label)


def _draw_histogram(axes: Axes, cohort: StudyCohort, feature: str, context: ReportContext) -> None:
    seen, x = measured_values(cohort, feature), drawn_values(cohort, feature)
    if cohort.categories(feature):
        counts = context.disclosure.rounded([(seen == code).sum() for code in x])
        axes.bar(range(len(x)), counts, 0.7, color=GREY)
        names = [name.split()[0] for name in marked_values(cohort, feature)]
        axes.set_xticks(range(len(x)), names, rotation=30 if len(x) > 3 else 0)
    elif len(x):
        counts, edges = np.histogram(seen, BINS, (x[0], x[-1]))
        axes.stairs(context.disclosure.rounded(counts), edges, fill=True, color=GREY)
        axes.locator_params(axis="x", nbins=4)
    words, unit = describe(feature, cohort.schema)
    axes.set_xlabel(textwrap.fill(f"{words} ({unit})" if unit else words, 32), fontsize=7.5)
    axes.set_yticks([])


@styled
def draw_shapes(results: StudyResults, grid: Grid, context: ReportContext) -> Figure:
    """Draw a grid of shapes over a row of histograms. A wide grid goes on below itself."""
    columns = min(WIDEST, len(grid.heads))
    starts = range(0, len(grid.heads), columns)
    heights = [1.35 if len(grid.rows) > 1 else 2.0] * len(grid.rows) + [0.5]
    width, tall = min(11.5, 3 * columns + 2.5), sum(heights) + 1.3
    height = tall * len(starts) + 0.15
    figure, shapes = new_figure(width, height, context.line), []
    for block, start in enumerate(starts):
        top, bottom = 1 - (block * tall + 0.45) / height, 1 - (block * tall + tall - 0.75) / height
        place = figure.add_gridspec(len(heights), columns, top=top, bottom=bottom, right=0.985)
        place.update(left=0.8 / width, wspace=0.12, hspace=0.15)
        place.set_height_ratios(heights)
        for column, head in enumerate(grid.heads[start : start + columns]):
            panels = [row[start + column] for row in grid.rows.values()]
            histogram = figure.add_subplot(place[-1, column], ylabel="" if column else "Stays")
            _draw_histogram(histogram, results.cohort, panels[0].feature, context)
            for line, (name, panel) in enumerate(zip(grid.rows, panels, strict=True)):
                axes = figure.add_subplot(place[line, column], sharex=histogram)
                _draw_panel(axes, results, panel)
                axes.set_title("" if line else textwrap.fill(head, 30), weight="bold")
                axes.set_ylabel("" if column else f"{textwrap.fill(name, 20)}\nodds ratio")
                axes.tick_params(labelleft=column == 0, labelbottom=False)
                shapes.append(axes)
    _mark_odds_ratios(shapes)
    if len(shapes[0].get_legend_handles_labels()[0]) > 1:
        shapes[0].legend(ncols=2, fontsize=7.5)
    return figure


def _mark_odds_ratios(shapes: list[Axes]) -> None:
    """Give all the panels one scale, which shows at least the odds ratios 0.5 to 2."""
    limits = np.array([axes.get_ylim() for axes in shapes])
    low, high = np.clip(limits.min(), -REACH, -0.75), np.clip(limits.max(), 0.75, REACH)
    ratios = ODDS_RATIOS[(np.log(ODDS_RATIOS) >= low) & (np.log(ODDS_RATIOS) <= high)]
    for axes in shapes:
        axes.set_yticks(np.log(ratios), [f"{ratio:g}" for ratio in ratios])
        axes.set_ylim(low, high)
