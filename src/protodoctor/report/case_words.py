"""The sentences of a case, which its page and its figure share."""

import math
from typing import NamedTuple

import numpy as np

from protodoctor.explain.case import Case, Topic
from protodoctor.explain.chart import Reading
from protodoctor.explain.closeness import Outcomes
from protodoctor.explain.ranges import excess, is_flag
from protodoctor.explain.records import CourseShare
from protodoctor.models.interface import logistic

LETTERS = "ABC"
SHOWN_COURSES = 5
POOR_CITATION = 0.1  # the share of training stays that are closer, from which the page warns
USUAL_SCALES = 0.6, 1.5
OTHERS = "Also abnormal in this patient, now or earlier"
CAUTION = (
    "A cited stay counts by the risk that the model sees in it, not by its outcome. Held-out "
    "stays are validation stays, which the model was not fitted to. The parts are "
    "associations in the model, not causes, and no guide to treatment."
)


class Step(NamedTuple):
    """A part of the risk, as a bar."""

    label: str
    contribution: float | None  # None where nothing was measured


def percent(share: float) -> str:
    """Write a share, without rounding it to none or all.

    >>> percent(0.1834), percent(0.008), percent(0.0002), percent(0.999)
    ('18%', '0.8%', 'under 0.1%', 'over 99%')
    """
    if share < 0.001:
        return "under 0.1%"
    if share > 0.99:
        return "over 99%"
    return f"{share:.1%}" if share < 0.095 else f"{share:.0%}"


def odds(contribution: float) -> str:
    """Write log odds as a factor.

    >>> odds(0.9), odds(-0.7)
    ('×2.5', '÷2.0')
    """
    sign, factor = "÷" if contribution < 0 else "×", math.exp(abs(contribution))
    if factor >= 10:
        return f"{sign}{factor:.0f}"
    return f"{sign}{factor:.2f}" if factor < 1.095 else f"{sign}{factor:.1f}"


def title(case: Case) -> str:
    explanation, outcome = case.explanation, case.card.task.words.outcome
    who = f"Stay {explanation.stay_id} at hour {explanation.hours}"
    return f"{who}: {percent(explanation.risk)} risk of {outcome}"


def summary(case: Case) -> list[str]:
    """Say what is usual, and what became of stays with such a risk."""
    samples = "stays" if case.card.hours else "hours"
    lines = [f"The usual risk is {percent(case.usual_rate)}, over all training {samples}."]
    if case.similar_risk:
        outcomes, least, most = case.similar_risk
        risks = " to ".join(dict.fromkeys([percent(least), percent(most)]))
        lines.append(_outcomes(case, outcomes, f"with the nearest risks ({risks})"))
    return lines


def warnings(case: Case) -> list[str]:
    explanation, lines = case.explanation, []
    if explanation.is_training_stay:
        lines.append(
            "This is a training stay. The model has learnt its outcome, so it fits this stay "
            "better than it would a new patient."
        )
    if explanation.unfamiliar_organs:
        organs = "; ".join(map(organ_name, explanation.unfamiliar_organs)).lower()
        lines.append(
            f"Nobody in training is close to this patient in: {organs}. There the model is "
            "guessing, and the cited stays may be much milder."
        )
    if case.unmatched:
        findings = "; ".join(reading.headline for reading in case.unmatched)
        lines.append(
            f"No cited stay comes near these findings: {findings}. The risk is made from the "
            "cited stays, so it may count them too little."
        )
    return lines


def organ_name(organ: str) -> str:
    return "Other measurements" if organ == "other" else organ.capitalize()


def start(case: Case) -> str:
    baseline = percent(float(logistic(np.array(case.explanation.baseline))))
    who = (
        "a patient who is typical in every organ"
        if case.explanation.organs
        else "the average patient"
    )
    return f"From {baseline} for {who}, each part multiplies or divides the odds."


