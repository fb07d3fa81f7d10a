"""A cohort's flow diagram."""

import textwrap
from typing import Any

from matplotlib.figure import Figure

from protodoctor.report.context import ReportContext
from protodoctor.report.drawing import GREY, new_figure, styled
from protodoctor.report.wording import PARTS, filter_name

BOX = {"boxstyle": "round,pad=0.4", "facecolor": "#eef2f7", "edgecolor": GREY, "linewidth": 0.7}
ARROW = {"arrowstyle": "->", "color": GREY}
STEP_INCHES = 0.66
LONGEST_TEXT = 100  # characters; the data report's table has the whole of a longer condition


@styled
def draw_flow(facts: dict[str, Any], context: ReportContext) -> Figure:
    """`facts` is the content of a cohort.json."""
    count, steps = context.disclosure.count, len(facts["flow"])
    height = STEP_INCHES * steps + 1.3
    figure = new_figure(7.5, height, " ".join([context.line, *context.disclosure.notes]))
    axes = figure.add_axes((0, 0.3 / height, 1, 1 - 0.3 / height), ylim=(steps + 0.9, -0.5))
    axes.set_axis_off()

    def box(text: str, x: float, y: float) -> None:
        axes.text(x, y, text, ha="center", va="center", bbox=BOX, fontsize=9)

    def arrow(start: float, x: float, end: float) -> None:
        axes.annotate("", (x, end), (0.5, start + 0.28), arrowprops=ARROW, zorder=0)

    before = 0
    for row, (step, counts) in enumerate(facts["flow"].items()):
        name = textwrap.shorten(filter_name(step, context), LONGEST_TEXT, placeholder=" …")
        text = f"{name}\n{count(counts['stays'])} stays"
        if row:
            text += f" ({count(before - counts['stays'])} left out)"
            arrow(row - 1, 0.5, row - 0.28)
        box(text, 0.5, row)
        before = counts["stays"]
    events = textwrap.shorten(context.task.words.events, 30, placeholder=" …")
    for x, (part, counts) in zip((0.17, 0.5, 0.83), facts["parts"].items(), strict=True):
        lines = [PARTS[part], f"{count(counts['stays'])} stays"]
        box("\n".join([*lines, f"{events}: {count(counts['positive'])}"]), x, steps + 0.3)
        arrow(steps - 1, x, steps - 0.1)
    return figure
