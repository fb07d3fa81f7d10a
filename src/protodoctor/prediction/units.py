"""Tell from its values that a variable was given in another unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from protodoctor.core.concepts import find_concept
from protodoctor.core.schema import Schema, Static, Variable
from protodoctor.models.support import ENOUGH_STAYS, Spread, Support

Range = tuple[float, float]
FEWEST_ODD_STAYS = 5  # that show a whole file's unit


@dataclass(frozen=True)
class Scale:
    """What is known of where one variable's values lie."""

    name: str
    unit: str
    limits: Range  # values beyond them are implausible
    typical: Range  # the limits, or a narrower range that tells units apart
    likely: Range  # narrower again, by what training saw
    others: dict[str, tuple[float, float]]  # the factor and the offset from each other unit
    spread: Spread | None  # of the training stays, if they were enough

    @classmethod
    def of(cls, entry: Variable | Static, limits: Range, support: Support) -> Self:
        concept = find_concept(entry.concept) if entry.concept else None
        others = {unit: concept.conversion(unit) for unit in concept.other_units} if concept else {}
        typical = getattr(entry, "typical", None) or (concept.typical if concept else None)
        low, high = typical = typical or limits
        spread = support.spreads.get(entry.name)
        if spread and spread.stays < ENOUGH_STAYS:
            spread = None
        if spread and spread.rare[0] > 0 and isinstance(entry, Variable):
            low, high = max(low, spread.rare[0] / 1.25), min(high, 2 * spread.rare[1])
        others = {unit: change for unit, change in others.items() if change != (1, 0)}
        return cls(entry.name, entry.unit, limits, typical, (low, high), others, spread)

    def text(self, ends: Range) -> str:
        return f"{round(ends[0], 2):g} to {round(ends[1], 2):g} {self.unit}".strip()

    def unit_of(self, value: float) -> str | None:
        """Return another unit in which an unlikely value would be an ordinary one."""
        low, high = self.likely
        if self.spread and self.typical[0] <= value <= self.typical[1]:
            # Such a value may be true, so the other unit must make it a very ordinary one.
            low, high = self.spread.middle[0] / 1.15, self.spread.middle[1] * 1.15
        converted = {unit: value * factor + plus for unit, (factor, plus) in self.others.items()}
        return next((unit for unit, own in converted.items() if low <= own <= high), None)

    def unit_of_many(self, medians: np.ndarray) -> str | None:
        """Return another unit, if many stays lie where training had few, and it would mend that.

        Any one of them may be plausible, as a urea nitrogen of 5 mg/dL is.
        """
        if self.spread is None:
            return None
        (low, high), middle = self.spread.usual, self.spread.middle

        def beyond(values: np.ndarray) -> np.ndarray:
            return values[(values < low) | (values > high)]

        odd = beyond(medians)
        if len(np.unique(odd)) < FEWEST_ODD_STAYS or len(odd) < len(medians) / 5:
            return None
        if middle[0] <= np.median(medians) <= middle[1]:
            return None
        for unit, (factor, offset) in self.others.items():
            converted = medians * factor + offset
            is_mended = len(beyond(converted)) <= len(odd) / 3
            if is_mended and middle[0] <= np.median(converted) <= middle[1]:
                return unit
        return None


def scales(schema: Schema, support: Support) -> dict[str, Scale]:
    """Return the scale of each variable and static value that is a plain number."""
    entries: list[Variable | Static] = [v for v in schema.variables if not v.levels]
    entries += schema.charted_statics
    return {e.name: Scale.of(e, e.limits, support) for e in entries if e.limits}
