"""Four levels of each variable, by which two samples are alike or not."""

from itertools import pairwise

import numpy as np

from protodoctor.features.cohort import Cohort
from protodoctor.features.grid import clinical_values
from protodoctor.features.hourly import HourlyCohort

QUARTERS = tuple(f"level in quarter {n}" for n in range(1, 5))
# For a task that looks only at the present, these take the quarters' place.
RECENT = ("level in the last 6 hours", "lowest in the last 6 hours", "highest in the last 6 hours")


def quarter_levels(cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean level in each quarter of the window, and which variables were measured.

    They are (sample, variable, quarter) and (sample, variable). A variable counts as normal until
    its first measurement.
    """
    if isinstance(cohort, HourlyCohort):
        names = cohort.trend_names
        wanted = QUARTERS if QUARTERS[0] in names else (*RECENT, "last")
        levels = cohort.trends[..., [names.index(name) for name in wanted]]
        normal = np.array([[variable.normal] for variable in cohort.schema.variables], np.float32)
        return np.where(np.isnan(levels), normal, levels), ~np.isnan(levels[..., -1])
    cuts = [n * cohort.hours // 4 for n in range(5)]
    # Means in double precision leave equal levels equal.
    means = [
        cohort.grid[:, start : max(stop, start + 1)].mean(axis=1, dtype=np.float64)
        for start, stop in pairwise(cuts)
    ]
    levels, measured = clinical_values(np.stack(means, axis=1), cohort.schema)
    return levels.swapaxes(1, 2).astype(np.float32), np.asarray(measured.any(axis=1))
