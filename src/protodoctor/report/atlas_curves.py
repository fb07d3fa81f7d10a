"""The atlas's pictures: how the stays of each course ran, hour by hour."""

import textwrap
import warnings

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from protodoctor.explain.atlas import Atlas, Group
from protodoctor.features.grid import clinical_values
from protodoctor.report.blocks import Picture
from protodoctor.report.case_words import odds, organ_name
from protodoctor.report.drawing import (
    LOWERS,
    PROTOTYPE,
    axis_title,
    mark_normal_limits,
    new_figure,
    publish,
    styled,
)

COURSES_PER_MODEL, COURSES_PER_ORGAN = 8, 3  # spread from the first of its table to the last
COLUMNS = 3  # the variables that a course's description names
KEY = "Blue: median and quartiles over the nearest training stays, of values measured so far."
PROTOTYPE_KEY = "Orange: the cited stay, with a dot where it was measured."


def curve_pictures(name: str, atlas: Atlas, origin: str, with_prototypes: bool) -> list[Picture]:
    """Draw courses in the variables that describe them. An hourly model has no such window."""
    if not atlas.model.card.hours:
        return []
    pages = {}
    for organ in atlas.variables:
        courses = [course for course in atlas.chosen(organ) if atlas.named(course)]
        if courses:
            most = COURSES_PER_ORGAN if organ else COURSES_PER_MODEL
            spread = np.unique(np.linspace(0, len(courses) - 1, most).astype(int))
            pages[organ_name(organ).lower() if organ else "whole stays"] = [
                courses[k] for k in spread
            ]
    notes = [KEY, PROTOTYPE_KEY] if with_prototypes else [KEY]
    return [
        publish(
            _draw(courses, atlas, origin, with_prototypes),
            f"Curves of some courses of {name}: {part}",
            notes=notes,
            folded=True,
        )
        for part, courses in pages.items()
    ]


@styled
def _draw(courses: list[Group], atlas: Atlas, origin: str, with_prototypes: bool) -> Figure:
    height = 1.1 * len(courses) + 0.6
    figure = new_figure(10, height, origin)
    grid = figure.add_gridspec(
        len(courses), COLUMNS, left=0.28, right=0.98, top=1 - 0.25 / height, bottom=0.6 / height
    )
    grid.update(wspace=0.25, hspace=0.65)
    first_of: dict[int, Axes] = {}  # a variable has one scale, so that courses can be compared
    for row, course in enumerate(courses):
        for column, position in enumerate(sorted(atlas.named(course))):
            axes = figure.add_subplot(grid[row, column], sharey=first_of.get(position))
            first_of.setdefault(position, axes)
            _draw_variable(axes, course, position, atlas, with_prototypes)
        typical = textwrap.fill(atlas.typical(course), 36)
        label = f"Course {course.id}: odds {odds(course.contribution)}\n{typical}"
        top = grid[row, 0].get_position(figure).y1
        figure.text(0.01, top, label, va="top", fontsize=8)
    axes.set_xlabel("Hours since admission", labelpad=1, size=7.5)
    return figure


def _draw_variable(
    axes: Axes, course: Group, position: int, atlas: Atlas, with_prototype: bool
) -> None:
    schema, training = atlas.schema, atlas.training
    hours, variable = np.arange(1, training.hours + 1), schema.variables[position]
    values, measured = (
        own[..., position] for own in clinical_values(training.grid[course.rows], schema)
    )
    known = np.where(np.logical_or.accumulate(measured, axis=1), values, np.nan)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # nobody measured
        quartiles = np.nanquantile(known, [0.25, 0.5, 0.75], axis=0)
    low, middle, high = np.where(np.isfinite(known).sum(axis=0) < atlas.fewest, np.nan, quartiles)
    axes.fill_between(hours, low, high, color=LOWERS, alpha=0.2, linewidth=0)
    axes.plot(hours, middle, color=LOWERS, linewidth=1.2)
    if with_prototype:
        own, seen = clinical_values(atlas.model.prototypes.grid[course.cited], schema)
        charted = seen[:, position]
        axes.plot(hours[charted], own[charted, position], "o-", color=PROTOTYPE, lw=0.6, ms=1.8)
    mark_normal_limits(axes, variable, training.hours)
    axes.set_title(axis_title(variable), y=1, pad=2, size=7.5)
    axes.tick_params(labelsize=7)
