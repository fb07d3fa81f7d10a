"""A model folder: the card, the weights and the cited stays' events. None of it is a pickle."""

import hashlib
import json
from pathlib import Path
from typing import Any

import polars as pl
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from protodoctor.core.errors import InputError
from protodoctor.core.files import read_json, write_json
from protodoctor.core.formats import MODEL_FORMAT, upgrade_card, upgrade_cited, upgrade_forest
from protodoctor.features.events import from_file_form, to_file_form
from protodoctor.models.card import Card, Cited
from protodoctor.models.interface import Model
from protodoctor.models.peers import Peers
from protodoctor.models.registry import Entry, Registry, built_in_models, load_registry

CARD = "model.json"
WEIGHTS = "weights.safetensors"
PROTOTYPES = "prototypes.parquet"
PEERS = "peers/"  # begins the names of the arrays that are no weights, but a model's `peers`


def save_model(model: Model, folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    files = [folder / WEIGHTS]
    peers = model.peers._asdict() if model.peers else {}
    arrays = {PEERS + name: array.copy(order="C") for name, array in peers.items()}
    files[0].write_bytes(save(model.weights() | arrays))
    if model.cited_events is not None:
        files.append(folder / PROTOTYPES)
        to_file_form(model.cited_events, model.card.description).write_parquet(files[1])
    content = model.card.model_dump(mode="json") | {"format_version": MODEL_FORMAT}
    checksums = {path.name: _checksum(path.read_bytes()) for path in files}
    write_json(folder / CARD, content | {"checksums": checksums | {CARD: _card_checksum(content)}})


def read_card(folder: Path) -> Card:
    """Return what a model folder says of itself, without opening its weights."""
    return _read_card(folder)[0]


def load_model(folder: Path | str, registry: Registry | None = None) -> Model:
    """Open a model folder. Its code comes from the registry, never from the folder."""
    folder = Path(folder)
    card, checksums = _read_card(folder)
    for path in [folder / name for name in (WEIGHTS, PROTOTYPES) if name in checksums]:
        if not path.is_file() or _checksum(path.read_bytes()) != checksums[path.name]:
            raise _damaged(path)
    model = find_entry(card, folder, registry).build(card)
    try:
        weights = load_file(folder / WEIGHTS)
        if PEERS + Peers._fields[0] in weights:
            model.peers = Peers(*(weights.pop(PEERS + name) for name in Peers._fields))
        if (card.format_version, card.recipe.algorithm) == (2, "rf"):
            weights = upgrade_forest(weights)
        model.restore(weights)
    except (OSError, SafetensorError, RuntimeError, KeyError, ValueError, TypeError):
        raise _damaged(folder / WEIGHTS) from None
    if card.format_version == 1:
        card.cited = [Cited(**cited) for cited in upgrade_cited(weights)]
    if card.cited:
        model.cited_events = _read_cited_events(folder / PROTOTYPES, card)
    return model


def find_entry(card: Card, folder: Path, registry: Registry | None = None) -> Entry:
    """Return the registry's entry for a stored model's algorithm."""
    algorithm = card.recipe.algorithm
    # Looking for installed packages takes time, so our own models are tried first.
    entry = built_in_models().get(algorithm) or (registry or load_registry()).get(algorithm)
    if entry is None:
        raise InputError(
            f"{folder} holds {algorithm}, which is not one of protodoctor's own models. A folder "
            "cannot choose the code that runs: name the config file whose own_models has it, "
            "with --configfile FILE, or install the package that adds it."
        )
    return entry


def _read_card(folder: Path) -> tuple[Card, dict[str, str]]:
    path = folder / CARD
    if not path.is_file():
        raise InputError(
            f"{folder} has no {CARD}. Name a model folder, such as "
            "OUT/restricted/corrected/48h/models/protodoctor/seed0."
        )
    try:
        content = upgrade_card(read_json(path), path)
        checksums = content.pop("checksums") if content["format_version"] > 1 else {}
        if content["format_version"] > 1 and checksums[CARD] != _card_checksum(content):
            raise _damaged(path)
        return Card(**content), checksums
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _damaged(path) from None


def _read_cited_events(path: Path, card: Card) -> pl.DataFrame:
    try:
        events = from_file_form(pl.read_parquet(path, glob=False), card.description)
        held = set(events["stay_id"].unique())
    except (OSError, pl.exceptions.PolarsError):
        raise _damaged(path) from None
    if held != {cited.stay_id for cited in card.cited}:
        raise _damaged(path)
    return events


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is missing, damaged, edited or another model's. Copy the model folder again."
    )


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _card_checksum(content: dict[str, Any]) -> str:
    """Hash what the card says and not its bytes, since a copy may change line endings."""
    return _checksum(json.dumps(content).encode())
