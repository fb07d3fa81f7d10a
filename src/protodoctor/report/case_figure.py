"""A case as one figure, for a .png or .pdf file and for the report."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from protodoctor.explain.case import Case, Citation
from protodoctor.explain.records import NOTICE
from protodoctor.report import case_history
from protodoctor.report import case_words as words
from protodoctor.report.case_charts import CITED_COLOURS, KEY, draw_variable
from protodoctor.report.drawing import GREY, LOWERS, RAISES, styled

WIDTH, MARGIN, COLUMNS = 10, 0.2, 4  # inches, and charts in a row
LINE, BAR, CAPTION, CHART = 0.17, 0.19, 0.46, 0.95  # heights in inches
LETTERS_A_LINE = 150


class Sheet:
    """A figure that is filled from the top, and then cut to the height that was used."""

    def __init__(self) -> None:
        self.figure, self.top = Figure(figsize=(WIDTH, 1)), MARGIN
        self._texts: list[tuple[float, float, str, dict[str, Any]]] = []
        self._axes: list[tuple[Axes, float, float, float, float]] = []

    def put(self, left: float, text: str, **style: Any) -> None:
        """Write at the present height, and stay there."""
        self._texts.append((left, self.top, text, style))

    def write(self, text: str, **style: Any) -> None:
        scale = style.get("fontsize", 8.5) / 8.5
        for line in textwrap.wrap(text, int(LETTERS_A_LINE / scale)):
            self.put(MARGIN, line, **style)
            self.top += LINE * scale

    def heading(self, text: str) -> None:
        self.top += LINE / 2
        self.write(text, fontsize=10.5, weight="bold")

    def axes(self, left: float, width: float, height: float, below: float = 0) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._axes.append((axes, left, self.top + below + height, width, height))
        return axes

    def finish(self, origin: str) -> Figure:
        self.top += LINE / 2
        self.write(f"{origin} {NOTICE}", color=GREY, fontsize=7.5)
        total = self.top + MARGIN / 2
        self.figure.set_figheight(total)
        for left, top, text, style in self._texts:
            self.figure.text(left / WIDTH, 1 - top / total, text, va="top", **style)
        for axes, left, bottom, width, height in self._axes:
            axes.set_position((left / WIDTH, 1 - bottom / total, width / WIDTH, height / total))
        return self.figure


@styled
def draw_case(case: Case, origin: str) -> Figure:
    sheet = Sheet()
    draw_lead(sheet, case)
    sheet.write(", ".join(f"{name}: {text}" for name, text in case.statics.items()), color=GREY)
    sheet.heading("What raises and lowers the risk")
    draw_steps(sheet, case)
    if case.explanation.history:
        draw_over_time(sheet, case)
    for topic in case.topics:
        sheet.heading(words.heading(topic))
        draw_charts(sheet, case, topic.variables, topic.citations)
        draw_citations(sheet, case, topic.citations)
        for note in words.topic_notes(case, topic):
            sheet.write(note)
    if case.other_variables:
        sheet.heading(words.OTHERS)
        draw_charts(sheet, case, case.other_variables, [])
    return sheet.finish(f"{KEY} {words.CAUTION} {origin}")


def draw_lead(sheet: Sheet, case: Case) -> None:
    sheet.write(words.title(case), fontsize=13, weight="bold")
    sheet.write(" ".join(words.summary(case)))
    for warning in words.warnings(case):
        sheet.write(warning, color=RAISES)


def draw_steps(sheet: Sheet, case: Case, lettered: int = len(words.LETTERS)) -> None:
    sheet.write(words.start(case))
    steps = words.steps(case, lettered)
    sizes = np.array([step.contribution or 0 for step in steps])
    axes = sheet.axes(2.3, 5, BAR * len(steps))
    bars = axes.barh(range(len(steps)), sizes, 0.7, color=np.where(sizes > 0, RAISES, LOWERS))
    labels = ["not measured" if size is None else words.odds(size) for _, size in steps]
    axes.bar_label(bars, labels, padding=3)
    axes.axvline(0, color=GREY, linewidth=0.7)
    margin = 0.12 * max(1, np.ptp(sizes))
    axes.set_xlim(min(sizes.min(), 0) - margin, max(sizes.max(), 0.3) + margin)
    axes.set(ylim=(len(steps) - 0.5, -0.5), xticks=[], frame_on=False)
    axes.set_yticks(range(len(steps)), [step.label for step in steps])
    axes.tick_params(length=0)
    sheet.top += BAR * len(steps)


def draw_over_time(sheet: Sheet, case: Case) -> None:
    sheet.heading(case_history.HEADING)
    axes = sheet.axes(0.8, 7, 2 * CHART)
    case_history.draw_history(axes, case)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    sheet.top += 2 * CHART + CAPTION
    for line in [case_history.KEY, *case_history.change_lines(case)]:
        sheet.write(line)


def draw_charts(
    sheet: Sheet, case: Case, variables: Sequence[int], citations: Sequence[Citation]
) -> None:
    width = (WIDTH - 2 * MARGIN) / COLUMNS
    for first in range(0, len(variables), COLUMNS):
        for column, position in enumerate(variables[first : first + COLUMNS]):
            left = MARGIN + column * width
            finding, when = words.caption(case.chart.readings[position])
            sheet.put(left, textwrap.fill(f"{finding} {when}", 38), fontsize=7.5)
            axes = sheet.axes(left + 0.38, width - 0.55, CHART, CAPTION)
            draw_variable(axes, position, case.chart, [own.chart for own in citations])
        sheet.top += CAPTION + CHART + 0.3


def draw_citations(sheet: Sheet, case: Case, citations: Sequence[Citation]) -> None:
    for letter, colour, own in zip(words.LETTERS, CITED_COLOURS, citations, strict=False):
        course = own.course
        stay = f"{letter}: course {course.id}, training stay {words.cited_stay(case, course)}"
        text = f"     {stay}, {words.fate(case, course)}."
        if course.closer is not None:
            text += f" Training stays that are more alike: {words.percent(course.closer)}."
        sheet.put(MARGIN, "●", color=colour)
        sheet.write(text)
