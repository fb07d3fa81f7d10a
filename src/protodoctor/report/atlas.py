"""The prototype atlas: with the prototypes themselves, or to share, with their neighbours only."""

import textwrap
import warnings

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from protodoctor.explain.atlas import Neighbourhood
from protodoctor.explain.describe import describe_course, describe_patient, late_levels
from protodoctor.features.cohort import StoredCohort
from protodoctor.features.grid import clinical_values
from protodoctor.report.blocks import Picture, Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT
from protodoctor.report.drawing import (
    LOWERS,
    PROTOTYPE,
    axis_title,
    mark_normal_limits,
    new_figure,
    publish,
    styled,
)

DRAWN = ("HR", "MBP", "RR", "FiO2", "Temp", "GCST")
COURSES_PER_PICTURE = 10


def atlas(
    model: str,
    courses: list[Neighbourhood],
    cohorts: list[Neighbourhood],
    cohort: StoredCohort,
    context: ReportContext,
    private: bool,
) -> list[Table | Picture]:
    notes = []
    if private:
        context = context.restricted
    else:
        courses, cohorts = (
            [n for n in kind if _patients(n, cohort) >= SMALLEST_COUNT]
            for kind in (courses, cohorts)
        )
        notes = [
            f"Prototypes that are nearest to fewer than {SMALLEST_COUNT} patients are left out."
        ]
    course_rows, cohort_rows = [], []
    for course in courses:
        own = late_levels(cohort.grid[[int(cohort.rows_of([course.stay_id])[0])]], cohort.schema)
        itself = [str(course.stay_id), describe_course(own, cohort.schema)] * private
        course_rows.append(
            [str(course.id), *_outcomes(course, cohort, context), course.description, *itself]
        )
    for group in cohorts:
        statics = describe_patient(
            cohort.stays.row(int(cohort.rows_of([group.stay_id])[0]), named=True), cohort.schema
        )
        itself = [str(group.stay_id), ", ".join(statics.values())] * private
        cohort_rows.append(
            [str(group.id), *_outcomes(group, cohort, context), _typical(group, cohort), *itself]
        )
    columns = [
        "Training stays",
        "Deaths",
        "Mortality",
        "Their medians",
        *["Prototype stay", "The prototype"] * private,
    ]
    pages = [
        courses[n : n + COURSES_PER_PICTURE] for n in range(0, len(courses), COURSES_PER_PICTURE)
    ]
    key = "Blue: median and quartiles over the nearest training stays, of values measured so far."
    key += " Orange: the prototype, with a dot where it was measured." * private
    return [
        Table(
            name="courses",
            title=f"Courses of {model}",
            columns=["Course", *columns],
            rows=course_rows,
            notes=notes,
        ),
        *(
            publish(
                _draw(page, cohort, context, private),
                f"Curves of {model}'s courses, {n} of {len(pages)}",
                notes=[key],
            )
            for n, page in enumerate(pages, start=1)
        ),
        Table(
            name="cohorts",
            title=f"Cohorts of {model}",
            columns=["Cohort", *columns],
            rows=cohort_rows,
            notes=notes,
        ),
    ]


def _patients(group: Neighbourhood, cohort: StoredCohort) -> int:
    return cohort.stays["subject_id"].gather(group.rows).n_unique()


def _outcomes(group: Neighbourhood, cohort: StoredCohort, context: ReportContext) -> list[str]:
    return [
        context.disclosure.count(len(group.rows)),
        context.disclosure.count(int(cohort.labels[group.rows].sum())),
        context.disclosure.share(int(cohort.labels[group.rows].sum()), len(group.rows)),
    ]


def _typical(group: Neighbourhood, cohort: StoredCohort) -> str:
    """Describe a cohort by the medians, and the majorities, of enough of its members."""
    stays, words = cohort.stays[group.rows], []
    for static in cohort.schema.statics:
        values = stays[static.name].drop_nulls().cast(pl.Float64).to_numpy()
        for name, code in static.categories.items():
            if (values == code).sum() >= max(SMALLEST_COUNT, 2 / 3 * len(values)):
                words.append(f"mostly {name}")
        if not static.categories and len(values) >= SMALLEST_COUNT:
            words.append(f"{np.median(values):.0f} {static.unit}")
    return ", ".join(words)


@styled
def _draw(
    courses: list[Neighbourhood], cohort: StoredCohort, context: ReportContext, private: bool
) -> Figure:
    schema, hours, height = cohort.schema, np.arange(1, cohort.hours + 1), 0.85 * len(courses) + 1
    drawn = [k for code in DRAWN for k, v in enumerate(schema.variables) if v.code == code]
    figure = new_figure(11.5, height, context.line)
    place = {
        "left": 0.19,
        "right": 0.99,
        "top": 1 - 0.3 / height,
        "bottom": 0.7 / height,
        "wspace": 0.28,
    }
    panels = figure.subplots(
        len(courses), len(drawn), sharey="col", squeeze=False, gridspec_kw=place
    )
    for row, course in zip(panels, courses, strict=True):
        values, measured = clinical_values(cohort.grid[course.rows], schema)
        known = np.where(np.logical_or.accumulate(measured, axis=1), values, np.nan)[..., drawn]
        own, own_measured = clinical_values(
            cohort.grid[int(cohort.rows_of([course.stay_id])[0])], schema
        )
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # nobody measured
            quartiles = (
                np.nanquantile(known, [0.25, 0.5, 0.75], axis=0)
                if len(known)
                else np.zeros((3, *known.shape[1:]))
            )
        quartiles[:, (~np.isnan(known)).sum(axis=0) < (1 if private else SMALLEST_COUNT)] = np.nan
        for axes, k, (low, middle, high) in zip(
            row, drawn, np.moveaxis(quartiles, 2, 0), strict=True
        ):
            axes.fill_between(hours, low, high, color=LOWERS, alpha=0.2, linewidth=0)
            axes.plot(hours, middle, color=LOWERS, linewidth=1.2)
            if private:
                axes.plot(
                    hours,
                    own[:, k],
                    "o-",
                    color=PROTOTYPE,
                    linewidth=0.6,
                    markersize=1.8,
                    markevery=own_measured[:, k],
                )
            mark_normal_limits(axes, schema.variables[k], cohort.hours)
            is_last = course is courses[-1]
            axes.set_title(axis_title(schema.variables[k]) * (course is courses[0]), y=1, size=7.5)
            axes.set(xlabel="Hours" * is_last, xticks=axes.get_xticks() if is_last else [])
            axes.tick_params(labelleft=True, labelsize=7)
        label = f"Course {course.id}\n{textwrap.fill(course.description, 28)}"
        row[0].text(
            -0.26, 0.5, label, ha="right", va="center", fontsize=8, transform=row[0].transAxes
        )
    return figure
