"""How abnormal a value is, whether two values differ, and how a value is written."""

import math

from protodoctor.core.schema import Variable

ALIKE_WITHIN = 0.3  # of the distance from normal: urea 70 and 90 are alike, and 20 and 40 are not


def step(variable: Variable) -> float:
    """Return a difference that a clinician would notice, in the variable's unit."""
    low, high = variable.healthy
    steps = [(variable.limits[1] - variable.limits[0]) / 8]
    if low is not None and high is not None:
        steps.append((high - low) / 3)
    elif low is not None:
        steps += [abs(variable.normal - low), low / 2]
    elif high is not None:
        steps.append(abs(variable.normal - high))
    else:
        steps.append(abs(variable.normal) / 8)
    return min((size for size in steps if size > 0), default=1.0)


def excess(variable: Variable, value: float) -> float:
    """Return how many steps a value lies above the normal range, or below it as a negative."""
    low, high = variable.healthy
    nearest_normal = min(
        max(value, -math.inf if low is None else low), math.inf if high is None else high
    )
    return 0.0 if math.isnan(value) else (value - nearest_normal) / step(variable)


def abnormality(variable: Variable, value: float) -> str | None:
    """Return the concept's word for an abnormal value, such as "acidaemia"."""
    beyond = excess(variable, value)
    if beyond == 0:
        return None
    return variable.above if beyond > 0 else variable.below


def difference(variable: Variable, value: float, other: float) -> float:
    """Return `value` less `other`, scaled so that the two are alike between -1 and 1."""
    furthest = max(abs(value - variable.normal), abs(other - variable.normal))
    return (value - other) / max(step(variable), ALIKE_WITHIN * furthest)


def is_flag(variable: Variable) -> bool:
    """Return whether a variable only says yes or no, as ventilation does."""
    return variable.limits == (0, 1) and variable.above is not None


def state(variable: Variable, value: float) -> str:
    """Return a flag in words, such as "ventilated" or "ventilated: no"."""
    return str(variable.above) if value > 0.5 else f"{variable.above}: no"


def number(value: float) -> str:
    """Write a value as a chart would.

    >>> number(7.348), number(36.56), number(118.4), number(0.5), number(2400)
    ('7.35', '36.6', '118', '0.5', '2400')
    """
    if abs(value) >= 45:
        return f"{value:.0f}"
    return f"{value:.3g}" if abs(value) >= 1 else f"{value:.2g}"


def quantity(variable: Variable, value: float) -> str:
    return f"{number(value)} {variable.unit}".strip().replace(" %", "%").replace(" /", "/")


def spoken(variable: Variable) -> str:
    """Return a variable's label as it stands inside a sentence."""
    name, _, kind = variable.label.partition(", ")
    first_word = name.split(" ")[0]
    if first_word[1:].islower():  # not an abbreviation, such as PaO2
        name = name[0].lower() + name[1:]
    return f"{name} ({kind})" if kind else name
