"""Number a page's sections, tables and figures, and explain each term where it first appears."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from protodoctor.core.files import read_config
from protodoctor.report.blocks import Picture, Section, Table

KINDS = {"table": "Table", "picture": "Figure"}


@dataclass(frozen=True)
class Numbered:
    label: str  # such as "Table 2.1"
    block: Table | Picture
    terms: dict[str, str]  # those that first appear here or just above, with their meanings

    @property
    def anchor(self) -> str:
        return re.sub(r"\W", "-", self.label.lower())


@dataclass(frozen=True)
class Chapter:
    number: int
    section: Section
    items: list[Numbered]


def outline(sections: Sequence[Section]) -> list[Chapter]:
    """Return the sections that have anything to show."""
    unexplained = read_config("terms")
    chapters: list[Chapter] = []
    read = [finding for section in sections for finding in section.findings]
    for section in sections:
        blocks = [block for block in section.blocks if block.on_page]
        if not blocks and not section.notes:
            continue
        chapter = Chapter(len(chapters) + 1, section, [])
        seen: Counter[str] = Counter()
        read += [section.title, *section.notes]
        for block in blocks:
            seen[block.kind] += 1
            label = f"{KINDS[block.kind]} {chapter.number}.{seen[block.kind]}"
            terms = _take_terms(unexplained, "\n".join([*read, *_texts(block)]))
            chapter.items.append(Numbered(label, block, terms))
            read = []
        chapters.append(chapter)
    return chapters


def _take_terms(unexplained: dict[str, dict[str, str]], text: str) -> dict[str, str]:
    """Remove the terms that a text uses, and return them with their meanings."""
    used = [name for name, term in unexplained.items() if re.search(term["pattern"], text)]
    return {name: unexplained.pop(name)["means"] for name in used}


def _texts(block: Table | Picture) -> list[str]:
    if isinstance(block, Picture):
        return [block.title, *block.notes]
    return [block.title, *block.notes, *block.columns, *chain(*block.rows)]
