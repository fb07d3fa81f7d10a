"""What every table, figure and page says about where its numbers come from."""

from typing import Self

import numpy as np

from protodoctor.cohorts.tasks import Identity, Task
from protodoctor.core.origin import Origin

SMALLEST_COUNT = 10  # that a shareable file may show from a credentialed source


class Stamp(Origin):
    task: Task
    where: str | None = None
    changed: list[str] = []  # the settings by which the user departs from the preset

    @classmethod
    def of(cls, identity: Identity) -> Self:
        """Return the stamp of a cohort or a model."""
        return cls(**identity.origin.model_dump(), task=identity.task, where=identity.where)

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
        preset = self.preset + f", with changed {', '.join(self.changed)}" * bool(self.changed)
        return f"Source: {self.release or self.title}. Preset: {preset}. Split: {self.split}."

    @property
    def line(self) -> str:
        return f"{self.warning} {self.origin}".strip()

    def part(self, number: int, whole: int) -> tuple[str, str]:
        """Format a part of a whole and its share, hiding both if either side is small."""
        if self.credentialed and min(number, whole - number) < SMALLEST_COUNT:
            return "hidden", "hidden"
        return f"{number:,}", f"{number / whole:.1%}" if whole else ""

    def count(self, number: int) -> str:
        """Format a number of stays or patients for a shareable file."""
        hidden = self.credentialed and number < SMALLEST_COUNT
        return f"<{SMALLEST_COUNT}" if hidden else f"{number:,}"

    def hides(self, counts: np.ndarray) -> np.ndarray:
        """Return which counts of (group, column) to hide, lest a total give a small one away."""
        hidden = (counts < SMALLEST_COUNT) & self.credentialed
        lines = [*zip(hidden, counts, strict=True), *zip(hidden.T, counts.T, strict=True)]
        before = 0
        while before < (before := hidden.sum()):
            for cells, sizes in lines:
                for k in np.argsort(sizes):
                    if cells.sum() == 1 or (cells.any() and sizes[cells].sum() < SMALLEST_COUNT):
                        cells[k] = True
        return np.asarray(hidden)

    def flow(self, counts: list[int]) -> list[str]:
        """Format the stays left after each filter, hiding a count if the next filter drops few."""
        texts, shown = [], counts[-1]
        for count in reversed(counts):
            hide = self.credentialed and 0 < count - shown < SMALLEST_COUNT
            texts.append("hidden" if hide else self.count(count))
            shown = shown if hide else count
        return texts[::-1]
