"""One stay's explanation, and what its page shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protodoctor.core.errors import InputError
from protodoctor.explain.chart import Chart, Reading
from protodoctor.explain.closeness import Outcomes, nearest_outcomes
from protodoctor.explain.describe import describe_patient
from protodoctor.explain.history import changes, history
from protodoctor.explain.ranges import abnormality, difference, excess
from protodoctor.explain.records import CourseShare, Explanation
from protodoctor.explain.study import Study
from protodoctor.explain.survey import can_explain
from protodoctor.features.cohort import Cohort, StayId
from protodoctor.models.interface import Model, logistic
from protodoctor.models.prototype.organs import OrganModel
from protodoctor.models.registry import built_in_models
from protodoctor.prediction.events_file import Events
from protodoctor.prediction.predict import one_stay

__all__ = ["Case", "Citation", "Explanation", "Topic", "study_case", "study_cases"]

LEADING_ORGANS, LEAST_LEADING = 3, 0.2  # how many are shown, and from which log odds on
SHOWN_CITATIONS = 3
SHOWN_VARIABLES = {True: 4, False: 8}  # for an organ, and for a whole stay
SHOWN_OTHERS = 8
SIZEABLE, LITTLE = 0.4, 0.25  # log odds, and the share of them that the values account for
GROSS, NEAR = 6, 1 / 3  # steps beyond the normal range, and the share of them that comes near


@dataclass(frozen=True)
class Citation:
    course: CourseShare
    chart: Chart

    def gap(self, patient: Chart, position: int) -> float | None:
        """Return how much higher a variable is than the patient's: alike between -1 and 1."""
        if position not in self.chart.readings:
            return None
        theirs, own = self.chart.readings[position], patient.readings[position]
        return difference(own.variable, theirs.level, own.level)


@dataclass(frozen=True)
class Topic:
    """A leading organ, or the whole stay, with the variables that are named and drawn for it."""

    organ: str | None
    contribution: float
    scale: float  # how much more the model counts this organ in this kind of patient
    variables: list[int]
    citations: list[Citation]  # the strongest first
    similar: Outcomes | None  # of validation stays that are alike in it
    rests_on_testing: bool  # more on what was measured, and how often, than on the values


