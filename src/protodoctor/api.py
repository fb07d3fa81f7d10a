"""The Python interface: `from protodoctor.api import explain, load_model, predict`."""

from pathlib import Path
from typing import TYPE_CHECKING

from protodoctor.core.errors import InputError
from protodoctor.models.interface import Model
from protodoctor.models.storage import load_model
from protodoctor.prediction.events_file import Events
from protodoctor.prediction.predict import predict

if TYPE_CHECKING:
    from protodoctor.explain.case import Explanation

__all__ = ["InputError", "Model", "explain", "load_model", "predict"]


def explain(model: Path | str, events: Events, stay: int | None = None) -> "Explanation":
    """Explain the risk that a model of the ProtoDoctor family gives `stay`, or the only stay."""
    from protodoctor.explain.case import study_case  # torch, which tabular models do without

    return study_case(Path(model), events, stay).explanation
