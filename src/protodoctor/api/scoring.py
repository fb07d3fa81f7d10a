"""Evaluate a model, and compare any risks with each other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from protodoctor.api.data import Data
from protodoctor.api.notebook import inline
from protodoctor.api.predicting import ModelOrFolder
from protodoctor.cohorts.splits import PARTS
from protodoctor.core.errors import InputError, raise_all, unknown
from protodoctor.core.progress import log
from protodoctor.evaluation.bootstrap import intervals
from protodoctor.evaluation.extracted import Extracted
from protodoctor.evaluation.risks import Risks
from protodoctor.evaluation.validation import DRAWS, Validation
from protodoctor.models.interface import Model
from protodoctor.prediction.opening import opened
from protodoctor.sources.files.cells import as_numbers
from protodoctor.sources.files.frames import as_polars, named_columns
from protodoctor.sources.ids import id_text


class Evaluation(Validation):
    """A model's tables on some data. A notebook shows it as its report, with exact counts."""

    def recalibrated(self) -> Model:
        """Return a copy of the model whose risks fit these data."""
        return self.recalibration.model

    def save(self, folder: Path | str) -> None:
        """Write what `protodoctor evaluate` writes."""
        from protodoctor.report.validation_files import write_validation  # it imports Matplotlib

        write_validation(self, Path(folder))

    def _repr_html_(self) -> str:
        from protodoctor.report.validation import validation_sections
        from protodoctor.report.validation_files import context_of, validation_page

        context = context_of(self).restricted
        return inline(validation_page(self, context, validation_sections(self, context)))

    def __repr__(self) -> str:
        return f"{self.card.recipe.name} on {self.counts['stays']:,} stays\n{self.metrics}"


def evaluate(model: ModelOrFolder, data: Data | Path | str, part: str = "test") -> Evaluation:
    """Score every stay of `data`, or only `part` if these data trained the model."""
    raise_all([*unknown("part", [part], PARTS)])
    model = opened(model)
    if isinstance(data, Path | str):
        return Evaluation(model, Extracted.of_run(Path(data), model.card.protocol), part)
    if not isinstance(data, Data):
        raise InputError("The data must come from data_from_frames or load_data, or name a run.")
    return Evaluation(model, data.extracted, part)


def compare(data: Data, risks: Mapping[str, Any], part: str = "test") -> pl.DataFrame:
    """Score several models' risks on the stays that all have, with paired 95% intervals.

    Each of `risks` is a model, its folder, or a frame of stay_id, risk and, for an hourly task,
    hours. A row whose `against` names another is the difference from that one.
    """
    cohort = data.cohort
    keys = ["id", "hours"] if cohort.identity.task.hourly else ["id"]
    patients = cohort.stays["subject_id"].gather(cohort.stay_rows)
    samples = cohort.samples.with_columns(patients, id=id_text(cohort.samples["stay_id"]))
    given = {name: _risks_of(own, name, data, keys, part) for name, own in risks.items()}
    for frame in given.values():
        samples = samples.join(frame, on=keys, how="semi", maintain_order="left")
    if not given or samples["label"].n_unique() < 2:
        raise InputError(
            "The stays for which all give a risk do not include both outcomes. Check that the "
            "frames have the ids of the data, and the stays that the models are scored on."
        )
    for name, frame in given.items():
        if others := frame.height - samples.height:
            log.warning(f"{others:,} risks of {name} left out: the data or another model lack them")
    by_model = {
        name: [samples.join(frame, on=keys, maintain_order="left")["risk"].to_numpy()]
        for name, frame in given.items()
    }
    table = intervals(Risks(samples, by_model), DRAWS).filter(pl.col("metric") != "auprc_trapezoid")
    return table.with_columns(stays=samples["stay_id"].n_unique())


def _risks_of(own: Any, name: str, data: Data, keys: list[str], part: str) -> pl.DataFrame:
    if isinstance(own, Model | Path | str):
        model = opened(own)
        if model.card.task.label != data.cohort.identity.task.label:
            raise InputError(
                f"{name} predicts {model.card.task.name}, which is not the data's task."
            )
        own = evaluate(model, data, part).predictions
    title = f"The frame of {name}"
    frame = named_columns(as_polars(own, f"risks of {name}"), ["stay_id", *keys[1:], "risk"], title)
    frame = frame.with_columns(as_numbers(frame["risk"], title), id=id_text(frame["stay_id"]))
    frame = frame.select(*keys, "risk").with_columns(pl.col(keys[1:]).cast(pl.Int64)).drop_nulls()
    if frame.select(keys).is_duplicated().any():
        raise InputError(f"{title} has several risks for one stay and time. Keep one model's rows.")
    return frame
