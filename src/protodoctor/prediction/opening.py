"""Open the model that a user names, which may be one of their own, and find room for a new one."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from protodoctor.core.errors import InputError
from protodoctor.core.user_yaml import read_user_yaml, with_numbers
from protodoctor.models.interface import Model
from protodoctor.models.registry import OwnModel, Registry, load_registry
from protodoctor.models.storage import CARD, load_model


def opened(model: Model | Path | str, configfile: Path | str | None = None) -> Model:
    """Return a model that is given as itself or by its folder."""
    if isinstance(model, Path | str):
        return load_model(model, read_registry(configfile) if configfile else None)
    if not isinstance(model, Model):
        raise InputError(f"The model is of the type {type(model).__name__}. Name a model folder.")
    return model


def read_registry(configfile: Path | str | None) -> Registry:
    """Return every model that can be named, with those under `own_models` in a config file."""
    own = read_user_yaml(Path(configfile)).get("own_models") if configfile else None
    try:
        return load_registry(
            TypeAdapter(dict[str, OwnModel]).validate_python(with_numbers(own or {}))
        )
    except ValidationError as error:
        detail = error.errors()[0]
        key = ".".join(map(str, ["own_models", *detail["loc"]]))
        raise InputError(f"{configfile}: {key} is not valid. {detail['msg']}.") from None


def require_room(folder: Path) -> None:
    """Refuse to save a model among files that are not a model's."""
    if folder.is_file() or (
        folder.is_dir() and any(folder.iterdir()) and not (folder / CARD).exists()
    ):
        raise InputError(f"{folder} exists and is no model folder. Name a new folder.")
