"""One explanation as a figure, like the paper's Figures 4 and 5, and as a page."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from protodoctor.explain.case import NOTICE, Case, Explanation, Share, logistic
from protodoctor.explain.describe import describe_patient
from protodoctor.features.grid import clinical_values
from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext
from protodoctor.report.drawing import (
    GREY,
    LOWERS,
    PATIENT,
    PROTOTYPE,
    RAISES,
    axis_title,
    by_organ,
    mark_normal_limits,
    new_figure,
    publish,
    styled,
)
from protodoctor.report.pages import write_page

SHOWN_COURSES = 4
READINGS = {
    False: "A course adds its weight in this cohort times how much more the stay resembles it than "
    "the average training stay does. So unlikeness to a benign course raises the risk too.",
    True: "The stay is a blend of these courses, whose likenesses add up to 1. Each adds its "
    "likeness times its log odds, in this cohort, above those of the average course.",
}
CAUTION = "The contributions add up to the logit. They are associations in the model, not causes."


@styled
def draw_case(case: Case, origin: str) -> Figure:
    explanation = case.explanation
    figure = new_figure(11.5, 9, f"{origin} {NOTICE}")
    title = f"Stay {explanation.stay_id}: {explanation.risk:.1%} risk of death in hospital"
    figure.text(0.01, 0.972, title, fontsize=13, weight="bold")
    _draw_cohort(figure.add_axes((0.01, 0.69, 0.3, 0.23)), case)
    _draw_waterfall(figure.add_axes((0.61, 0.69, 0.36, 0.23)), explanation)
    _draw_course(figure, case)
    cohort, course = explanation.cohort, explanation.best_match
    risks = f"{explanation.risk_unadjusted:.1%} without dW, {explanation.risk:.1%} with it"
    closest = f"{course.id} (likeness {course.strength:.2f}): {course.description}"
    headings = {
        (0.01, 0.935): f"a  Cohort {cohort.id}: {_fate(cohort)}",
        (0.37, 0.935): f"c  From the baseline to the risk: {risks}",
        (0.01, 0.61): f"b  Closest course, {closest}; {_fate(course)}",
    }
    for place, text in headings.items():
        figure.text(*place, text, fontsize=9.5, weight="bold")
    return figure


def _fate(share: Share) -> str:
    return f"{share.training_deaths:,} of its {share.training_stays:,} training stays died"


def _draw_cohort(axes: Axes, case: Case) -> None:
    schema, row = (
        case.card.description,
        int(case.prototypes.rows_of([case.explanation.cohort.stay_id])[0]),
    )
    own = describe_patient(case.patient.stays.row(0, named=True), schema)
    other = describe_patient(case.prototypes.stays.row(row, named=True), schema)
    lines = [("", "This patient", "Cohort's prototype"), *((k, own[k], other[k]) for k in own)]
    for n, line in enumerate(lines):
        for x, text, colour in zip(
            (0.02, 0.26, 0.64), line, (GREY, PATIENT, "#8a5a00"), strict=True
        ):
            axes.text(
                x, 0.92 - n / len(lines), text, color=colour, weight="normal" if n else "bold"
            )
    axes.set_axis_off()


def _draw_waterfall(axes: Axes, explanation: Explanation) -> None:
    best = explanation.best_match
    others = [course for course in explanation.courses if course.strength and course is not best]
    shown, rest = [best, *others[: SHOWN_COURSES - 1]], others[SHOWN_COURSES - 1 :]
    steps = {f"Cohort {explanation.cohort.id}": explanation.cohort.contribution}
    for course in shown:
        drawn = " (drawn below)" if course is best else ""
        label = f"Course {course.id}{drawn}, likeness {course.strength:.2f}"
        steps[f"{label}\n{textwrap.shorten(course.description, 52, placeholder=' …')}"] = (
            course.contribution
        )
    if rest:
        steps[f"The other courses ({len(rest)})"] = sum(course.contribution for course in rest)
    sizes = np.array(list(steps.values()))
    ends = explanation.baseline + np.r_[0, np.cumsum(sizes)]
    rows = np.arange(1, len(steps) + 1)
    bars = axes.barh(rows, sizes, 0.62, ends[:-1], color=np.where(sizes > 0, RAISES, LOWERS))
    axes.bar_label(bars, [f"{size:+.2f}" for size in sizes], padding=3, fontsize=8)
    axes.vlines(ends, np.r_[0, rows], np.r_[rows, len(ends)], color=GREY, linewidth=0.7)
    axes.plot(ends[[0, -1]], [0, len(ends)], "D", color=PATIENT, markersize=5)
    first, last = f"Baseline: {logistic(ends[0]):.1%}", f"This stay: {explanation.risk:.1%}"
    axes.set_yticks(range(len(ends) + 1), [first, *steps, last], fontsize=7.5, linespacing=1.05)
    margin = 0.16 * np.ptp(ends) + 0.15
    axes.set(xlim=(ends.min() - margin, ends.max() + margin), ylim=(len(ends) + 0.5, -0.5))
    axes.set_xlabel("Log odds of death", labelpad=1)


def _draw_course(figure: Figure, case: Case) -> None:
    schema, hours = case.card.description, case.patient.hours
    row = int(case.prototypes.rows_of([case.explanation.best_match.stay_id])[0])
    stays = {
        PROTOTYPE: clinical_values(case.prototypes.grid[row], schema),
        PATIENT: clinical_values(case.patient.grid[0], schema),
    }
    organs = by_organ(schema)
    shape = len(organs), max(map(len, organs.values()))
    grid = figure.add_gridspec(
        *shape, left=0.065, right=0.985, bottom=0.07, top=0.545, hspace=0.42, wspace=0.22
    )
    for r, (organ, positions) in enumerate(organs.items()):
        for c, k in enumerate(positions):
            axes = figure.add_subplot(grid[r, c])
            for colour, (values, measured) in stays.items():
                _draw_series(axes, values[:, k], measured[:, k], colour)
            mark_normal_limits(axes, schema.variables[k], hours)
            axes.set_title(axis_title(schema.variables[k]), y=1, pad=3)
            axes.set_ylabel(organ.capitalize() * (c == 0), weight="bold")
            axes.set_xlabel("Hours since admission" * (r == len(organs) - 1))
            if not any(measured[:, k].any() for _, measured in stays.values()):
                axes.text(
                    0.5, 0.2, "never measured", ha="center", color=GREY, transform=axes.transAxes
                )
    dot = {"marker": "o", "markersize": 3}
    keys = {
        "This patient, measured": {"color": PATIENT, **dot},
        "Prototype, measured": {"color": PROTOTYPE, **dot},
        "Imputed: the last value, or else a normal one": {
            "color": PATIENT,
            "alpha": 0.25,
            "linewidth": 1,
        },
        "Upper limit of normal": {"color": GREY, "linestyle": "--", "linewidth": 0.9},
        "Lower limit": {"color": GREY, "linestyle": ":", "linewidth": 0.9},
    }
    handles = [Line2D([], [], label=label, **style) for label, style in keys.items()]  # type: ignore[arg-type]
    figure.legend(handles=handles, loc="upper left", bbox_to_anchor=(0.02, 0.607), ncols=len(keys))


def _draw_series(axes: Axes, values: np.ndarray, measured: np.ndarray, colour: str) -> None:
    hours = np.arange(1, len(values) + 1)
    axes.step(hours, values, where="post", color=colour, alpha=0.25, linewidth=1)
    size = 3.8 if colour == PROTOTYPE else 2.2  # where the two agree, both stay visible
    axes.plot(
        hours,
        np.where(measured, values, np.nan),
        "o-",
        color=colour,
        markersize=size,
        linewidth=1.1,
    )


def contributions(explanation: Explanation) -> Table:
    rows = [
        ["Baseline", "", "", f"{explanation.baseline:+.3f}", "the average training patient", "", ""]
    ]
    for kind, share in [
        ("Cohort", explanation.cohort),
        *(("Course", c) for c in explanation.courses if c.strength),
    ]:
        likeness = f"{share.strength:.2f}" if hasattr(share, "strength") else ""
        counts = f"{share.training_stays:,}", f"{share.training_deaths:,}"
        rows.append(
            [
                f"{kind} {share.id}",
                str(share.stay_id),
                likeness,
                f"{share.contribution:+.3f}",
                share.description,
                *counts,
            ]
        )
    columns = [
        "Part",
        "Training stay",
        "Likeness",
        "Log odds",
        "Description",
        "Nearest stays",
        "Their deaths",
    ]
    is_blend = abs(sum(course.strength for course in explanation.courses) - 1) < 1e-9
    title = f"Every part of stay {explanation.stay_id}'s risk"
    return Table(
        name="contributions",
        title=title,
        columns=columns,
        rows=rows,
        notes=[READINGS[is_blend], CAUTION],
    )


def write_case(case: Case, path: Path) -> None:
    """Write a .html, .png or .pdf file."""
    card, context = case.card, ReportContext.of(case.card)
    origin = f"Model: {card.recipe.name}, {card.protocol}, {card.hours} h. {context.origin}"
    is_page = path.suffix.lower() == ".html"
    figure = draw_case(case, f"{context.warning}\n{origin}".strip())
    picture = publish(figure, "The stay beside its closest course", [] if is_page else [path])
    if is_page:
        section = Section(title="Explanation", blocks=[picture, contributions(case.explanation)])
        write_page(path, f"Stay {case.explanation.stay_id}", context.restricted, [section])
