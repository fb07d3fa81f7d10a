"""The pieces that reports are made of, and the files that each is written to."""

import csv
import re
from pathlib import Path
from typing import Literal

from protodoctor.core.schema import Record
from protodoctor.report.stamp import Stamp

_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "✓": r"$\surd$",
    "\n": " ",
}
_NUMBER = re.compile(r"[-+]?[\d.,]+%?( [(\[][-+\d., ]+[)\]]| to [-+\d.]+)?")


class Table(Record):
    """Text in rows and columns. Whatever a cell holds stays text in every format."""

    kind: Literal["table"] = "table"
    name: str
    title: str
    columns: list[str]
    rows: list[list[str]]
    notes: list[str] = []
    folded: bool = False  # on a page, until the reader opens it

    def write(self, path: Path, stamp: Stamp) -> None:
        if path.suffix == ".csv":
            with path.open("w", encoding="utf-8", newline="") as file:
                origin = [stamp.release or stamp.title, stamp.preset]
                rows = self.rows or [self.notes[:1] + [""] * (len(self.columns) - 1)]
                lines = [[*self.columns, "Source", "Preset"], *(row + origin for row in rows)]
                csv.writer(file).writerows([_inert(cell) for cell in line] for line in lines)
        else:
            text = self._markdown(stamp) if path.suffix == ".md" else self._latex(stamp)
            path.write_text(text, encoding="utf-8")

    def _markdown(self, stamp: Stamp) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\|<>*_`\[\]&])", r"\\\1", text).replace("\n", " ")

        lines = [[escape(cell) for cell in line] for line in (self.columns, *self.rows)]
        lines.insert(1, ["---"] * len(self.columns))
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        paragraphs = f"**{escape(self.title)}**", escape(stamp.line), grid, *map(escape, self.notes)
        return "\n\n".join(paragraphs) + "\n"

    def _latex(self, stamp: Stamp) -> str:
        def escape(text: str) -> str:
            return "".join(_LATEX.get(character, character) for character in text)

        # The braces keep a row that starts with [ or * from being read as an option of \\.
        head, *body = (
            "{}" + " & ".join(map(escape, line)) + r" \\" for line in (self.columns, *self.rows)
        )
        lines = [
            r"\begin{table}\centering\small",
            rf"\caption{{{escape(self.title)}. {escape(stamp.line)}}}",
            rf"\begin{{tabular}}{{{'l' * len(self.columns)}}}\hline",
            rf"{head} \hline",
            *body,
            r"\hline\end{tabular}",
            *(rf"\par{{\footnotesize {escape(note)}}}" for note in self.notes),
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def _inert(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula.

    >>> _inert("=1+1"), _inert("-0.012 (-0.020, +0.003)")
    ("'=1+1", '-0.012 (-0.020, +0.003)')
    """
    risky = cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


class Picture(Record):
    kind: Literal["picture"] = "picture"
    title: str
    png: str  # base64
    notes: list[str] = []


class Section(Record):
    title: str
    blocks: list[Table | Picture]
    notes: list[str] = []

    def write(self, path: Path) -> None:
        path.write_text(self.model_dump_json(), encoding="utf-8")

    def write_tables(self, paths: list[Path], stamp: Stamp) -> None:
        """Write to each path the table of its name, in the format of its ending."""
        tables = {block.name: block for block in self.blocks if isinstance(block, Table)}
        for path in paths:
            tables[path.stem].write(path, stamp)
