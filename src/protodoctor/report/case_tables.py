"""A case's tables: the patient beside the cited stays, and every part of the risk."""

from protodoctor.explain.case import Case, Citation, Topic
from protodoctor.explain.chart import Reading
from protodoctor.explain.ranges import is_flag, number, spoken
from protodoctor.report.blocks import Table
from protodoctor.report.case_words import cited_stay, fate, percent


def _level(reading: Reading) -> str:
    if is_flag(reading.variable):
        return "yes" if reading.level > 0.5 else "no"
    return number(reading.level)


def _compared(citation: Citation, case: Case, position: int) -> str:
    gap = citation.gap(case.chart, position)
    if gap is None:
        return "not measured"
    reading = citation.chart.readings[position]
    if abs(gap) <= 1:
        return f"{_level(reading)} (alike)"
    if is_flag(reading.variable):
        return f"{_level(reading)} (differs)"
    return f"{_level(reading)} ({'higher' if gap > 0 else 'lower'})"


def comparison(case: Case, topic: Topic) -> list[list[str]]:
    """Return rows of a label, the patient's cell, and a cell for each cited stay."""
    readings, courses = case.chart.readings, [own.course for own in topic.citations]
    rows = [
        [
            spoken(readings[position].variable),
            _level(readings[position]),
            *(_compared(citation, case, position) for citation in topic.citations),
        ]
        for position in topic.variables
    ]
    rows.append(["outcome", "", *(fate(case, course) for course in courses)])
    if case.study.survey.is_blended:
        rows.append(["weight in this part", "", *(f"{c.strength:.0%}" for c in courses)])
    if courses[0].closer is not None:
        rows.append(["training stays more alike", "", *(percent(c.closer or 0) for c in courses)])
    return rows


def contributions(case: Case) -> Table:
    """List every part of the log odds."""
    explanation, cohort = case.explanation, case.explanation.cohort
    rows = [
        ["Baseline", "", "", "", f"{explanation.baseline:+.3f}"],
        [f"Cohort {cohort.id}", str(cohort.stay_id), "", "", f"{cohort.contribution:+.3f}"],
    ]
    rows += [
        [
            f"Course {course.id}, {course.organ}" if course.organ else f"Course {course.id}",
            cited_stay(case, course),
            fate(case, course),
            f"{course.strength:.2f}",
            f"{course.contribution:+.3f}",
        ]
        for course in explanation.courses
        if course.strength
    ]
    notes = ["The parts add up to the log odds of the risk."]
    strength = "Weight in its blend"
    if not case.study.survey.is_blended:
        strength = "Similarity in the model"
        notes.append(
            "A course counts by how much more the stay resembles it than the average training stay "
            "does. So being unlike a benign course raises the risk too."
        )
    return Table(
        title=f"Every part of stay {explanation.stay_id}'s risk",
        columns=["Part", "Training stay", "Its outcome", strength, "Log odds"],
        rows=rows,
        notes=notes,
        folded=True,
    )
