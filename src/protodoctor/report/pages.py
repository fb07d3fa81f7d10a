"""Single HTML files that open offline."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext
from protodoctor.report.outline import outline

RESTRICTED = "RESTRICTED: this page may describe single patients. Do not share it."


def templates() -> jinja2.Environment:
    """Return the templates of this folder. A page of another layout extends page.html."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["keep_together"] = _keep_together
    environment.filters["count_columns"] = _count_columns
    return environment


def _keep_together(cell: str) -> str:
    """Keep a line from breaking inside an interval, or between a mean and its sd."""
    return re.sub(r"(?<=\d,) (?=[-+\d])|(?<=\d) (?=±)|(?<=±) ", "\N{NO-BREAK SPACE}", cell)


def _count_columns(table: Table) -> list[int]:
    """Return the positions of the columns, after the first, that hold nothing but counts."""
    columns = list(zip(*table.rows, strict=False))
    return [
        position
        for position in range(1, len(columns))
        if any(columns[position]) and all(re.fullmatch(r"<?[\d,]*", c) for c in columns[position])
    ]


def render_page(
    title: str,
    context: ReportContext,
    sections: Sequence[Section],
    template: str = "page.html",
    **more: object,
) -> str:
    """Return a page. Under a restricted context it is marked, and shows the exact sections."""
    if context.is_restricted:
        sections = [section.exact or section for section in sections]
    page = templates().get_template(template)
    return page.render(
        title=title,
        context=context,
        restricted=RESTRICTED if context.is_restricted else "",
        findings=[finding for section in sections for finding in section.findings],
        alerts=list(dict.fromkeys(alert for section in sections for alert in section.alerts)),
        chapters=outline(sections),
        **more,
    )


def write_page(path: Path, title: str, context: ReportContext, sections: Sequence[Section]) -> None:
    path.write_text(render_page(title, context, sections), encoding="utf-8")


def write_reports(
    context: ReportContext,
    facts: Path,
    open_sections: list[Path],
    private_sections: list[Path],
    shareable: Path,
    restricted: Path,
    headline: Path,
) -> None:
    """Only the sections that a rule lists as open reach the shareable report."""
    context = context.with_release(facts)
    shared = [Section.read(path) for path in open_sections]
    private = [Section.read(path) for path in private_sections]
    write_page(shareable, context.question, context, shared)
    write_page(restricted, context.question, context.restricted, shared + private)
    lines = [context.warning, *shared[0].findings[:2]]
    headline.write_text("\n".join(line for line in lines if line) + "\n", encoding="utf-8")
