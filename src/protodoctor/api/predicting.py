"""Open and save models, and give and explain the risks of new stays."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from protodoctor.api.notebook import ShownExplanation
from protodoctor.core.progress import log
from protodoctor.explain.records import Explanation
from protodoctor.features.cohort import StayId
from protodoctor.models import storage
from protodoctor.models.interface import Model
from protodoctor.prediction.events_file import Events
from protodoctor.prediction.opening import opened, require_room
from protodoctor.prediction.predict import predict as predict_events
from protodoctor.prediction.predict import refusal_lines
from protodoctor.prediction.screened_file import screened_stays

ModelOrFolder = Model | Path | str


def load_model(folder: Path | str, configfile: Path | str | None = None) -> Model:
    """Open a model folder. For a model of your own, `configfile` has it under own_models."""
    return opened(folder, configfile)


def save_model(model: Model, folder: Path | str) -> None:
    """Write a model folder, in place of any model that is there. It may hold training stays."""
    require_room(Path(folder))
    (Path(folder) / storage.PROTOTYPES).unlink(missing_ok=True)
    storage.save_model(model, Path(folder))


def predict(model: ModelOrFolder, events: Events) -> pl.DataFrame:
    """Return stay_id, risk and reason; for an hourly model also hours and alarm."""
    return predict_events(opened(model), events)


def explain(
    model: ModelOrFolder, events: Events, stay: StayId | None = None, hour: int | None = None
) -> Explanation:
    """Explain the risk that a model of the ProtoDoctor family gives `stay`, or the only stay."""
    from protodoctor.explain.case import study_case  # only explanations wait for its libraries

    return ShownExplanation.of(study_case(opened(model), events, stay, hour))


def explain_many(
    model: ModelOrFolder, events: Events, stays: Sequence[StayId] | None = None
) -> Iterator[Explanation]:
    """Explain some stays, or all, reading the events once. A stay without a risk is logged."""
    from protodoctor.explain.case import study_cases

    model = opened(model)
    accepted, refused = screened_stays(model, events, stays)
    for line in refusal_lines(refused.drop("hours") if model.card.hours else refused):
        log.warning(line)
    if accepted is not None:
        yield from map(ShownExplanation.of, study_cases(model, accepted))
