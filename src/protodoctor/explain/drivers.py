"""Which of a patient's variables drive a risk: what the model says once they are made usual."""

from functools import lru_cache

import numpy as np
import polars as pl

from protodoctor.features.cohort import Cohort
from protodoctor.features.hourly import HourlyCohort
from protodoctor.models.interface import Model


def effects(model: Model, events: pl.DataFrame, hour: int, groups: list[list[int]]) -> np.ndarray:
    """Return how far one stay's log odds fall when each group of variables has usual values.

    The times of the measurements stay as they are.
    """
    card, schema = model.card, model.card.description
    position = events["variable"].to_physical().to_numpy().astype(np.int64)
    usual = np.r_[_usual_values(model), np.zeros(len(schema.charted_statics))][position]
    values = [
        np.where(np.isin(position, group), usual, events["value"].to_numpy())
        for group in [[], *groups]
    ]
    copies = events[np.tile(np.arange(events.height), len(values))].with_columns(
        stay_id=np.arange(len(values)).repeat(events.height), value=np.concatenate(values)
    )
    if card.hours:
        cohort = Cohort.from_events(copies, schema, card.hours)
    else:
        samples = pl.DataFrame({"stay_id": range(len(groups) + 1), "hours": hour})
        cohort = HourlyCohort.at(samples, copies, schema, card)
    logits = card.calibration.slope * model.logits(cohort)
    return np.asarray(logits[0] - logits[1:])


@lru_cache(maxsize=1)
def _usual_values(model: Model) -> list[float]:
    """Return the median late level of the stays that had a variable measured, or its normal."""
    values, peers = [], model.peers
    for position, variable in enumerate(model.card.description.variables):
        is_plain_number = not variable.levels and variable.lasts is None
        if peers and is_plain_number and peers.measured[:, position].any():
            values.append(float(np.median(peers.levels[peers.measured[:, position], position, -1])))
        else:
            values.append(variable.fallback)
    return values
