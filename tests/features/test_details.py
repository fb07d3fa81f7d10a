"""The details of a window, against the same statistics in NumPy."""

import numpy as np
from invented_unit import HOURS, unit

from protodoctor.features.details import STEADYING, details


def test_each_detail_is_what_its_name_says():
    cohort = unit(30, seed=2)
    table, unmeasured = details(cohort), 0
    for row, position in np.ndindex(table.shape[:2]):
        stay, name = cohort.stays["stay_id"][row], cohort.schema.variables[position].name
        hours, values = (
            cohort.events.filter(stay_id=stay, variable=name)["hours", "value"].to_numpy().T
        )
        expected = [0] + [np.nan] * 8
        if len(values):
            centred = hours - hours.mean()
            expected = [
                *(len(values), hours[0], values.sum()),
                np.quantile(values, 0.1, method="nearest"),
                np.median(values),
                np.quantile(values, 0.9, method="nearest"),
                np.average(values, weights=np.exp(6 * hours / HOURS)),
                centred @ values / (centred @ centred + STEADYING),
                np.abs(np.diff(values)).mean() if len(values) > 1 else np.nan,
            ]
        unmeasured += not len(values)
        if len(values) != 6:  # there the tenths lie halfway between two values
            np.testing.assert_allclose(table[row, position], expected, rtol=1e-5, atol=1e-6)
    assert unmeasured