class Case:
    def __init__(self, model: Model, stay: Cohort) -> None:
        """Take the samples of one stay, of which the last is explained."""
        _require_explainer(model)
        self.model, self.card, self.stay = model, model.card, stay
        self.patient = stay.take(np.array([len(stay) - 1]))
        self.study = Study(model, self.patient)
        self.chart, self.explanation = self.study.chart, self.study.explanation
        if self.card.task.hourly and isinstance(model, OrganModel):
            self.explanation.history = history(model, stay)
            self.explanation.changes = changes(model, stay, self.explanation.history, self.chart)

    @property
    def statics(self) -> dict[str, str]:
        return describe_patient(self.patient.stays.row(0, named=True), self.patient.schema)

    @property
    def usual_rate(self) -> float:
        """The share of training samples that have the outcome."""
        if self.model.peers:
            return float(self.model.peers.training_rate[0])
        cases = self.study.survey.cohorts.cases
        return float(cases[:, 1].sum() / cases.sum())

    @cached_property
    def similar_risk(self) -> tuple[Outcomes, float, float] | None:
        """What became of the validation stays of nearest risk, and their least and greatest."""
        peers, calibration = self.model.peers, self.card.calibration
        if not peers:
            return None
        logits = calibration.slope * peers.logits + calibration.intercept
        outcomes = nearest_outcomes(peers, np.abs(logits - self.study.survey.logits[0]))
        if outcomes is None:
            return None
        risks = logistic(logits[outcomes.rows])
        return outcomes, float(risks.min()), float(risks.max())

    @cached_property
    def topics(self) -> list[Topic]:
        blends, sizes = self.study.survey.blends, np.abs(self.study.survey.totals[0])
        order = [k for k in np.argsort(-sizes) if blends[k].strengths.any()][:LEADING_ORGANS]
        leading = order[:1] + [k for k in order[1:] if sizes[k] >= LEAST_LEADING]
        return [self._topic(int(position)) for position in leading]

    @cached_property
    def other_variables(self) -> list[int]:
        """The markedly abnormal variables that no topic shows."""
        shown = {position for topic in self.topics for position in topic.variables}
        salience = {k: own.salience for k, own in self.chart.readings.items() if k not in shown}
        marked = [position for position in salience if salience[position] >= 1]
        return sorted(marked, key=lambda position: -salience[position])[:SHOWN_OTHERS]

    @cached_property
    def unmatched(self) -> list[Reading]:
        """The grossly abnormal findings that no stay cited for their organ comes near to."""
        found = []
        for blend in self.study.survey.blends if self.study.survey.by_organ else []:
            readings = {k: self.chart.readings[k] for k in self.study.measured(blend.variables)}
            gross = {position: own for position, own in readings.items() if _is_gross(own)}
            charts = [own.chart for own in self._citations(blend.organ)] if gross else []
            for position, own in gross.items():
                theirs = [
                    chart.readings[position] for chart in charts if position in chart.readings
                ]
                beyond = excess(own.variable, own.level)
                if all(excess(own.variable, other.level) / beyond < NEAR for other in theirs):
                    found.append(own)
        return found

    def _citations(self, organ: str | None) -> list[Citation]:
        courses = [c for c in self.explanation.courses if c.organ == organ and c.strength]
        return [
            Citation(course, Chart.of(self.study.cited, self.study.cited_row(course)))
            for course in sorted(courses, key=lambda own: -own.strength)[:SHOWN_CITATIONS]
        ]

    def _topic(self, part: int) -> Topic:
        study, blend = self.study, self.study.survey.blends[part]
        contribution = float(blend.contributions[0].sum())
        citations = self._citations(blend.organ)

        def unlikeness(position: int) -> float:
            is_recent = self.chart.readings[position].is_recent.any()
            return abs(citations[0].gap(self.chart, position) or 0) if is_recent else 0

        # The last place goes to the variable in which the leading citation differs most, if any.
        most = SHOWN_VARIABLES[blend.organ is not None]
        telling = study.telling(blend)
        variables = telling[: most - 1]
        rest = [k for k in study.measured(blend.variables) if k not in variables]
        unlike = sorted((k for k in rest if unlikeness(k) > 1), key=unlikeness, reverse=True)
        variables += [*unlike, *telling[most - 1 :]][:1]
        is_sizeable = blend.organ is not None and abs(contribution) >= SIZEABLE
        return Topic(
            organ=blend.organ,
            contribution=contribution,
            scale=1 + float(study.survey.adjustments[0, part]) if blend.organ else 1,
            variables=variables,
            citations=citations,
            similar=study.similar_outcomes(blend),
            rests_on_testing=is_sizeable and study.blend_effects[part] / contribution < LITTLE,
        )


def _is_gross(reading: Reading) -> bool:
    variable, level = reading.variable, reading.level
    is_present = reading.is_recent.any() and not variable.summed
    return (
        bool(is_present and abnormality(variable, level)) and abs(excess(variable, level)) > GROSS
    )


def _require_explainer(model: Model) -> None:
    if not can_explain(model):
        entry = built_in_models().get(model.card.recipe.algorithm)
        raise InputError(
            f"The model is {model.card.recipe.name}, whose risk does not split into courses. It "
            f"offers `protodoctor predict`, and {entry.offers if entry else 'no explanation'}. "
            "To explain a stay, name a protodoctor model."
        )


def study_case(model: Model, events: Events, stay: StayId | None, hour: int | None = None) -> Case:
    """Explain `stay`, or the only stay of `events`, at `hour` or else its last."""
    _require_explainer(model)
    return Case(model, one_stay(model, events, stay, hour))


def study_cases(model: Model, cohort: Cohort) -> Iterator[Case]:
    """Explain each stay of a cohort at its last sample."""
    for row in range(cohort.stays.height):
        yield Case(model, cohort.take(np.flatnonzero(cohort.stay_rows == row)))
