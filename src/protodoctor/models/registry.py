"""Every model that can be named: ours, those of installed packages, and the user's own."""

import sys
from importlib import import_module, metadata
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import Field

from protodoctor.core.errors import InputError, raise_all, unknown
from protodoctor.core.files import read_config, resolve
from protodoctor.core.schema import Record
from protodoctor.models.card import Card
from protodoctor.models.interface import Model

ENTRY_POINTS = "protodoctor.models"
# By kind of code, the Model that wraps it. The code of the kind "model" is a Model itself.
WRAPPERS = {
    "network": "models.nn.model:NetworkModel",
    "pytorch": "models.nn.own:OwnNetworkModel",
    "estimator": "models.tabular.model:TabularModel",
    "scikit-learn": "models.tabular.model:TabularModel",
}
Ability = Literal["explain", "hourly", "gpu"]


class Entry(Record):
    """One model. config/models.yaml describes the keys."""

    label: str
    algorithm: str  # the name under which a stored model finds this code again
    kind: Literal["model", "network", "pytorch", "estimator", "scikit-learn"]
    code: str = Field(pattern=r"^.+:\w+$")
    hourly_code: str | None = None  # a Model that takes the place of `code` for an hourly task
    outside: bool = False  # whether the code lies outside this package
    role: Literal["paper", "ablation", "applied", "audit", "floor", "study"] = "paper"
    can: list[Ability] = []
    offers: str = "no explanation"  # where it cannot explain a stay
    settings: dict[str, Any] = {}
    hourly_settings: dict[str, Any] = {}

    @property
    def sources(self) -> list[str | Path]:
        """The modules of this package that it runs, and the user's file if it has one."""
        codes = [WRAPPERS.get(self.kind), None if self.outside else self.code, self.hourly_code]
        modules = [code.split(":")[0] for code in codes if code]
        return [*modules, self.file] if self.file else [*modules]

    @property
    def file(self) -> Path | None:
        """The user's file that holds the code, if one does."""
        place = self.code.rpartition(":")[0]
        return Path(place) if place.endswith(".py") else None

    def import_code(self) -> Any:
        return _import_outside(self) if self.outside else resolve(self.code)

    def build(self, card: Card) -> Model:
        """Import the code, and return a model that is yet to be fitted or restored."""
        if self.hourly_code and card.task.hourly:
            return cast(Model, resolve(self.hourly_code)(card))
        code = self.import_code()
        model: Model = (
            resolve(WRAPPERS[self.kind])(card, code) if self.kind in WRAPPERS else code(card)
        )
        return model


class OwnModel(Record):
    """A model that a user or a package adds: new `code`, or other settings for one `like` it."""

    label: str | None = None
    like: str | None = None
    kind: Literal["model", "pytorch", "scikit-learn"] | None = None
    code: str | None = Field(None, pattern=r"^.+:\w+$")
    settings: dict[str, Any] = {}


Registry = dict[str, Entry]


def built_in_models() -> Registry:
    entries = read_config("models")
    return {name: Entry(algorithm=name, **entry) for name, entry in entries.items()}


def load_registry(own: dict[str, OwnModel] | None = None) -> Registry:
    """Return our models, then those of installed packages, then the user's `own`."""
    registry = built_in_models()
    points = metadata.entry_points(group=ENTRY_POINTS)
    installed = [(point.name, OwnModel(**point.load())) for point in points]
    for name, model in [*installed, *(own or {}).items()]:
        if name in registry:
            raise InputError(f"There is a model called {name} already. Give yours another name.")
        registry[name] = _entry(name, model, registry)
    return registry


def _entry(name: str, own: OwnModel, registry: Registry) -> Entry:
    common: dict[str, Any] = {"label": own.label or name, "role": "applied"}
    if own.like and not own.code:
        raise_all([*unknown("model", [own.like], registry)])
        base = registry[own.like]
        raise_all([*unknown(f"{own.like} setting", own.settings, base.settings)])
        return base.model_copy(update=common | {"settings": base.settings | own.settings})
    if own.like or not own.code or not own.kind:
        raise InputError(f"Give the model {name} either `like`, or both `kind` and `code`.")
    usual = read_config("own_models")[own.kind]
    entry = Entry(
        algorithm=name,
        kind=own.kind,
        code=own.code,
        outside=True,
        can=usual["can"],
        settings=usual["settings"] | own.settings,
        **common,
    )
    if entry.file:
        path = entry.file.expanduser().resolve()
        if not path.is_file():
            raise InputError(f"The code of {name} should be in {path}, which is not a file.")
        entry.code = f"{path}:{own.code.rpartition(':')[2]}"
    return entry


def _import_outside(entry: Entry) -> Any:
    place, _, name = entry.code.rpartition(":")
    try:
        module = _import_file(entry.file) if entry.file else import_module(place)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"The code of {entry.algorithm} cannot be imported: {error}.") from None
    if not hasattr(module, name):
        raise InputError(f"{place} defines no {name}. Mend the `code` of {entry.algorithm}.")
    return getattr(module, name)


def _import_file(path: Path) -> Any:
    """Run a user's file as a module, which can import the files beside it."""
    specification = spec_from_file_location(f"own_{path.stem}", path)
    assert specification and specification.loader
    module = sys.modules[specification.name] = module_from_spec(specification)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    specification.loader.exec_module(module)
    return module
