"""Fit any model of the registry. It learns on the training stays; the validation stays choose."""

import json
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from protodoctor.cohorts.splits import require_both_outcomes
from protodoctor.core.progress import log
from protodoctor.features.cohort import Cohort
from protodoctor.features.hourly import open_cohort
from protodoctor.metrics.alarms import choose_threshold
from protodoctor.metrics.ranking import auroc
from protodoctor.models.card import Card, Recipe
from protodoctor.models.interface import Model, Workspace, log_loss
from protodoctor.models.organ_effects import ORGAN_MEANS, organ_effects
from protodoctor.models.peers import Peers, draw
from protodoctor.models.registry import Entry
from protodoctor.models.storage import save_model
from protodoctor.models.support import Support
from protodoctor.models.thinning import Thinning

SAMPLES_FOR_A_MEAN = 6000


def fit_model(
    entry: Entry, recipe: Recipe, training: Cohort, validation: Cohort, workspace: Workspace
) -> Model:
    """Fit a model, and note in its card what its training stays were like."""
    fit = _fit_hourly if training.identity.task.hourly else _fit_best
    model = fit(entry, recipe, training, validation, workspace)
    model.card.support = Support.of(training)
    if "explain" in entry.can:
        model.peers = Peers.gather(training, validation, model.logits)
        effects = organ_effects(model, draw(training, SAMPLES_FOR_A_MEAN))
        model.card.fitted[ORGAN_MEANS] = {
            organ: float(own.mean()) for organ, own in effects.items()
        }
    return model


def _fit_hourly(
    entry: Entry, recipe: Recipe, training: Cohort, validation: Cohort, workspace: Workspace
) -> Model:
    """An hourly model learns from a part of the hours, and gets its threshold."""
    task, thinning = training.identity.task, Thinning.of(training)
    drawn = [thinning.draw(part, recipe.seed) for part in (training, validation)]
    model = _fit_best(entry, recipe, drawn[0], drawn[1], workspace)
    card = model.card
    card.calibration.intercept += thinning.shift
    risks = model.risks(validation)
    card.threshold = choose_threshold(validation.stay_rows, validation.labels, risks, task.utility)
    card.fitted["validation_auroc"] = float(auroc(validation.labels, risks))
    card.fitted["training_hours"] = len(drawn[0])
    return model


def _fit_best(
    entry: Entry, recipe: Recipe, training: Cohort, validation: Cohort, workspace: Workspace
) -> Model:
    """Fit each candidate that the recipe's settings list, and return the best on `validation`."""
    candidates = _candidates(entry, recipe.settings)
    best, tried = None, []
    for number, choice in enumerate(candidates):
        own = recipe.model_copy(update={"settings": recipe.settings | choice})
        model = entry.build(_new_card(own, training))
        model.fit(training, validation, replace(workspace, folder=workspace.folder / str(number)))
        logits = model.logits(validation)
        loss = log_loss(validation.labels, logits)
        scores = {"validation_loss": loss, "validation_auroc": auroc(validation.labels, logits)}
        model.card.fitted |= scores
        if best is None or loss < best.card.fitted["validation_loss"]:
            best = model
        if choice:
            tried.append({"settings": choice} | scores)
            log.info(f"{choice}: validation loss {loss:.4f}")
    assert best is not None
    if tried:
        best.card.fitted["candidates"] = tried
    return best


def _candidates(entry: Entry, settings: dict[str, Any]) -> list[dict[str, Any]]:
    """A list in place of a setting's single value gives the values to choose from."""
    listed = {
        name: values
        for name, values in settings.items()
        if isinstance(values, list) and not isinstance(entry.settings.get(name), list)
    }
    return [dict(zip(listed, values, strict=True)) for values in product(*listed.values())]


def _new_card(recipe: Recipe, training: Cohort) -> Card:
    return Card(
        **training.identity.model_dump(),
        recipe=recipe,
        training_stays=training.samples["stay_id"].n_unique(),
        description=training.schema,
    )


def train(
    cohort: Path, entry: Entry, recipe: Recipe, preset: str, device: str, digest: str, folder: Path
) -> None:
    """Fit one model on a stored cohort, from its last epoch if an attempt was cut short."""
    stored = open_cohort(cohort.parent)
    require_both_outcomes(stored.stays, stored.samples, stored.identity)
    fingerprints = stored.facts["fingerprints"]
    scratch = stored.folder / "models" / recipe.name / f".seed{recipe.seed}.unfinished"
    workspace = Workspace(scratch, json.dumps([digest, fingerprints]), device, own_process=True)
    model = fit_model(entry, recipe, stored.part("train"), stored.part("val"), workspace)
    model.card.origin.preset = preset
    model.card.fingerprints = fingerprints
    save_model(model, folder)
    shutil.rmtree(scratch, ignore_errors=True)
