"""ROC, precision-recall, calibration and decision curves."""

import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from protodoctor.report.blocks import Picture
from protodoctor.report.context import ReportContext
from protodoctor.report.curve_panels import CurvePanels
from protodoctor.report.disclosure import SMALLEST_COUNT, WITHHELD_SCORES
from protodoctor.report.drawing import draw_absence, new_figure, publish, styled

PANEL_INCHES, LEGEND_INCHES, LEGEND_LINE_INCHES = 3.7, 2.4, 0.185
CALIBRATION_KEY = (
    "Each point is a band of risks, and the bands hold about equally many outcomes. Above the "
    "grey dots the risks are too low, and below them too high."
)
DECISION_KEY = (
    "The net benefit of flagging every risk from the threshold upwards. A model helps where it "
    "lies above both grey lines."
)
ROUGH = (
    f"Counts are rounded to the nearest {SMALLEST_COUNT}, which makes the curves rough. The exact "
    "ones are in restricted/report.html."
)


def curve_pictures(
    points: pl.DataFrame,
    labels: dict[str, str],
    cohort: str,
    context: ReportContext,
    is_shown: bool = True,
    paths: Sequence[Path] = (),
) -> list[Picture]:
    """Draw what `curve_points` gave for each model of `labels`, and write all panels to `paths`."""
    curves, footnote = CurvePanels(points, labels, context), f"{context.line} Cohort: {cohort}."
    if context.disclosure.rounds:
        footnote += " Drawn from rounded counts."
    if not is_shown:
        publish(draw_absence(WITHHELD_SCORES, footnote), "", paths)
        return []
    panels = [curves.roc, curves.precision, curves.calibration, curves.decision]
    if paths:
        publish(_draw(panels, curves, footnote), "", paths)
    notes = ["Each model's first seed."]
    if context.disclosure.rounds:
        notes.append(ROUGH)
    return [
        publish(
            _draw(panels[:2], curves, footnote),
            f"How well the risks rank the stays: {cohort}",
            notes=[" ".join(["Higher is better, and the grey dots are guessing.", *notes])],
            topic="ROC and precision",
        ),
        publish(
            _draw([curves.calibration], curves, footnote),
            f"Calibration: {cohort}",
            notes=[" ".join([CALIBRATION_KEY, *notes])],
            topic="Calibration",
            values=curves.calibration_table(),
        ),
        publish(
            _draw([curves.decision], curves, footnote),
            f"Decision curve: {cohort}",
            notes=[" ".join([DECISION_KEY, *notes])],
            topic="Decision curve",
            values=curves.decision_table(),
        ),
    ]


@styled
def _draw(panels: Sequence[Callable[[Axes], None]], curves: CurvePanels, footnote: str) -> Figure:
    columns = min(2, len(panels))
    rows = len(panels) // columns
    names = [textwrap.fill(label, 30) for label in curves.labels.values()]
    legend = LEGEND_LINE_INCHES * sum(len(name.splitlines()) for name in names)
    width, height = columns * PANEL_INCHES + LEGEND_INCHES, max(rows * PANEL_INCHES, legend + 0.6)
    figure = new_figure(width, height, footnote)
    place = {"left": 0.7 / width, "right": 1 - LEGEND_INCHES / width, "wspace": 0.25}
    place |= {"bottom": 0.7 / height, "top": 1 - 0.3 / height, "hspace": 0.25}
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=place)
    for panel, axes in zip(panels, grid.flat, strict=True):
        panel(axes)
    lines = [Line2D([], [], **style) for style in curves.styles.values()]
    figure.legend(lines, names, loc="upper left", bbox_to_anchor=(place["right"], place["top"]))
    return figure
