"""The part of a model folder that every kind of model has: model.json."""

from typing import Any

from protodoctor.cohorts.tasks import Identity
from protodoctor.core.formats import MODEL_FORMAT
from protodoctor.core.schema import Record, Schema
from protodoctor.features.scaling import Scaler
from protodoctor.models.support import Support


class Recipe(Record):
    """Which model to fit, and how."""

    name: str
    algorithm: str  # the registry's entry that supplies the code
    seed: int
    settings: dict[str, Any]


class Cited(Record):
    """A training sample that a model cites. The model's weights know it by its `number`."""

    number: int
    stay_id: int | str
    hours: int | None = None  # like `label`, unknown in a folder of format 1
    label: int | None = None


class Calibration(Record):
    """The risk is the logistic function of slope * the model's logit + intercept."""

    slope: float = 1
    intercept: float = 0


class Card(Identity):
    """All that is needed, beside the weights, to turn events into a risk."""

    format_version: int = MODEL_FORMAT
    recipe: Recipe
    training_stays: int
    description: Schema
    fingerprints: dict[str, str] = {}  # of the cohort that it was fitted to
    scaling: dict[str, Scaler] = {}
    fitted: dict[str, Any] = {}  # what training chose and measured
    cited: list[Cited] = []
    calibration: Calibration = Calibration()
    threshold: float | None = None  # of an hourly model: a risk this high is an alarm
    support: Support | None = None  # what training saw; a folder of format 1 does not say
