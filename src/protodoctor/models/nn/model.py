"""A network together with its scaling: what a model folder holds."""

import inspect
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import torch
from pydantic import TypeAdapter
from safetensors.torch import load_file, save

from protodoctor.core.files import resolve
from protodoctor.features.cohort import Cohort, StoredCohort
from protodoctor.features.events import from_file_form
from protodoctor.features.grid import channel_columns
from protodoctor.features.scaling import encode_statics, numeric_statics
from protodoctor.features.trends import trends
from protodoctor.models.card import PROTOTYPES, WEIGHTS, Card
from protodoctor.models.nn.network import Network, Shape, Stays


class NetworkModel:
    def __init__(self, card: Card, device: str = "cpu") -> None:
        """Build the card's network with fresh weights."""
        self.card, self.device = card, device
        schema, kind = card.description, resolve(card.recipe.code)
        shape = Shape(channel_columns(schema), len(numeric_statics(schema)), card.training_stays)
        sizes = {
            name: TypeAdapter(parameter.annotation).validate_python(card.recipe.settings[name])
            for name, parameter in inspect.signature(kind).parameters.items()
            if name != "shape"
        }
        self.network: Network = kind(shape, **sizes).to(device)

    def stays(self, cohort: Cohort, rows: np.ndarray | slice = slice(None)) -> Stays:
        """Standardise some of a cohort's stays."""
        unseen = self.card.recipe.settings.get("without", [])
        table = cohort.stays[rows].with_columns(pl.lit(None).alias(name) for name in unseen)
        known = table.get_column("mortality", default=pl.zeros(table.height, eager=True))
        patients = table.get_column("subject_id", default=table["stay_id"])
        grid = cohort.grid[rows]
        is_hourly = self.network.reads == "grid"
        arrays = (
            self.card.scaling["grid"].apply(grid) if is_hourly else trends(grid, cohort.schema),
            self.card.scaling["statics"].apply(encode_statics(table, cohort.schema)),
            known.to_numpy().astype(np.float32),
            table["stay_id"].to_numpy().astype(np.int64),
            patients.to_numpy().astype(np.int64),
        )
        return Stays(*(torch.from_numpy(array).to(self.device) for array in arrays))

    def risks(self, cohort: Cohort, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.network.logits(self.stays(cohort, rows)).cpu().double().sigmoid().numpy()

    def save(self, folder: Path, cohort: StoredCohort) -> None:
        """Write the card, the weights, and the events of the stays that are prototypes."""
        self.card.write(folder)
        weights = {name: tensor.cpu() for name, tensor in self.network.state_dict().items()}
        (folder / WEIGHTS).write_bytes(save(weights))
        ids = [v for name, v in weights.items() if name.endswith("stays")]
        if ids:
            cohort.file_events(torch.cat(ids).tolist()).write_parquet(folder / PROTOTYPES)

    @classmethod
    def load(cls, folder: Path, card: Card) -> Self:
        with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers alone
            model = cls(card)
        model.network.load_state_dict(load_file(folder / WEIGHTS))
        model.network.eval()
        return model


def read_prototypes(folder: Path, card: Card) -> Cohort:
    """Return the training stays that a saved network's prototypes are."""
    events = from_file_form(pl.read_parquet(folder / PROTOTYPES, glob=False), card.description)
    return Cohort.from_events(events, card.description, card.hours)
