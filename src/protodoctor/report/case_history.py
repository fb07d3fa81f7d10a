"""An hourly case's risk over time, as a stack of organs, and the words for what has changed."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from protodoctor.core.concepts import ORGANS
from protodoctor.explain.case import Case
from protodoctor.explain.history import LEAST_CHANGE, earlier_row
from protodoctor.metrics.calibration import logit
from protodoctor.report.case_charts import svg_address
from protodoctor.report.case_words import odds, organ_name, percent
from protodoctor.report.drawing import GREY, PATIENT, styled

SHOWN_HOURS = 96
ORGAN_COLOURS = (
    "#d55e00",
    "#56b4e9",
    "#cc79a7",
    "#f0c808",
    "#009e73",
    "#8c6d31",
    "#7b68c8",
    "#999",
)
RISK_MARKS = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97])
HEADING = "The risk over time, and what has changed"
KEY = (
    "The line is the risk, and the dashes mark the alarm's threshold. Parts that raise the odds "
    "are stacked upwards, and those that lower them downwards."
)


class Part(NamedTuple):
    label: str
    colour: str
    sizes: np.ndarray  # log odds at each hour


def stack(case: Case) -> list[Part]:
    """Return the parts of the risk in the hours that are drawn, but for unmeasured organs."""
    shown = case.explanation.history[-SHOWN_HOURS:]
    colours = dict(zip(ORGANS, ORGAN_COLOURS, strict=True))
    parts = [Part("Patient and hour", "#d1d5db", np.array([own.cohort for own in shown]))]
    for organ in shown[0].organs:
        sizes = np.array([own.organs[organ] for own in shown])
        if sizes.any():
            parts.append(Part(organ_name(organ), colours.get(organ, GREY), sizes))
    return parts


def draw_history(axes: Axes, case: Case) -> None:
    """Stack the parts that raise the odds above the baseline, and the others below it."""
    explanation, shown = case.explanation, case.explanation.history[-SHOWN_HOURS:]
    hours = np.array([own.hours for own in shown])
    top, bottom = np.full((2, len(hours)), explanation.baseline)
    for label, colour, sizes in stack(case):
        axes.bar(hours, sizes, 1, np.where(sizes > 0, top, bottom), color=colour, label=label)
        top, bottom = top + sizes.clip(min=0), bottom + sizes.clip(max=0)
    risks = logit(np.array([own.risk for own in shown]))
    axes.plot(hours, risks, "o-", color=PATIENT, markersize=4, markevery=[-1])
    threshold = float(logit(np.array(case.card.threshold)))
    axes.axhline(threshold, color=PATIENT, linestyle="--", linewidth=0.8)
    low, high = min(bottom.min(), threshold) - 0.3, max(top.max(), threshold) + 0.3
    axes.set_yticks(logit(RISK_MARKS), [f"{100 * risk:g}%" for risk in RISK_MARKS])
    axes.set(ylim=(low, high), xlim=(hours[0] - 0.5, hours[-1] + 0.9))
    axes.set(xlabel="Hours since admission", ylabel="Risk")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


@styled
def history_image(case: Case) -> str:
    figure = Figure(figsize=(5, 2.3))
    draw_history(figure.add_axes((0.12, 0.18, 0.87, 0.8)), case)
    return svg_address(figure)


def change_lines(case: Case) -> list[str]:
    """Say whether the model is in alarm, how the risk has moved, and which organs moved it."""
    hours, threshold = case.explanation.history, percent(case.card.threshold or 0)
    now, before = hours[-1], hours[earlier_row(hours)]
    if now.alarm:
        quiet = [position for position, own in enumerate(hours) if not own.alarm]
        since = hours[max(quiet, default=-1) + 1].hours
        lines = [f"In alarm since hour {since}: the risk is {threshold} or more."]
    else:
        lines = [f"No alarm: the risk is under {threshold}."]
    if before is now:
        return lines
    lines[0] += f" At hour {before.hours} it was {percent(before.risk)}."
    lines += [
        f"{organ_name(change.organ)}, {odds(change.contribution)} since then: {change.text}."
        for change in case.explanation.changes
    ]
    if not case.explanation.changes:
        lines.append("No organ's part has changed much since then.")
    if abs(now.cohort - before.cohort) >= LEAST_CHANGE:
        lines.append(f"The passing of time alone: {odds(now.cohort - before.cohort)}.")
    return lines
