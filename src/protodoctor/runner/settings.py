"""Merge the defaults, a preset and the user's settings, and refuse what is unknown."""

from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from protodoctor.core.concepts import concept_named
from protodoctor.core.errors import InputError, nearest, raise_all
from protodoctor.core.files import CONFIG, read_config
from protodoctor.core.schema import Record
from protodoctor.papers.gam_study.design import Model, Study
from protodoctor.sources.catalog import Source, added_entries, load_source, source_names
from protodoctor.sources.split_lists import SPLIT_LISTS


def _as_list(value: Any) -> Any:
    """People type hours=24 and models=lr,xgboost as well as lists."""
    if isinstance(value, str):
        return [word.strip() for word in value.split(",")]
    return value if isinstance(value, list) else [value]


def _as_folder(value: Any) -> str:
    return str(Path(str(value)).expanduser().resolve())


Listed = (BeforeValidator(_as_list), AfterValidator(lambda items: list(dict.fromkeys(items))))
Folder = Annotated[str, BeforeValidator(_as_folder)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Hours = Annotated[int, Field(ge=2, le=336)]
_TUNING_KINDS = {
    "patience": PositiveInt | None,
    "monitor": Literal["loss", "auroc"],
    "reads": Literal["summaries", "trends"],
    "without": list[Literal["age", "sex", "ethnicity", "height", "weight"]],
}


class Simulation(Record):
    patients: int = Field(ge=1, le=1_000_000)
    seed: Seed
    interaction: float = Field(ge=0, le=10)
    filler: float = Field(gt=0, le=200)


class Settings(Record):
    source: str
    data: Folder | None
    dataset: Folder | None = None
    add_variables: Annotated[list[str], *Listed] = []
    out: Folder
    preset: str
    split: str
    split_seed: Seed
    split_lists: Folder | None
    protocols: Annotated[list[str], Field(min_length=1), *Listed]
    hours: Annotated[list[Hours], Field(min_length=1, max_length=10), *Listed]
    seeds: Annotated[list[Seed], Field(min_length=1, max_length=100), *Listed]
    epochs: Annotated[int, Field(ge=1, le=10_000)] | None
    models: Annotated[list[str], Field(min_length=1), *Listed] | None
    device: str
    bootstrap: int = Field(ge=20, le=100_000)
    simulation: Simulation
    tuning: dict[str, dict[str, Any]]
    study: Study


def resolve_settings(given: dict[str, Any]) -> Settings:
    """Return complete settings, or raise an InputError that lists what is wrong with `given`."""
    given = {key: value for key, value in given.items() if value is not None}
    problems = [*_unknown("setting", given, Settings.model_fields)]
    problems += [
        f"The setting {key} is empty. Give it a value." for key in given if given[key] == ""
    ]
    given = {k: v for k, v in given.items() if k in Settings.model_fields and v != ""}
    name = given.get("source", "mimic3" if "data" in given else "simulated")
    preset = given.get("preset", "quick" if name == "simulated" else "paper")
    basics = [
        *_unknown("source", [name], source_names()),
        *_unknown("preset", [preset], [path.stem for path in (CONFIG / "presets").glob("*.yaml")]),
    ]
    if basics:
        raise_all(problems + basics)
    source = load_source(name)
    derived = {"source": name, "preset": preset, "out": f"results/{name}"}
    derived |= {"split": source.splits[0], "protocols": source.protocols}
    if given.get("add_variables"):
        derived["protocols"] = ["corrected"]
    defaults = read_config("config") | {"study": read_config("study")}
    merged = _merge(_merge(defaults, read_config(f"presets/{preset}")), derived | given)
    try:
        settings = Settings(**merged)
    except ValidationError as error:
        raise_all(problems + [_describe(detail, defaults) for detail in error.errors()])
        raise
    raise_all(
        [
            *problems,
            *_unknown_values(settings, source),
            *_unusable_additions(settings, source),
            *_unusable_folders(settings, source),
        ]
    )
    return settings


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both else value
    return merged


def _unknown(what: str, words: Iterable[Any], known: Iterable[str]) -> Iterator[str]:
    known = sorted(known)
    for word in words:
        if word not in known:
            yield (
                f"Unknown {what} '{word}'. Did you mean '{nearest(str(word), known)}'? "
                f"Valid: {', '.join(known)}."
            )


def _describe(detail: Any, defaults: dict[str, Any]) -> str:
    if detail["type"] == "extra_forbidden":
        *parents, word = detail["loc"]
        known = reduce(lambda block, key: block.get(key, Model.model_fields), parents, defaults)
        return next(_unknown(f"{'.'.join(parents)} setting", [word], known))
    key = ".".join(part for part in detail["loc"] if isinstance(part, str))
    return f"The setting {key} cannot be {str(detail['input'])[:40]}. {detail['msg']}."


def _unknown_values(settings: Settings, source: Source) -> Iterator[str]:
    models = read_config("models")
    yield from _unknown(f"{settings.source} split", [settings.split], source.splits)
    yield from _unknown(f"{settings.source} protocol", settings.protocols, source.protocols)
    yield from _unknown("device", [settings.device], ["auto", "cpu", "cuda"])
    yield from _unknown("model", [*(settings.models or []), *settings.tuning], models)
    for model in sorted(settings.tuning.keys() & models.keys()):
        yield from _unusable_tuning(model, settings.tuning[model], models[model]["settings"])
    if source.longest_window and max(settings.hours) > source.longest_window:
        yield f"{source.title} covers {source.longest_window} hours. Lower the setting hours."


def _unusable_tuning(model: str, values: dict[str, Any], defaults: dict[str, Any]) -> Iterator[str]:
    """A value must be of its default's kind, and a number must be positive."""
    yield from _unknown(f"{model} setting", values, defaults)
    for key in sorted(values.keys() & defaults.keys()):
        kinds = {int: PositiveInt, float: PositiveFloat, list: list[PositiveFloat], bool: bool}
        try:
            kind: Any = _TUNING_KINDS.get(key) or kinds.get(type(defaults[key]), Any)
            TypeAdapter(kind).validate_python(values[key])
        except ValidationError as error:
            yield f"The {model} setting {key} cannot be {values[key]}. {error.errors()[0]['msg']}."


def _unusable_additions(settings: Settings, source: Source) -> Iterator[str]:
    if settings.add_variables and "benchmark" in settings.protocols:
        yield (
            "add_variables cannot be used under the benchmark protocol, whose 17 variables are "
            "fixed. Pass protocols=corrected, or leave out protocols."
        )
    try:
        for name in settings.add_variables:
            concept_named(name)
        if source.variables:
            added_entries(source.variables, *settings.add_variables)
    except InputError as error:
        yield str(error)


def _unusable_folders(settings: Settings, source: Source) -> Iterator[str]:
    if settings.source == "simulated" and settings.data:
        yield "source=simulated writes its own tables. Leave out data, or name its source."
    elif settings.data and not Path(settings.data).is_dir():
        yield f"data={settings.data} is not a folder. Name the folder that holds the tables."
    elif not settings.data and source.credentialed:
        yield f"source={settings.source} needs data=FOLDER, the folder that holds its tables."
    if Path(settings.out).is_file():
        yield f"out={settings.out} is a file. Name a folder."
    for key in ("data", "split_lists"):
        if set("{}") & set(getattr(settings, key) or ""):
            yield f"Snakemake reads the braces in {key} as a wildcard. Rename the folder."
    for name in SPLIT_LISTS if settings.split_lists else ():
        if not (Path(str(settings.split_lists)) / name).is_file():
            yield f"{settings.split_lists} has no {name}. Put it there, or pass split=hash."
