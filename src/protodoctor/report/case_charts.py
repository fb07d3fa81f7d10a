"""One variable of a patient, drawn over the same variable of the cited stays."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from protodoctor.explain.chart import Chart
from protodoctor.explain.ranges import excess, is_flag, step
from protodoctor.report.drawing import PATIENT, PROTOTYPE, mark_normal_limits, styled

CITED_COLOURS = (PROTOTYPE, "#3aa6a0", "#b07cc6")
KEY = (
    "Dark: this patient, with a ring on the value that is quoted. Coloured: the cited stays. "
    "Dashed and dotted: the limits of normal. Across: hours since admission."
)


def draw_variable(axes: Axes, position: int, patient: Chart, cited: Sequence[Chart]) -> None:
    """A cited stay is shifted in time, so that its cited hour meets the patient's."""
    reading = patient.readings[position]
    variable, shown = reading.variable, [reading.values]
    # A state is charted only while it holds, so each stay gets a line of its own.
    lanes = 0.12 * np.arange(1, len(cited) + 1) * is_flag(variable)
    line = "" if is_flag(variable) else "-"
    for rank, (chart, colour) in enumerate(zip(cited, CITED_COLOURS, strict=False)):
        if position in chart.readings:
            theirs = chart.readings[position]
            hours, values = theirs.hours + patient.now - chart.now, theirs.values - lanes[rank]
            style = {"markersize": 2.2, "linewidth": 0.9, "alpha": 0.8, "zorder": 2 - rank / 4}
            axes.plot(hours, values, f"o{line}", color=colour, **style)  # type: ignore[arg-type]
            shown.append(np.quantile(values, [0.03, 0.97], method="nearest"))
    axes.plot(
        reading.hours, reading.values, f"o{line}", color=PATIENT, markersize=2.8, linewidth=1.4
    )
    ring = max(reading.hours[reading.present], patient.start), reading.value
    axes.plot(*ring, "o", color=PATIENT, markersize=8, fillstyle="none", clip_on=False)
    if excess(variable, reading.value):  # show how far from normal it is
        shown.append(np.array([reading.value - excess(variable, reading.value) * step(variable)]))
    # The scale follows the patient, and a cited stay's stray values do not flatten it.
    low, high = np.concatenate(shown).min(), np.concatenate(shown).max()
    margin = max(0.08 * (high - low), step(variable) - (high - low) / 2)
    axes.set_ylim(low - margin, high + margin)
    if is_flag(variable):
        axes.set(ylim=(-0.5, 1.2), yticks=[0, 1], yticklabels=["no", "yes"])
    else:
        mark_normal_limits(axes, variable, patient.now)
    span = patient.now - patient.start
    axes.set_xlim(patient.start, patient.now + 0.02 * span)
    axes.set_xticks(np.unique(np.linspace(patient.start, patient.now, 5).round()))


@styled
def variable_image(position: int, patient: Chart, cited: Sequence[Chart]) -> str:
    """Return `draw_variable` as the address of an SVG image."""
    figure = Figure(figsize=(2.5, 1.25))
    draw_variable(figure.add_axes((0.19, 0.18, 0.77, 0.77)), position, patient, cited)
    return svg_address(figure)


def svg_address(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
