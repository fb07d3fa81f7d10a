"""A cohort's flow diagram."""

from typing import Any

from matplotlib.figure import Figure

from protodoctor.cohorts.filters import FILTERS
from protodoctor.report.context import ReportContext
from protodoctor.report.data import PARTS, part_sizes
from protodoctor.report.drawing import GREY, new_figure, styled

BOX = {"boxstyle": "round,pad=0.45", "facecolor": "#eef2f7", "edgecolor": GREY, "linewidth": 0.7}


@styled
def draw_flow(facts: dict[str, Any], context: ReportContext) -> Figure:
    shown = [context.disclosure.count(counts["stays"]) for counts in facts["flow"].values()]
    height = 0.68 * len(shown) + 1.3
    figure = new_figure(9, height, context.line)
    axes = figure.add_axes((0, 0.35 / height, 1, 1 - 0.4 / height), ylim=(len(shown) + 0.7, -0.5))
    axes.set_axis_off()

    def box(text: str, x: float, y: float, above: float | None) -> None:
        axes.text(x, y, text, ha="center", va="center", bbox=BOX, fontsize=9)
        if above is not None:
            arrow = {"arrowstyle": "->", "color": GREY}
            axes.annotate("", (x, y - 0.34), (0.5, above + 0.3), arrowprops=arrow, zorder=0)

    for n, (step, text) in enumerate(zip(facts["flow"], shown, strict=True)):
        box(f"{FILTERS[step]}\nStays: {text}", 0.5, n, n - 1 if n else None)
    for x, (part, (stays, _, deaths)) in zip(
        (0.2, 0.5, 0.8), part_sizes(facts, context).items(), strict=True
    ):
        box(f"{PARTS[part]}\nStays: {stays}; deaths: {deaths}", x, len(shown) + 0.2, len(shown) - 1)
    return figure
