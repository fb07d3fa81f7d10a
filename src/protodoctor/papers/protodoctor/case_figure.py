"""Figures 4 and 5: a patient's cohort, closest course and adjustment, in the paper's panels."""

from matplotlib.figure import Figure

from protodoctor.explain.case import Case
from protodoctor.explain.describe import Levels, course_words
from protodoctor.models.prototype.organs import organ_variables
from protodoctor.report import case_words
from protodoctor.report.case_charts import KEY
from protodoctor.report.case_figure import (
    COLUMNS,
    Sheet,
    draw_charts,
    draw_citations,
    draw_lead,
    draw_steps,
)
from protodoctor.report.drawing import styled

ROWS = ("circulation", "breathing", "brain")


@styled
def draw_paper_case(case: Case, origin: str) -> Figure:
    sheet, explanation, study = Sheet(), case.explanation, case.study
    draw_lead(sheet, case)
    sheet.heading(f"a  Cohort {explanation.cohort.id}")
    for who, statics in (("This patient", case.statics), ("Its prototype", study.cohort_statics())):
        sheet.write(f"{who}: {', '.join(f'{name} {text}' for name, text in statics.items())}")
    closest = case.topics[0].citations[:1]
    organs, charts = organ_variables(study.schema), (case.chart, closest[0].chart)

    def interest(position: int) -> tuple[float, int]:
        readings = [chart.readings[position] for chart in charts if position in chart.readings]
        return max(own.salience for own in readings), len(readings[0].values)

    rows = [
        sorted(study.measured(organs.get(organ, [])), key=interest, reverse=True)[:COLUMNS]
        for organ in ROWS
    ]
    drawn = [position for row in rows for position in row]
    late = Levels.of(study.cited).late[study.cited_row(closest[0].course)]
    sheet.heading("b  The closest course, in circulation, breathing and brain")
    draw_citations(sheet, case, closest)
    sheet.write(
        f"In these variables the cited stay had: {course_words(late, study.schema, drawn)}."
    )
    sheet.write("The words above each chart are this patient's.")
    for row in rows:
        draw_charts(sheet, case, row, closest)
    risks = explanation.risk_unadjusted, explanation.risk
    sheet.heading(
        "c  Without the course-by-cohort adjustment {:.1%}, with it {:.1%}".format(*risks)
    )
    draw_steps(sheet, case, lettered=1)
    return sheet.finish(f"{KEY} {case_words.CAUTION} {origin}")
