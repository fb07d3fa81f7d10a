"""A network together with its scaling, behind the interface that all models share."""

import copy
import inspect
from typing import Any

import numpy as np
import polars as pl
import torch
from pydantic import TypeAdapter
from torch import Tensor

from protodoctor.core.errors import InputError
from protodoctor.core.progress import log
from protodoctor.features.cohort import Cohort
from protodoctor.features.grid import channel_columns
from protodoctor.features.scaling import Scaler, encode_statics, fit_scaling, numeric_statics
from protodoctor.models.card import Card
from protodoctor.models.interface import Arrays, Model, Workspace, logistic
from protodoctor.models.nn.checkpoint import Checkpoint
from protodoctor.models.nn.network import Network, Shape, Stays
from protodoctor.models.nn.training import Schedule, fit, seed_epoch, tune_process

UNPROJECTED = "unprojected/"  # marks the weights from before the prototypes became real stays


class NetworkModel(Model):
    network: Network

    def __init__(self, card: Card, code: Any) -> None:
        super().__init__(card, code)
        self.device = "cpu"
        self._unprojected: Arrays = {}

    def new_network(self, shape: Shape) -> Network:
        """Build the card's network with fresh weights."""
        sizes = {
            name: TypeAdapter(parameter.annotation).validate_python(self.settings[name])
            for name, parameter in inspect.signature(self.code).parameters.items()
            if name != "shape"
        }
        network: Network = self.code(shape, **sizes)
        return network

    @property
    def shape(self) -> Shape:
        schema = self.card.description
        return Shape(
            channel_columns(schema), len(numeric_statics(schema)), self.card.training_stays
        )

    def fit_scaling(self, training: Cohort) -> dict[str, Scaler]:
        return fit_scaling(training.grid, training.statics, training.schema)

    def inputs(self, cohort: Cohort) -> tuple[Tensor, Tensor]:
        """Return the standardised measurements and static values."""
        unseen = self.settings.get("without", [])
        table = cohort.stays.with_columns(pl.lit(None).alias(name) for name in unseen)
        if self.network.reads == "grid":
            measured = self.card.scaling["grid"].apply(cohort.grid)
        else:
            measured = cohort.trends
        statics = self.card.scaling["statics"].apply(encode_statics(table, cohort.schema))
        return torch.from_numpy(measured).to(self.device), torch.from_numpy(statics).to(self.device)

    def stays(self, cohort: Cohort) -> Stays:
        """Return a cohort's samples as the network reads them, numbered from 1."""
        labels = cohort.labels if "label" in cohort.samples else np.full(len(cohort), np.nan)
        arrays = labels.astype(np.float32), np.arange(len(cohort)) + 1, cohort.patients
        tensors = [torch.tensor(array, device=self.device) for array in arrays]
        return Stays(*self.inputs(cohort), *tensors)

    def fit(self, training: Cohort, validation: Cohort, workspace: Workspace) -> None:
        recipe, self.device = self.card.recipe, _usable(workspace.device)
        self.card.scaling = self.fit_scaling(training)
        if workspace.own_process:
            tune_process()
        seed_epoch(recipe.seed, 0)
        self.network = self.new_network(self.shape).to(self.device)
        learning, watched = self.stays(training), self.stays(validation)
        workspace.folder.mkdir(parents=True, exist_ok=True)
        checkpoint = Checkpoint(
            workspace.folder / "checkpoint", workspace.key + recipe.model_dump_json()
        )
        schedule = Schedule(**{name: self.settings[name] for name in Schedule.model_fields})
        progress = fit(self.network, learning, watched, schedule, recipe.seed, checkpoint)
        self.card.fitted |= {"epochs": progress.epoch, "best_epoch": progress.best_epoch}
        if len(self.network.prototype_stays()):
            self.card.fitted["validation_auroc_unprojected"] = progress.best_auroc
            self._project(training, learning, watched)

    def _project(self, training: Cohort, learning: Stays, watched: Stays) -> None:
        """Replace the prototypes by training stays, and keep those stays."""
        self._unprojected = _to_arrays(self.network)
        self.network.project(learning)
        self.network.calibrate(learning, watched)
        arrays = _to_arrays(self.network)
        self.cite(training, [int(n) for k in arrays if k.endswith("stays") for n in arrays[k]])
        prototypes = self.network.prototype_stays()
        count, different = len(prototypes), len(prototypes.unique())
        self.card.fitted |= {"prototypes": count, "different_stays": different}
        capped = ", one for each training stay at most" if count == len(training) else ""
        log.info(f"{count} prototypes{capped}; they are {different} different training stays")

    def logits(self, cohort: Cohort) -> np.ndarray:
        return self.network.logits(self.stays(cohort)).cpu().double().numpy()

    def other_risks(self, cohort: Cohort) -> Arrays:
        if not self._unprojected:
            return {}
        earlier = copy.copy(self)
        earlier.restore(self._unprojected)
        return {"risk_unprojected": logistic(earlier.logits(cohort))}

    def weights(self) -> Arrays:
        earlier = {UNPROJECTED + name: array for name, array in self._unprojected.items()}
        return _to_arrays(self.network) | earlier

    def restore(self, weights: Arrays) -> None:
        self._unprojected = {
            name.removeprefix(UNPROJECTED): array
            for name, array in weights.items()
            if name.startswith(UNPROJECTED)
        }
        with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers alone
            self.network, self.device = self.new_network(self.shape), "cpu"
        own = {k: torch.tensor(v) for k, v in weights.items() if not k.startswith(UNPROJECTED)}
        self.network.load_state_dict(own)
        self.network.eval()


def _to_arrays(network: Network) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def _usable(device: str) -> str:
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("device=cuda, but PyTorch sees no GPU. Use device=cpu.")
    return device
