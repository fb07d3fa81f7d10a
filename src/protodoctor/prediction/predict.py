"""Risks for new stays from any saved model."""

from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.models.interface import Model
from protodoctor.models.storage import load_model
from protodoctor.prediction.events_file import Events
from protodoctor.prediction.screening import Screen


def predict(model: Model | Path | str, events: Events) -> pl.DataFrame:
    """Return stay_id, risk and reason, sorted by id. A stay has either a risk or a reason."""
    model = load_model(model) if isinstance(model, Path | str) else model
    assert model.card.hours
    screen = Screen(events, model.card.description, model.card.hours)
    ids = screen.counts["stay_id"]
    risks = np.full(len(ids), np.nan)
    for cohort in screen:
        risks[np.searchsorted(ids.to_numpy(), cohort.stays["stay_id"])] = model.risks(cohort)
    reason = pl.col("stay_id").replace_strict(
        screen.reasons, default=screen.unmeasured, return_dtype=pl.String
    )
    frame = pl.DataFrame({"stay_id": ids, "risk": pl.Series(risks).fill_nan(None)})
    return frame.with_columns(reason=pl.when(pl.col("risk").is_null()).then(reason))
