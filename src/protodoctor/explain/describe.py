"""Plain words for a course and for a patient's static values, generated from their values."""

from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from protodoctor.core.schema import Schema, Variable
from protodoctor.explain.ranges import (
    abnormality,
    difference,
    excess,
    is_flag,
    quantity,
    spoken,
    state,
    step,
)
from protodoctor.features.cohort import Cohort

MOST_NAMED = 3
UNREMARKABLE = "no marked abnormality"


class Levels(NamedTuple):
    """Each variable early and late in the window, (..., variable). NaN if it was not measured."""

    early: np.ndarray
    late: np.ndarray

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        trends = dict(zip(cohort.trend_names, np.moveaxis(cohort.trends, 2, 0), strict=True))
        if "level in quarter 4" in trends:
            early = trends["level in quarter 1"]
            return cls(
                np.where(np.isnan(early), trends["first"], early), trends["level in quarter 4"]
            )
        return cls(
            trends["last"] - trends["change in 12 hours"], trends["level in the last 6 hours"]
        )

    def row(self, row: int) -> "Levels":
        return Levels(self.early[row], self.late[row])

    def medians(self, groups: np.ndarray, count: int, fewest: int) -> "Levels":
        """Return (group, variable): what most of a group, and at least `fewest`, had measured."""
        medians = np.full((2, count, self.late.shape[1]), np.nan)
        is_known = (pl.all().count() * 2 >= pl.len()) & (pl.all().count() >= fewest)
        for own, levels in zip(medians, self, strict=True):
            table = pl.DataFrame(levels, orient="row").fill_nan(None).with_columns(group=groups)
            by_group = table.filter(groups >= 0).group_by("group")
            found = by_group.agg(pl.when(is_known).then(pl.all().median()).name.keep())
            own[found["group"].to_numpy()] = found.drop("group").to_numpy()
        return Levels(*medians)


def named_variables(late: np.ndarray, schema: Schema, among: list[int]) -> list[int]:
    """Return the measured variables that tell a course apart: the most abnormal ones first."""

    def oddness(position: int) -> tuple[float, float]:
        variable, value = schema.variables[position], float(late[position])
        beyond = abs(excess(variable, value)) if abnormality(variable, value) else 0
        return beyond, abs(value - variable.normal) / step(variable)

    by_word: dict[str, int] = {}  # a line's and a cuff's low pressure are named once
    for position in sorted((k for k in among if not np.isnan(late[k])), key=oddness, reverse=True):
        variable = schema.variables[position]
        by_word.setdefault(abnormality(variable, late[position]) or variable.name, position)
    return list(by_word.values())[:MOST_NAMED]


def course_words(late: np.ndarray, schema: Schema, among: list[int]) -> str:
    """Name the furthest departures from normal, without values."""
    named = named_variables(late, schema, among)
    words = [_graded(schema.variables[position], late[position]) for position in named]
    return ", ".join(sorted(word for word in words if word)) or UNREMARKABLE


def describe_course(levels: Levels, schema: Schema, among: list[int]) -> str:
    """Return text such as "high urea (78 mg/dL, rising), creatinine 1.2 mg/dL"."""
    phrases = [
        _phrase(
            schema.variables[position], float(levels.early[position]), float(levels.late[position])
        )
        for position in named_variables(levels.late, schema, among)
    ]
    return ", ".join(phrases) or "too little measured to describe"


def _graded(variable: Variable, value: float) -> str | None:
    if variable.far_below and value <= variable.far_below[0]:
        return variable.far_below[1]
    return abnormality(variable, value)


def _phrase(variable: Variable, early: float, late: float) -> str:
    word = _graded(variable, late)
    if is_flag(variable):
        return state(variable, late)
    change = difference(variable, late, early)
    trend = ["rising" if change > 0 else "falling"] if abs(change) > 1 else []
    if word:
        return f"{word} ({', '.join([quantity(variable, late), *trend])})"
    return " and ".join([f"{spoken(variable)} {quantity(variable, late)}", *trend])


def describe_patient(statics: dict[str, Any], schema: Schema) -> dict[str, str]:
    """Return one stay's static values as text, with the body mass index where it is known."""
    texts = {}
    for static in schema.statics:
        value = statics[static.name]
        names = {code: name for name, code in static.categories.items()}
        if value is None or static.categories:
            texts[static.label] = names.get(value, "unknown")
        else:
            amount = f"{value:.0f} {static.unit}".strip()
            texts[static.label] = f"{amount} or more" if value == static.cap else amount
    height, weight = statics.get("height"), statics.get("weight")
    if height and weight:
        texts["BMI"] = f"{weight / (height / 100) ** 2:.1f}"
    return texts
