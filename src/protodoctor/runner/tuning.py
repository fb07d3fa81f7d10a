"""A model's settings once the user's `tuning` has replaced some of them."""

from typing import Any, Literal

from pydantic import PositiveFloat, PositiveInt, TypeAdapter, ValidationError

from protodoctor.core.errors import InputError, raise_all, unknown
from protodoctor.models.registry import Entry

KINDS_BY_NAME = {
    "patience": PositiveInt | None,
    "monitor": Literal["loss", "auroc"],
    "reads": Literal["summaries", "trends"],
    "without": list[Literal["age", "sex", "ethnicity", "height", "weight"]],
}
KINDS_BY_DEFAULT = {int: PositiveInt, float: PositiveFloat, bool: bool}
MOST_CANDIDATES = 200


def model_settings(name: str, entry: Entry, tuning: dict[str, Any], hourly: bool) -> dict[str, Any]:
    """Return all of a model's settings for a task with a window, or for an hourly one."""
    values = entry.settings | (entry.hourly_settings if hourly else {})
    values |= tuned_settings(name, entry, tuning)
    if hourly and values.get("reads") == "summaries":
        raise InputError(f"An hourly task has no window summaries. Let {name} read trends.")
    return values


def tuned_settings(name: str, entry: Entry, tuning: dict[str, Any]) -> dict[str, Any]:
    """Check `tuning`, and return its values as the model will get them.

    A value must be of its default's kind, and a number must be positive. A list in place of a
    single value gives candidates. A model from outside checks its own settings when it is built.
    """
    if entry.outside:
        return tuning
    defaults = entry.settings | entry.hourly_settings
    raise_all([*unknown(f"{name} setting", tuning, defaults)])
    checked, candidates = {}, 1
    for key, value in tuning.items():
        kind = _kind(key, defaults[key])
        if isinstance(value, list) and not isinstance(defaults[key], list):
            kind, candidates = list[kind], candidates * len(value)  # type: ignore[valid-type]
        elif isinstance(defaults[key], list) and not isinstance(value, list):
            value = [value]
        try:
            checked[key] = TypeAdapter(kind).validate_python(value)
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise InputError(f"The {name} setting {key} cannot be {value}. {cause}.") from None
    if not 1 <= candidates <= MOST_CANDIDATES:
        raise InputError(
            f"The tuning of {name} gives {candidates} candidates. Give 1 to {MOST_CANDIDATES}."
        )
    return checked


def _kind(key: str, default: Any) -> Any:
    if key in KINDS_BY_NAME:
        return KINDS_BY_NAME[key]
    if isinstance(default, list) and default:
        return list[_kind("", default[0])]  # type: ignore[misc]
    return KINDS_BY_DEFAULT.get(type(default), Any)
