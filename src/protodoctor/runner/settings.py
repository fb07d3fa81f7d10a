"""Merge the defaults, a preset and the user's settings, and refuse what is unknown."""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
)

from protodoctor.core.concepts import concept_named
from protodoctor.core.errors import InputError, raise_all, unknown
from protodoctor.core.files import CONFIG, read_config
from protodoctor.core.schema import Record
from protodoctor.core.user_yaml import with_numbers
from protodoctor.models.registry import OwnModel, load_registry
from protodoctor.papers.gam_study.settings import StudyModel, StudySettings
from protodoctor.runner.tuning import tuned_settings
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
ModelName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]  # it names a folder
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Hours = Annotated[int, Field(ge=2, le=336)]


class Simulation(Record):
    patients: int = Field(ge=1, le=1_000_000)
    seed: Seed
    interaction: float = Field(ge=0, le=10)
    filler: float = Field(gt=0, le=200)


class Settings(Record):
    source: str
    data: Folder | None
    dataset: Folder | None
    add_variables: Annotated[list[str], *Listed]
    task: str
    where: str | None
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
    tasks: dict[str, dict[str, Any]]
    own_models: Annotated[dict[ModelName, OwnModel], BeforeValidator(with_numbers)]
    tuning: Annotated[dict[str, dict[str, Any]], BeforeValidator(with_numbers)]
    study: StudySettings


def resolve_settings(given: dict[str, Any]) -> Settings:
    """Return complete settings, or raise an InputError that lists what is wrong with `given`."""
    given = {key: value for key, value in given.items() if value is not None}
    problems = [*unknown("setting", given, Settings.model_fields)]
    problems += [
        f"The setting {key} is empty. Give it a value." for key in given if given[key] == ""
    ]
    given = {k: v for k, v in given.items() if k in Settings.model_fields and v != ""}
    name = given.get("source", "mimic3" if "data" in given else "simulated")
    preset = given.get("preset", "quick" if name == "simulated" else "paper")
    basics = [
        *unknown("source", [name], source_names()),
        *unknown("preset", [preset], [path.stem for path in (CONFIG / "presets").glob("*.yaml")]),
    ]
    if basics:
        raise_all(problems + basics)
    source = _described_source(name, given)
    task = given.get("task", source.default_task)
    out = f"results/{name}" if task == source.default_task else f"results/{name}-{task}"
    derived = {"source": name, "preset": preset, "task": task, "out": out}
    derived |= {"split": source.splits[0], "protocols": source.protocols}
    if given.get("add_variables"):
        derived["protocols"] = ["corrected"]
    defaults = read_config("config") | {"study": read_config("study")}
    if task != next(iter(defaults["study"]["tasks"])):
        defaults["study"]["tasks"] = {str(task): task}
    if task in source.task_hours:
        derived["hours"] = [source.task_hours[task]]
        defaults["study"]["hours"] = source.task_hours[task]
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
            *_unusable_models(settings),
            *_unusable_additions(settings, source),
            *_unusable_folders(settings, source),
        ]
    )
    return settings


def _described_source(name: str, given: dict[str, Any]) -> Source:
    """Return the source, with what the user's own files say of it if they can be found."""
    data, dataset = (
        _as_folder(given[key]) if key in given else None for key in ("data", "dataset")
    )
    return load_source(name, data if data and Path(data).is_dir() else None, dataset)


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both else value
    return merged


def _describe(detail: Any, defaults: dict[str, Any]) -> str:
    if detail["type"] == "extra_forbidden":
        *parents, word = detail["loc"]
        entry = OwnModel if parents[:1] == ["own_models"] else StudyModel
        known = reduce(lambda block, key: block.get(key, entry.model_fields), parents, defaults)
        return next(unknown(f"{'.'.join(parents)} setting", [word], known))
    key = ".".join(part for part in detail["loc"] if isinstance(part, str))
    return f"The setting {key} cannot be {str(detail['input'])[:40]}. {detail['msg']}."


def _unknown_values(settings: Settings, source: Source) -> Iterator[str]:
    yield from unknown(f"{settings.source} split", [settings.split], source.splits)
    yield from unknown(f"{settings.source} protocol", settings.protocols, source.protocols)
    yield from unknown("device", [settings.device], ["auto", "cpu", "cuda"])
    if source.longest_window and max(settings.hours) > source.longest_window:
        yield f"{source.title} covers {source.longest_window} hours. Lower the setting hours."
    labelled = source.task_hours.get(settings.task)
    if labelled and {*settings.hours, settings.study.hours} != {labelled}:
        yield f"The labels of {settings.task} are for hour {labelled}. Pass hours={labelled}."


def _unusable_models(settings: Settings) -> Iterator[str]:
    try:
        models = load_registry(settings.own_models)
        yield from unknown("model", [*(settings.models or []), *settings.tuning], models)
        for name in sorted(settings.tuning.keys() & models.keys()):
            tuned_settings(name, models[name], settings.tuning[name])
    except InputError as error:
        yield str(error)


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
