"""Number a page's sections, tables and figures, and explain each term where it first appears."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from protodoctor.core.files import read_config
from protodoctor.report.blocks import Picture, Section, Table

KINDS = {"table": "Table", "picture": "Figure"}


@dataclass(frozen=True)
class Numbered:
    label: str  # such as "Table 2.1"
    block: Table | Picture

    @property
    def anchor(self) -> str:
        return re.sub(r"\W", "-", self.label.lower())


@dataclass(frozen=True)
class Chapter:
    number: int
    section: Section
    items: list[Numbered]
    terms: dict[str, str]  # those that no earlier section uses, with their meanings


def outline(sections: Sequence[Section]) -> list[Chapter]:
    """Return the sections that have anything to show."""
    unexplained, chapters = read_config("terms"), []
    shown = [section for section in sections if section.blocks or section.notes]
    for number, section in enumerate(shown, start=1):
        seen: Counter[str] = Counter()
        items = []
        for block in section.blocks:
            seen[block.kind] += 1
            items.append(Numbered(f"{KINDS[block.kind]} {number}.{seen[block.kind]}", block))
        text = _text_of(section)
        used = [name for name, term in unexplained.items() if re.search(term["pattern"], text)]
        terms = {name: unexplained.pop(name)["means"] for name in used}
        chapters.append(Chapter(number, section, items, terms))
    return chapters


def _text_of(section: Section) -> str:
    texts = [section.title, *section.notes, *section.findings]
    for block in section.blocks:
        texts += [block.title, *block.notes]
        if isinstance(block, Table):
            texts += [*block.columns, *(cell for row in block.rows for cell in row)]
    return "\n".join(texts)
