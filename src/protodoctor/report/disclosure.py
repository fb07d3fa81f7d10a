"""What may be said of counts outside restricted/. Every count and share passes through here.

Hiding single cells cannot protect a small count, because other tables give it away by
subtraction. So for credentialed data every count is rounded to the nearest ten, and every share
is made from the rounded counts. The difference of two figures is then never exact.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

SMALLEST_COUNT = 10
WITHHELD = "–"
ROUNDING_NOTE = (
    f"Counts are rounded to the nearest {SMALLEST_COUNT} and shares are made from the rounded "
    "counts, so parts may not add up to their total."
)
WITHHELD_SCORES = (
    f"The test stays include fewer than {SMALLEST_COUNT} of one outcome, so the scores are only "
    "in restricted/report.html."
)


@dataclass(frozen=True)
class Disclosure:
    """`rounds` is true for the shareable files of a credentialed source."""

    rounds: bool

    def rounded(self, counts: ArrayLike) -> np.ndarray:
        """Return counts as a figure may draw them. A small one becomes 0.

        >>> Disclosure(rounds=True).rounded([0, 9, 14, 15, 56]).tolist()
        [0, 0, 10, 20, 60]
        """
        exact = np.asarray(counts, np.int64)
        if not self.rounds:
            return exact
        nearest = (exact + SMALLEST_COUNT // 2) // SMALLEST_COUNT * SMALLEST_COUNT
        return np.where(exact < SMALLEST_COUNT, 0, nearest)

    def count(self, number: int) -> str:
        """Return a count as text.

        >>> [Disclosure(rounds=True).count(number) for number in (0, 9, 1234)]
        ['<10', '<10', '1,230']
        """
        shown = int(self.rounded(number))
        return f"<{SMALLEST_COUNT}" if self.rounds and shown == 0 else f"{shown:,}"

    def fraction(self, part: ArrayLike, whole: ArrayLike) -> np.ndarray:
        """Return shares as a figure may draw them: NaN where the part or the rest rounds to 0."""
        part, whole = self.rounded(part), self.rounded(whole)
        known = (part > 0) & (part < whole) if self.rounds else whole > 0
        return np.where(known, part / np.maximum(whole, 1), np.nan)

    def share(self, part: int, whole: int) -> str:
        """Return a share as text.

        >>> [Disclosure(rounds=True).share(part, 28) for part in (3, 12, 27)]
        ['–', '33.3%', '–']
        """
        fraction = float(self.fraction(part, whole))
        return WITHHELD if np.isnan(fraction) else f"{fraction:.1%}"

    def count_and_share(self, part: int, whole: int) -> str:
        """Return text such as "120 (12.0%)"."""
        share = self.share(part, whole)
        return self.count(part) if share == WITHHELD else f"{self.count(part)} ({share})"

    def beside_published(self, ours: int, published: int) -> str:
        """Return a published count, and whether ours is exactly the same."""
        return f"{published:,} ({'equal' if ours == published else 'differs'})"

    def allows_scores(self, positive: int, stays: int) -> bool:
        """Return whether scores may be shown for stays of which `positive` have the outcome."""
        return not self.rounds or min(positive, stays - positive) >= SMALLEST_COUNT

    @property
    def notes(self) -> list[str]:
        """What a table of counts says below it."""
        return [ROUNDING_NOTE] if self.rounds else []
