"""The Python interface, on the same code as the workflow. docs/python.md is its manual."""

from protodoctor.api.data import Data, data_from_frames, load_data
from protodoctor.api.predicting import explain, explain_many, load_model, predict, save_model
from protodoctor.api.scoring import Evaluation, compare, evaluate
from protodoctor.api.training import CrossValidation, cross_validate, fit, validation_scores
from protodoctor.core.errors import InputError
from protodoctor.models.interface import Model

__all__ = [
    "CrossValidation",
    "Data",
    "Evaluation",
    "InputError",
    "Model",
    "compare",
    "cross_validate",
    "data_from_frames",
    "evaluate",
    "explain",
    "explain_many",
    "fit",
    "load_data",
    "load_model",
    "predict",
    "save_model",
    "validation_scores",
]
