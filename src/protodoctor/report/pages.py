"""Single HTML files that open offline."""

import re
from pathlib import Path

import jinja2

from protodoctor.report.blocks import Section
from protodoctor.report.stamp import Stamp

TEMPLATE = Path(__file__).with_name("page.html")


def _keep_together(cell: str) -> str:
    """Keep a line from breaking inside an interval, or between a mean and its sd."""
    return re.sub(r"(?<=\d,) (?=[-+\d])|(?<=\d) (?=±)|(?<=±) ", "\N{NO-BREAK SPACE}", cell)


def write_page(
    path: Path, title: str, origin: str, warnings: list[str], sections: list[Section]
) -> None:
    template = jinja2.Template(
        TEMPLATE.read_text(encoding="utf-8"), autoescape=True, trim_blocks=True
    )
    page = template.render(
        title=title,
        origin=origin,
        warnings=warnings,
        sections=sections,
        keep_together=_keep_together,
    )
    path.write_text(page, encoding="utf-8")


def write_stamped(
    path: Path, title: str, stamp: Stamp, sections: list[Section], private: bool = False
) -> None:
    origin = f"{stamp.origin} Data: {stamp.credit}."
    warnings = [stamp.warning, "RESTRICTED: this page may describe single patients." * private]
    write_page(path, title, origin, warnings, sections)


def write_reports(
    stamp: Stamp,
    facts: Path,
    open_sections: list[Path],
    private_sections: list[Path],
    shareable: Path,
    restricted: Path,
) -> None:
    """Only the sections that a rule lists as open reach the shareable report."""
    stamp = stamp.with_release(facts)
    shared, private = (
        [Section.model_validate_json(path.read_bytes()) for path in paths]
        for paths in (open_sections, private_sections)
    )
    write_stamped(shareable, "ICU mortality: results", stamp, shared)
    write_stamped(
        restricted, "ICU mortality: results and cases", stamp, shared + private, private=True
    )
