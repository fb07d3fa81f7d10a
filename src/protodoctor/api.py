"""The Python interface: `from protodoctor.api import explain, load_model, predict`."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.models.interface import Model
from protodoctor.models.storage import load_model
from protodoctor.prediction.events_file import Events
from protodoctor.prediction.opening import opened
from protodoctor.prediction.predict import predict as predict_events

if TYPE_CHECKING:
    from protodoctor.explain.case import Explanation

__all__ = ["InputError", "Model", "explain", "load_model", "predict"]


def predict(model: Model | Path | str, events: Events) -> pl.DataFrame:
    """Return stay_id, risk and reason; for an hourly model also hours and alarm."""
    return predict_events(opened(model), events)


def explain(
    model: Model | Path | str,
    events: Events,
    stay: int | str | None = None,
    hour: int | None = None,
) -> "Explanation":
    """Explain the risk that a model of the ProtoDoctor family gives `stay`, or the only stay."""
    from protodoctor.explain.case import study_case  # torch, which tabular models do without

    return study_case(opened(model), events, stay, hour).explanation
