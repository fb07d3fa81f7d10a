"""What the hourly grid hides of a window: read off every measurement, at its own time."""

import numpy as np

from protodoctor.features.cohort import Cohort
from protodoctor.features.events import scores
from protodoctor.features.trend_kernel import compiled

DETAILS = (
    *("measurements", "hour of the first", "sum"),
    *("lowest tenth", "median", "highest tenth"),
    *("mean that favours the last hours", "slope", "mean step between measurements"),
)
FADING = 1 / 6  # of the window: the time over which a measurement's weight falls by e
STEADYING = 50  # squared hours, which keep two close measurements from making a steep slope
FEW = 128  # measurements


def details(cohort: Cohort) -> np.ndarray:
    """Return float32 (stay, variable, detail). An unmeasured variable has NaN but for its count."""
    series, variables = cohort.series, len(cohort.schema.variables)
    table = np.full((series.stays, variables, len(DETAILS)), np.nan, np.float32)
    table[..., 0] = 0
    cells = series.row.astype(np.int64) * variables + series.variable
    ends = np.bincount(cells, minlength=series.stays * variables).cumsum()
    hours, values = np.array(series.hours, float), scores(series, cohort.schema).astype(float)
    _fill(cells, ends, hours, values, float(cohort.hours), table.reshape(-1, len(DETAILS)))
    return table


@compiled
def _fill(
    cells: np.ndarray,  # measurement: its stay and variable, as a row of `table`
    ends: np.ndarray,  # cell: how many measurements it and the cells before it have
    hours: np.ndarray,
    values: np.ndarray,
    window: float,
    table: np.ndarray,
) -> None:
    own_hours, own_values, starts = np.empty_like(hours), np.empty_like(values), ends.copy()
    for position in range(len(cells) - 1, -1, -1):  # a counting sort, which keeps the order of time
        cell = cells[position]
        starts[cell] -= 1
        own_hours[starts[cell]], own_values[starts[cell]] = hours[position], values[position]
    for cell in range(len(ends)):
        if ends[cell] > starts[cell]:
            own = slice(starts[cell], ends[cell])
            _describe(own_hours[own], own_values[own], window, table[cell])


@compiled
def _sorted(values: np.ndarray) -> np.ndarray:
    """Counting the smaller values is quicker than sorting, for as few as a variable usually has."""
    if len(values) > FEW:
        return np.sort(values)
    ordered = np.full_like(values, -np.inf)
    for value in values:
        smaller = 0
        for other in range(len(values)):
            smaller += values[other] < value
        ordered[smaller] = value
    for place in range(1, len(values)):  # equal values have taken one place, and left gaps
        ordered[place] = max(ordered[place], ordered[place - 1])
    return ordered


@compiled
def _describe(hours: np.ndarray, values: np.ndarray, window: float, row: np.ndarray) -> None:
    count, middle = len(values), hours.mean()
    weights = weighted = covariance = spread = steps = 0.0
    for k in range(count):
        change = values[k] - values[0]  # so that a constant series has exactly no slope
        weight = np.exp((hours[k] - window) / (FADING * window))
        weights += weight
        weighted += weight * change
        covariance += (hours[k] - middle) * change
        spread += (hours[k] - middle) ** 2
        steps += abs(values[k] - values[max(k - 1, 0)])
    ordered, tenth = _sorted(values), round((count - 1) / 10)
    row[0], row[1], row[2] = count, hours[0], values.sum()
    row[3], row[5] = ordered[tenth], ordered[count - 1 - tenth]
    row[4] = (ordered[count // 2] + ordered[(count - 1) // 2]) / 2
    row[6] = values[0] + weighted / weights
    row[7] = covariance / (spread + STEADYING)
    row[8] = steps / (count - 1) if count > 1 else np.nan
