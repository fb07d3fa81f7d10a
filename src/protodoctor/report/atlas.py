"""The prototype atlas: to share, with each prototype's neighbours, or with the stays themselves."""

import numpy as np
import polars as pl

from protodoctor.explain.atlas import Atlas, Group
from protodoctor.explain.describe import describe_patient
from protodoctor.report.atlas_curves import curve_pictures
from protodoctor.report.blocks import Picture, Table
from protodoctor.report.case_words import odds, organ_name
from protodoctor.report.context import ReportContext

HELD_OUT = "Held-out stays are the validation and test stays, which the model was not fitted to."


def shared_atlas(name: str, atlas: Atlas, context: ReportContext) -> list[Table | Picture]:
    """Describe groups of stays by their medians, and leave out the small ones."""
    chosen = [course for organ in atlas.variables for course in atlas.chosen(organ)]
    cohorts = [group for group in atlas.cohorts if group.patients >= atlas.fewest]
    notes = [
        f"Prototypes that are nearest to fewer than {atlas.fewest} patients are left out.",
        HELD_OUT,
        *context.disclosure.notes,
    ]
    choice = "Of each organ's many courses, this is the largest at each degree of severity."
    return [
        Table(
            title=f"Courses of {name}",
            columns=["Course", "Its stays' late medians", *_outcome_columns(atlas)],
            rows=[[_name(c), atlas.typical(c), *_outcomes(c, context)] for c in chosen],
            notes=[choice, *notes] if atlas.survey.by_organ else notes,
            topic=name,
        ),
        *curve_pictures(name, atlas, context.line, with_prototypes=False),
        Table(
            title=f"Cohorts of {name}",
            columns=["Cohort", "Its stays' medians", *_outcome_columns(atlas)],
            rows=[[str(g.id), _typical(g, atlas), *_outcomes(g, context)] for g in cohorts],
            notes=notes,
            folded=True,
        ),
    ]


def private_atlas(name: str, atlas: Atlas, context: ReportContext) -> list[Table | Picture]:
    """List every prototype as the training stay that it is."""
    cited, prototypes, words = atlas.model.card.cited, atlas.model.prototypes, context.task.words
    fates = {1: words.positive, 0: words.negative}

    def row(group: Group, title: str, description: str) -> list[str]:
        own = cited[group.cited]
        stay = str(own.stay_id) if atlas.model.card.hours else f"{own.stay_id} at hour {own.hours}"
        return [title, stay, description, fates[own.label or 0], *_outcomes(group, context)]

    def statics(group: Group) -> str:
        values = prototypes.stays.row(int(prototypes.stay_rows[group.cited]), named=True)
        return ", ".join(describe_patient(values, atlas.schema).values())

    columns = ["Cited stay", "The cited stay itself", "Its outcome", *_outcome_columns(atlas)]
    by_organ = atlas.survey.by_organ
    return [
        Table(
            title=f"Every course of {name}",
            columns=["Course", *columns],
            rows=[row(course, _name(course), atlas.itself(course)) for course in atlas.courses],
            notes=[HELD_OUT],
            folded=by_organ,
        ),
        *([] if by_organ else curve_pictures(name, atlas, context.line, with_prototypes=True)),
        Table(
            title=f"Every cohort of {name}",
            columns=["Cohort", *columns],
            rows=[row(group, str(group.id), statics(group)) for group in atlas.cohorts],
            folded=True,
        ),
    ]


def _name(course: Group) -> str:
    return f"{course.id}, {organ_name(course.organ).lower()}" if course.organ else str(course.id)


def _outcome_columns(atlas: Atlas) -> list[str]:
    card = atlas.model.card
    samples, events = "stays" if card.hours else "hours", card.task.words.events
    return ["Odds", f"Training {samples}", events, f"Held-out {samples}", f"{events}, held out"]


def _outcomes(group: Group, context: ReportContext) -> list[str]:
    disclosure, cells = context.disclosure, [odds(group.contribution)]
    for positive, samples in ((group.positive, len(group.rows)), group.held_out):
        cells += [disclosure.count(samples), disclosure.count_and_share(positive, samples)]
    return cells


def _typical(group: Group, atlas: Atlas) -> str:
    """Describe a cohort by the medians, and the majorities, of enough of its members."""
    training, words = atlas.training, []
    stays = training.stays[np.unique(training.stay_rows[group.rows])]
    for static in atlas.schema.statics:
        values = stays[static.name].drop_nulls().cast(pl.Float64).to_numpy()
        for name, code in static.categories.items():
            if (values == code).sum() >= max(atlas.fewest, 2 / 3 * len(values)):
                words.append(f"mostly {name}")
        if not static.categories and len(values) >= atlas.fewest:
            words.append(f"{np.median(values):.0f} {static.unit}")
    return ", ".join(words)
