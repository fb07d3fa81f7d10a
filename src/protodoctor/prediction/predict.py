"""Risks for new stays from any saved model."""

from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl
from safetensors import SafetensorError

from protodoctor.core.errors import InputError
from protodoctor.core.files import resolve
from protodoctor.features.cohort import Cohort
from protodoctor.models.card import WEIGHTS, Card
from protodoctor.prediction.events_file import Events
from protodoctor.prediction.screening import Screen

# Named and not imported, so that a tabular model does not wait for torch.
_LOADERS = {
    "networks": "models.nn.model:NetworkModel",
    "tabular": "models.tabular.model:TabularModel",
}


class Model(Protocol):
    """A loaded model folder."""

    @property
    def card(self) -> Card: ...

    def risks(self, cohort: Cohort) -> np.ndarray: ...


def load_model(folder: Path | str) -> Model:
    """Open a model folder, to predict with it more than once."""
    folder = Path(folder)
    card = Card.read(folder)
    try:
        model: Model = resolve(
            _LOADERS["tabular" if ".tabular." in card.recipe.code else "networks"]
        ).load(folder, card)
    except (OSError, SafetensorError, RuntimeError):
        raise InputError(
            f"{folder / WEIGHTS} is missing, damaged or another model's. Copy the folder again."
        ) from None
    return model


def predict(model: Model | Path | str, events: Events) -> pl.DataFrame:
    """Return stay_id, risk and reason, sorted by id. A stay has either a risk or a reason."""
    model = load_model(model) if isinstance(model, Path | str) else model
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
