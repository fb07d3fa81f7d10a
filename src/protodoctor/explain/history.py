"""How an hourly risk came about: its parts at each hour so far, and what has just changed."""

import numpy as np

from protodoctor.core.schema import TOLERANCE
from protodoctor.explain.chart import Chart, Reading
from protodoctor.explain.ranges import number, quantity, spoken
from protodoctor.explain.records import Change, Hour
from protodoctor.features.cohort import Cohort
from protodoctor.models.interface import logistic
from protodoctor.models.prototype.organs import OrganModel

RECENT_HOURS = 6
LEAST_CHANGE, LEAST_EFFECT = 0.1, 0.03  # in log odds, for an organ and a variable to be named
MOST_VARIABLES = 2  # that are named for an organ


def history(model: OrganModel, stay: Cohort) -> list[Hour]:
    """Return the parts of the risk at each of one stay's hours."""
    parts, threshold = model.parts(stay), model.card.threshold
    assert threshold is not None
    columns = stay.samples["hours"], logistic(parts.logits), parts.cohort
    return [
        Hour(
            hours=hour,
            risk=risk,
            alarm=risk >= threshold,
            cohort=cohort,
            organs=dict(zip(model.organs, organs.tolist(), strict=True)),
        )
        for hour, risk, cohort, organs in zip(
            *columns, parts.contributions.sum(axis=2), strict=True
        )
    ]


def earlier_row(hours: list[Hour]) -> int:
    """Return the position of the hour with which the last one is compared."""
    recent = sum(own.hours > hours[-1].hours - RECENT_HOURS for own in hours)
    return max(0, len(hours) - recent - 1)


def changes(model: OrganModel, stay: Cohort, hours: list[Hour], chart: Chart) -> list[Change]:
    """Return the organs whose part has moved in the last hours, the largest move first."""
    row = earlier_row(hours)
    before, now, effects = hours[row], hours[-1], _effects(model, stay, row)
    found = []
    for organ, variables in model.organs.items():
        move = now.organs[organ] - before.organs[organ]
        if abs(move) < LEAST_CHANGE:
            continue
        pushes = {k: effects[k] * np.sign(move) for k in variables if k in chart.readings}
        leading = sorted(pushes, key=pushes.__getitem__, reverse=True)[:MOST_VARIABLES]
        named = leading[:1] + [k for k in leading[1:] if pushes[k] >= LEAST_EFFECT]
        text = "; ".join(_news(chart.readings[position], before.hours) for position in named)
        names = [chart.readings[position].variable.name for position in named]
        found.append(
            Change(organ=organ, since=before.hours, contribution=move, variables=names, text=text)
        )
    return sorted(found, key=lambda change: -abs(change.contribution))


def _effects(model: OrganModel, stay: Cohort, earlier: int) -> np.ndarray:
    """Return how far the last log odds fall when each variable is as it was at an earlier row."""
    variables = np.arange(len(stay.schema.variables))
    copies = stay.take(np.full(len(variables) + 1, len(stay) - 1))
    copies.trends[variables + 1, variables] = stay.trends[earlier]
    logits = model.parts(copies).logits
    return np.asarray(logits[0] - logits[1:])


def _news(reading: Reading, since: int) -> str:
    """Say what has become of a variable. A model also reads that one was measured, or was not."""
    name, older = spoken(reading.variable), reading.values[reading.hours <= since + TOLERANCE]
    if len(older) == len(reading.values):
        return f"{name} not measured since hour {round(float(reading.hours[-1]), 1):g}"
    latest = quantity(reading.variable, reading.values[-1])
    if not len(older):
        return f"{name} newly measured, {latest}"
    if number(older[-1]) == number(reading.values[-1]):
        return f"{name} measured again, still {latest}"
    way = "up" if reading.values[-1] > older[-1] else "down"
    return f"{name} {way} from {number(older[-1])} to {latest}"
