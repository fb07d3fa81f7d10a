"""The pieces that reports are made of. Whatever text they hold stays text in every format.

To add a section to the reports, write a function that returns a `Section`, call `write_section`
from a rule, and list the rule's output in rules/review.smk.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, Self

from protodoctor.core.schema import Record
from protodoctor.report.context import ReportContext
from protodoctor.report.table_files import TableText, write_table


class Block(Record):
    """A table or a picture. The page gives it its number, so the title holds none."""

    title: str
    notes: list[str] = []
    topic: str = ""  # a few words, under which the page's contents list it
    in_paper: str = ""  # such as "Table 5 of the ProtoDoctor paper"
    folded: bool = False  # on a page, until the reader opens it
    on_page: bool = True  # or only in its files, where it has nothing to say of this run


class Table(Block):
    kind: Literal["table"] = "table"
    name: str = ""  # of its files under tables/, if it has any
    columns: list[str]
    rows: list[list[str]]

    def write(self, path: Path, context: ReportContext) -> None:
        """Write a .csv, .md or .tex file."""
        title = f"{self.title} (as {self.in_paper})" if self.in_paper else self.title
        write_table(path, TableText(title, self.columns, self.rows, self.notes), context)


class Picture(Block):
    kind: Literal["picture"] = "picture"
    png: str  # base64
    width: int  # on a screen that has room, in CSS pixels
    values: Table | None = None  # the numbers that it draws, folded below it


class Section(Record):
    title: str
    blocks: Sequence[Table | Picture]
    notes: list[str] = []  # paragraphs below the title, which name the cohort
    findings: list[str] = []  # sentences for the top of the page
    alerts: list[str] = []  # what the reader must check, also for the top of the page
    exact: Self | None = None  # what stands in its place in a restricted page

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    def write(self, path: Path) -> None:
        path.write_text(self.model_dump_json(), encoding="utf-8")

    def write_tables(self, paths: Sequence[Path], context: ReportContext) -> None:
        """Write each table to those paths that have its name, in the format of their ending."""
        for table in (block for block in self.blocks if isinstance(block, Table)):
            for path in (path for path in paths if path.stem == table.name):
                table.write(path, context)


def write_section(
    build: Callable[[ReportContext, Sequence[Path]], Section],
    context: ReportContext,
    path: Path,
    tables: Sequence[Path] = (),
    figures: Sequence[Path] = (),
) -> Section:
    """Write a section to share, with its tables and figures.

    `build` takes a context and the figure files to write. Where counts are rounded, it is called
    once more, with a restricted context and no files, for the restricted page.
    """
    section = build(context, figures)
    section.write_tables(tables, context)
    if context.disclosure.rounds:
        section.exact = build(context.restricted, ())
    section.write(path)
    return section
