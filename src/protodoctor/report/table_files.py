"""A table as a file for a spreadsheet, for Markdown or for LaTeX."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from protodoctor.report.context import ReportContext

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "−": "$-$",
    "✓": r"$\surd$",
}
_NUMBER = re.compile(r"[-+]?[\d.,]+%?( [(\[][-+\d., ]+[)\]]| to [-+\d.]+)?")


class TableText(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]
    notes: list[str]


def write_table(path: Path, table: TableText, context: ReportContext) -> None:
    writer = {".csv": _csv, ".md": _markdown, ".tex": _latex}[path.suffix]
    path.write_text(writer(table, context), encoding="utf-8", newline="")


def _csv(table: TableText, context: ReportContext) -> str:
    """Every row names its origin. A table without rows has one that says why."""
    origin = {"Source": context.data_name, "Preset": context.preset, "Outcome": context.question}
    rows = table.rows or [(table.notes[:1] + [""] * len(table.columns))[: len(table.columns)]]
    lines = [[*table.columns, *origin], *([*row, *origin.values()] for row in rows)]
    text = io.StringIO()
    csv.writer(text).writerows([inert(cell) for cell in line] for line in lines)
    return text.getvalue()


def inert(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula.

    >>> inert("=1+1"), inert("-0.012 (-0.020, +0.003)")
    ("'=1+1", '-0.012 (-0.020, +0.003)')
    """
    risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if risky and not _NUMBER.fullmatch(cell) else cell


def _markdown(table: TableText, context: ReportContext) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\|<>*_`\[\]&$#~])", r"\\\1", " ".join(text.split()))

    lines = [[escape(cell) for cell in line] for line in (table.columns, *table.rows)]
    lines.insert(1, ["---"] * len(table.columns))
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    paragraphs = [f"**{escape(table.title)}**", escape(context.line), grid]
    return "\n\n".join([*paragraphs, *map(escape, table.notes)]) + "\n"


def _latex(table: TableText, context: ReportContext) -> str:
    def escape(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))

    # The braces keep a row that starts with [ or * from being read as an option of \\.
    head, *body = (
        "{}" + " & ".join(map(escape, line)) + r" \\" for line in (table.columns, *table.rows)
    )
    lines = [
        r"\begin{table}\centering\small",
        rf"\caption{{{escape(table.title)}. {escape(context.line)}}}",
        rf"\begin{{tabular}}{{{'l' * len(table.columns)}}}\hline",
        rf"{head} \hline",
        *body,
        r"\hline\end{tabular}",
        *(rf"\par{{\footnotesize {escape(note)}}}" for note in table.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
