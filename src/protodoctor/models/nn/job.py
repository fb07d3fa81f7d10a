"""Train one network on a stored cohort, save it, and predict the test stays."""

import json
from pathlib import Path

import torch

from protodoctor.core.errors import InputError
from protodoctor.core.progress import log
from protodoctor.features.cohort import StoredCohort
from protodoctor.metrics.ranking import auroc
from protodoctor.models.card import Card, Recipe, fit_scaling, write_predictions
from protodoctor.models.nn.checkpoint import Checkpoint
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.nn.training import Schedule, fit, seed_epoch, tune_process
from protodoctor.report.stamp import Stamp


def train(
    cohort: Path,
    recipe: Recipe,
    stamp: Stamp,
    facts: Path,
    device: str,
    digest: str,
    folder: Path,
    predictions: Path,
) -> None:
    stored = StoredCohort(cohort.parent)
    card = Card.begin(recipe, stamp.with_release(facts), stored)
    train_rows, val_rows, test_rows = (stored.rows(part) for part in ("train", "val", "test"))
    card.scaling = fit_scaling(stored)
    tune_process()
    seed_epoch(recipe.seed, 0)
    model = NetworkModel(card, choose_device(device))
    training, validation = model.stays(stored, train_rows), model.stays(stored, val_rows)
    checkpoint = Checkpoint(
        stored.folder / "models" / recipe.name / f".seed{recipe.seed}.checkpoint",
        json.dumps(
            [
                digest,
                recipe.model_dump(),
                card.scaling["statics"].mean,
                stored.facts["fingerprints"],
            ]
        ),
    )
    checkpoint.path.parent.mkdir(parents=True, exist_ok=True)
    schedule = Schedule(**{name: recipe.settings[name] for name in Schedule.model_fields})
    progress = fit(model.network, training, validation, schedule, recipe.seed, checkpoint)
    card.fitted = {
        "epochs": progress.epoch,
        "best_epoch": progress.best_epoch,
        "validation_auroc": progress.best_auroc,
    }
    risks = {"risk": model.risks(stored, test_rows)}
    if len(model.network.prototype_stays()):
        model.network.project(training)
        model.network.calibrate(training, validation)
        count = len(model.network.prototype_stays())
        risks = {"risk": model.risks(stored, test_rows), "risk_unprojected": risks["risk"]}
        different = len(model.network.prototype_stays().unique())
        card.fitted |= {"prototypes": count, "different_stays": different}
        projected = auroc(stored.labels[val_rows], model.risks(stored, val_rows))
        card.fitted["validation_auroc_projected"] = projected
        capped = ", one for each training stay at most" if count == len(training) else ""
        log.info(f"{count} prototypes{capped}; they are {different} different training stays")
    model.save(folder, stored)
    write_predictions(card, stored, predictions, **risks)
    checkpoint.path.unlink()


def choose_device(wanted: str) -> str:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError("device=cuda, but PyTorch sees no GPU. Use device=auto or device=cpu.")
    return "cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu"
