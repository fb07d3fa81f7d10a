"""One explanation as a page, or as a figure in a file."""

from pathlib import Path

from protodoctor.explain.case import Case
from protodoctor.report import case_history, case_tables, case_words
from protodoctor.report.case_charts import CITED_COLOURS, KEY, variable_image
from protodoctor.report.case_figure import draw_case
from protodoctor.report.context import ReportContext
from protodoctor.report.drawing import publish
from protodoctor.report.pages import RESTRICTED, render_page


def model_line(case: Case) -> str:
    return f"Model: {case.card.recipe.name}, {case.card.cohort_name}."


def case_html(case: Case) -> str:
    """Return the page as HTML that needs no other file."""
    steps = case_words.steps(case)
    sizes = [step.contribution or 0 for step in steps]
    return render_page(
        case_words.title(case),
        ReportContext.of(case.card).restricted,
        [],
        "case.html",
        case=case,
        words=case_words,
        tables=case_tables,
        over_time=case_history,
        steps=steps,
        reach=(min(*sizes, -0.3), max(*sizes, 0.7)),  # of the bars' axis
        image=variable_image,
        colours=CITED_COLOURS,
        key=KEY,
        model=model_line(case),
    )


def write_case(case: Case, path: Path) -> None:
    """Write a .html, .png or .pdf file."""
    if path.suffix.lower() == ".html":
        path.write_text(case_html(case), encoding="utf-8")
    else:
        origin = f"{model_line(case)} {ReportContext.of(case.card).line} {RESTRICTED}"
        publish(draw_case(case, origin), case_words.title(case), [path])
