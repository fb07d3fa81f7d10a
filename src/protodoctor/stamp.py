"""What every table, figure and page says about where its numbers come from."""

from pathlib import Path
from typing import Self

from protodoctor.files import read_json
from protodoctor.variables import Record

SMALLEST_COUNT = 10  # that a shareable file may show from a credentialed source


class Stamp(Record):
    source: str
    title: str
    credit: str
    credentialed: bool
    preset: str
    split: str
    release: str | None = None

    @property
    def warning(self) -> str:
        """Why these results must not be quoted, if they must not."""
        if self.source == "simulated":
            return "SIMULATED DATA: these results say nothing about real patients."
        if self.release and self.release.endswith("demo"):
            return "DEMO DATA: 100 patients are too few for any score to mean something."
        if self.preset == "quick":
            return "QUICK PRESET: the models are undertrained."
        return ""

    @property
    def origin(self) -> str:
        return f"Source: {self.release or self.title}. Preset: {self.preset}. Split: {self.split}."

    @property
    def line(self) -> str:
        return f"{self.warning} {self.origin}".strip()

    def with_release(self, facts: Path) -> Self:
        """Add the release that the first rule recognised."""
        return self.model_copy(update={"release": read_json(facts)["release"]})

    def part(self, number: int, whole: int) -> tuple[str, str]:
        """Format a part of a whole and its share, hiding both if either side is small."""
        if self.credentialed and min(number, whole - number) < SMALLEST_COUNT:
            return "hidden", "hidden"
        return f"{number:,}", f"{number / whole:.1%}" if whole else ""

    def count(self, number: int) -> str:
        """Format a number of stays or patients for a shareable file."""
        hidden = self.credentialed and number < SMALLEST_COUNT
        return f"<{SMALLEST_COUNT}" if hidden else f"{number:,}"
