"""The look that all figures share, and their files."""

import base64
import io
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from protodoctor.core.schema import Static, Variable
from protodoctor.report.blocks import Picture

PATIENT, PROTOTYPE, RAISES, LOWERS, GREY = "#0b2545", "#e69f00", "#c8401e", "#0072b2", "#6b7280"
SCREEN_PIXELS_PER_INCH = 105
FOOTNOTE, FOOTNOTE_LETTERS_PER_INCH, FOOTNOTE_LINE_INCHES = "footnote", 16.5, 0.125
STYLE = {
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a dollar sign in a label stays a dollar sign
}
styled = mpl.rc_context(STYLE)  # type: ignore[arg-type]


def new_figure(width: float, height: float, footnote: str) -> Figure:
    """Leave room for one line of the footnote. `publish` adds room below for any more."""
    figure = Figure(figsize=(width, height))
    letters = int(width * FOOTNOTE_LETTERS_PER_INCH)
    lines = "\n".join(textwrap.fill(line, letters) for line in footnote.splitlines())
    figure.text(0.01, 0.18 / height, lines, va="top", color=GREY, fontsize=7.5, gid=FOOTNOTE)
    return figure


@styled
def draw_absence(reason: str, origin: str) -> Figure:
    figure = new_figure(9, 1.2, origin)
    figure.text(
        0.5, 0.6, textwrap.fill(reason, 110), ha="center", va="center", color=GREY, fontsize=10
    )
    return figure


@styled
def publish(
    figure: Figure, title: str, paths: Iterable[Path] = (), notes: Iterable[str] = (), **more: Any
) -> Picture:
    """Write a figure to .png and .pdf files, and return it with `more` of a Picture's fields."""
    breaks = sum(text.get_text().count("\n") for text in figure.texts if text.get_gid() == FOOTNOTE)
    area = Bbox.from_extents(0, -breaks * FOOTNOTE_LINE_INCHES, *figure.get_size_inches())
    png = io.BytesIO()
    figure.savefig(png, format="png", bbox_inches=area)
    for path in paths:
        if path.suffix.lower() == ".png":
            path.write_bytes(png.getvalue())
        else:
            figure.savefig(path, bbox_inches=area, metadata={"CreationDate": None})
    encoded = base64.b64encode(png.getvalue()).decode()
    width = round(figure.get_figwidth() * SCREEN_PIXELS_PER_INCH)
    return Picture(title=title, png=encoded, width=width, notes=list(notes), **more)


def named(paths: Iterable[Path], stem: str) -> list[Path]:
    return [path for path in paths if path.stem == stem]


def axis_title(variable: Variable | Static) -> str:
    return f"{variable.label} ({variable.unit})" if variable.unit else variable.label


def mark_normal_limits(axes: Axes, variable: Variable, hours: int) -> None:
    """Draw the upper limit of normal dashed and the lower one dotted, and set the hours."""
    for limit, style in zip(variable.healthy, (":", "--"), strict=True):
        if limit is not None:
            axes.axhline(limit, color=GREY, linestyle=style, linewidth=0.9, zorder=0)
    axes.set_xlim(0, hours + 0.5)
    axes.set_xticks(np.linspace(0, hours, 5))
    low, high = variable.limits
    if high - low <= 12 and variable.organ == "brain":  # a score: show its whole scale
        axes.set_ylim(low - 0.08 * (high - low), high + 0.08 * (high - low))
        axes.set_yticks(np.arange(low, high + 1, 3 if high > 6 else 1))
    else:
        axes.locator_params(axis="y", nbins=4)
