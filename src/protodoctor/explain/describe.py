"""Plain words for a course and for a patient, generated from their values."""

import warnings
from typing import Any

import numpy as np

from protodoctor.core.schema import Schema, Variable
from protodoctor.features.grid import clinical_values

MOST_FINDINGS = 3
UNREMARKABLE = "no marked abnormality"


def late_levels(grid: np.ndarray, schema: Schema) -> np.ndarray:
    """Return each stay's median over the window's second half, (stay, variable).

    A value that was carried forward counts. A variable that was never measured is NaN.
    """
    values, mask = clinical_values(grid, schema)
    known = np.where(np.logical_or.accumulate(mask, axis=1), values, np.nan)
    late = np.sort(known[:, grid.shape[1] // 2 :], axis=1)  # NaN sorts last
    middle = (~np.isnan(late)).sum(axis=1, keepdims=True) // 2
    return np.take_along_axis(late, middle, axis=1)[:, 0]


def describe_course(levels: np.ndarray, schema: Schema) -> str:
    """Name the furthest departures from normal of one or more stays' `late_levels`."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # nobody measured
        typical = np.where(
            np.isnan(levels).mean(axis=0) <= 0.5, np.nanmedian(levels, axis=0), np.nan
        )
    found = [_finding(v, level) for v, level in zip(schema.variables, typical, strict=True)]
    words = dict.fromkeys(word for _, word in sorted(filter(None, found), reverse=True))
    return ", ".join(sorted(list(words)[:MOST_FINDINGS])) or UNREMARKABLE


def _finding(variable: Variable, level: float) -> tuple[float, str] | None:
    """Return how far a level is from normal, in distances from normal to the limit, and a word."""
    low, high = variable.healthy
    if variable.below and low is not None and level < low:
        far, word = variable.far_below or (-np.inf, "")
        return (low - level) / (
            abs(variable.normal - low) or 3
        ), word if level <= far else variable.below
    if variable.above and high is not None and level > high:
        return (level - high) / (abs(high - variable.normal) or 3), variable.above
    return None


def describe_patient(statics: dict[str, Any], schema: Schema) -> dict[str, str]:
    """Return one stay's static values as text, with the body mass index."""
    texts = {}
    for static in schema.statics:
        value = statics[static.name]
        names = {code: name for name, code in static.categories.items()}
        number = "unknown" if value is None else f"{value:.0f} {static.unit}"
        texts[static.label] = names.get(value, number)
    height, weight = statics.get("height"), statics.get("weight")
    texts["BMI"] = f"{weight / (height / 100) ** 2:.1f}" if height and weight else "unknown"
    return texts
