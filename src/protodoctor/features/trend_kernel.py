"""The arithmetic of the trends. Its columns are in the order of their names in trends.py.

Every sum is in single precision and in order of time. Stored trees compare these values with
thresholds, so another order of summing would change their risks.
"""

import numba
import numpy as np

compiled = numba.njit(cache=True, error_model="numpy", nogil=True)
WINDOW_TRENDS = 18
RECENT_HOURS = 6


@compiled
def fill(
    charted: np.ndarray,  # hour of any stay, variable; NaN where nothing was measured
    starts: np.ndarray,  # sample: the row of `charted` at which its stay begins
    hours: np.ndarray,  # sample: how many hours of its stay it sees
    memory: int,  # the most hours that a window spans
    lasts: np.ndarray,  # variable: the hours after which a value lapses, which may be infinite
    normal: np.ndarray,  # variable: the level that it lapses to
    table: np.ndarray,  # sample, variable, trend; the recent trends follow if it has room
) -> None:
    """Walk through each stay once, and read off its samples. They should stand together."""
    longest = hours.max()
    level = np.empty(longest, np.float32)  # the latest measurement, carried forward
    latest = np.empty(longest, np.int64)  # the hour of that measurement, or -1
    begin = 0
    while begin < len(starts):
        end = begin + 1
        while end < len(starts) and starts[end] == starts[begin]:
            end += 1
        stay = charted[starts[begin] : starts[begin] + hours[begin:end].max()]
        for variable in range(charted.shape[1]):
            first_hour = _carry_forward(
                stay[:, variable], lasts[variable], normal[variable], level, latest
            )
            for sample in range(begin, end):
                stop, out = hours[sample], table[sample, variable]
                start = max(0, stop - memory)
                _window(level, latest, start, first_hour, stop, out)
                if len(out) > WINDOW_TRENDS:
                    _recent(level, latest, start, first_hour, stop, out[WINDOW_TRENDS:])
        begin = end


@compiled
def _carry_forward(
    values: np.ndarray, lasts: float, normal: float, level: np.ndarray, latest: np.ndarray
) -> int:
    """Fill `level` and `latest`. Return the first hour measured, or the length if none was."""
    first_hour, last_hour = len(values), -1
    for hour in range(len(values)):
        if not np.isnan(values[hour]):
            first_hour, last_hour = min(first_hour, hour), hour
        latest[hour] = last_hour
        if last_hour < 0:
            level[hour] = np.nan
        else:
            level[hour] = values[last_hour] if hour - last_hour <= lasts else normal
    return first_hour


@compiled
def _window(
    level: np.ndarray, latest: np.ndarray, start: int, first_hour: int, stop: int, out: np.ndarray
) -> None:
    """Write the trends of the hours from `start` to before `stop`."""
    if first_hour >= stop:
        out[:] = np.nan
        out[15:17] = 0
        return
    known, length = max(start, first_hour), stop - start
    half, last_quarter = start + length // 2, start + 3 * length // 4
    first, last = level[known], level[stop - 1]
    shift, spread = _measured_moments(level, latest, known, stop)
    low, high = _extremes(level, known, stop)
    out[0], out[1], out[2], out[3], out[4] = last, first, first + shift, low, high
    out[5], out[6] = spread, last - first
    for quarter in range(4):
        begin, end = start + quarter * length // 4, start + (quarter + 1) * length // 4
        out[7 + quarter] = first + _mean_change(level, known, begin, end)
    out[11], out[12] = _extremes(level, max(known, last_quarter), stop)
    out[13] = first + _mean_change(level, known, stop - max(1, length // 12), stop)
    out[14] = _mean_change(level, known, half, stop) - _mean_change(level, known, start, half)
    out[15], out[16] = _times_measured(latest, start, half), _times_measured(latest, half, stop)
    out[17] = stop - 1 - latest[stop - 1]


@compiled
def _recent(
    level: np.ndarray, latest: np.ndarray, start: int, first_hour: int, stop: int, out: np.ndarray
) -> None:
    """Write the trends of the last few hours before `stop`."""
    out[0] = _times_measured(latest, max(0, stop - RECENT_HOURS), stop)
    out[1] = _times_measured(latest, start, stop) / (stop - start)
    if first_hour >= stop:
        out[2:] = np.nan
        return
    known = max(first_hour, stop - RECENT_HOURS)
    out[2] = level[known] + _mean_change(level, known, known, stop)
    out[3], out[4] = _extremes(level, known, stop)
    out[5] = level[stop - 1] - level[max(first_hour, stop - 1 - 2 * RECENT_HOURS)]


@compiled
def _mean_change(level: np.ndarray, known: int, begin: int, end: int) -> np.float32:
    """Return the mean level of some hours, at least one, less the level at hour `known`.

    Sums run from that first level, so that a constant series has exactly no change.
    """
    total, count = np.float32(0), np.float32(0)
    for hour in range(max(begin, known), max(end, begin + 1)):
        total += level[hour] - level[known]
        count += np.float32(1)
    return total / count


@compiled
def _measured_moments(
    level: np.ndarray, latest: np.ndarray, known: int, stop: int
) -> tuple[np.float32, np.float32]:
    """Return the mean change and the spread of the first level and of later measurements."""
    total, squares, count = np.float32(0), np.float32(0), np.float32(0)
    for hour in range(known, stop):
        if latest[hour] == hour or hour == known:
            total += level[hour] - level[known]
            count += np.float32(1)
    shift = total / count
    for hour in range(known, stop):
        if latest[hour] == hour or hour == known:
            deviation = level[hour] - level[known] - shift
            squares += deviation * deviation
    return shift, np.sqrt(squares / count)


@compiled
def _extremes(level: np.ndarray, begin: int, end: int) -> tuple[np.float32, np.float32]:
    low = high = level[begin]
    for hour in range(begin + 1, end):
        low, high = min(low, level[hour]), max(high, level[hour])
    return low, high


@compiled
def _times_measured(latest: np.ndarray, begin: int, end: int) -> int:
    count = 0
    for hour in range(begin, end):
        count += latest[hour] == hour
    return count