def steps(case: Case, lettered: int = len(LETTERS)) -> list[Step]:
    """Return the parts of the risk, from the one that raises it most.

    The first `lettered` of a whole stay's citations are marked by their letters.
    """
    explanation = case.explanation
    parts = [
        Step(organ_name(organ.name), organ.contribution if organ.findings else None)
        for organ in explanation.organs
    ]
    if not parts:
        drawn = case.topics[0].citations[:lettered]
        letters = {own.course.id: LETTERS[k] for k, own in enumerate(drawn)}
        acting = [course for course in explanation.courses if course.contribution]
        shown = [c for k, c in enumerate(acting) if k < SHOWN_COURSES or c.id in letters]
        parts = [Step(_course_label(course, letters), course.contribution) for course in shown]
        if len(acting) > len(shown):
            rest = sum(course.contribution for course in acting if course not in shown)
            parts.append(Step(f"Other courses ({len(acting) - len(shown)})", rest))
    cohort = "Who the patient is" if case.card.hours else "Who the patient is, and the hour"
    parts.append(Step(cohort, explanation.cohort.contribution))
    return sorted(
        parts, key=lambda step: math.inf if step.contribution is None else -step.contribution
    )


def _course_label(course: CourseShare, letters: dict[int, str]) -> str:
    letter = letters.get(course.id)
    return f"Course {course.id} (stay {letter})" if letter else f"Course {course.id}"


def heading(topic: Topic) -> str:
    if topic.organ is None:
        return "This patient's findings, beside the cited stays"
    way = "raises" if topic.contribution > 0 else "lowers"
    if abs(topic.contribution) < 0.05:
        return f"{organ_name(topic.organ)}: about typical"
    return f"{organ_name(topic.organ)}: {way} the odds, {odds(topic.contribution)}"


def caption(reading: Reading) -> tuple[str, str]:
    """Return a finding's value, and then its time and story."""
    text, hour = reading.headline, round(float(reading.hours[reading.present]), 1)
    is_abbreviation = text[1:2].isupper()  # such as pH
    headline = text if is_abbreviation else text[0].upper() + text[1:]
    return headline, ", ".join([f"at hour {hour:g}", *reading.story()])


def flag(reading: Reading) -> str:
    """Return "high" or "low" for a present value outside the normal range."""
    beyond = 0 if is_flag(reading.variable) else excess(reading.variable, reading.value)
    if beyond == 0:
        return ""
    return "high" if beyond > 0 else "low"


def fate(case: Case, course: CourseShare) -> str:
    words = case.card.task.words
    return {1: words.positive, 0: words.negative, None: "outcome not stored"}[course.outcome]


def cited_stay(case: Case, course: CourseShare) -> str:
    return str(course.stay_id) if case.card.hours else f"{course.stay_id} at hour {course.hours}"


def topic_notes(case: Case, topic: Topic) -> list[str]:
    where = "in this organ" if topic.organ else "over the whole stay"
    notes = [_outcomes(case, topic.similar, f"most alike {where}")] if topic.similar else []
    if not USUAL_SCALES[0] < topic.scale < USUAL_SCALES[1]:
        factor = f"{topic.scale:.1f}"
        notes.append(f"In this kind of patient the model weighs this organ by {factor}, not by 1.")
    if topic.rests_on_testing:
        notes.append("This part rests less on the values than on what was measured, and how often.")
    closer = topic.citations[0].course.closer
    if closer is None or closer > POOR_CITATION:
        notes.append("The cited stays carry a similar risk, but may be ill in another way.")
    return notes


def _outcomes(case: Case, outcomes: Outcomes, which: str) -> str:
    low, high = outcomes.interval
    return (
        f"Of {outcomes.stays} held-out stays {which}, "
        f"{outcomes.positive} {case.card.task.words.positive}: "
        f"{outcomes.positive / outcomes.stays:.0%} (95% interval {low:.0%} to {high:.0%})."
    )
