"""Find the task that the settings name, and check that the source can label it."""

from typing import Any

from pydantic import ValidationError

from protodoctor.cohorts.labels import FACTS, check_task
from protodoctor.cohorts.tasks import Task, Words, load_tasks
from protodoctor.core.errors import InputError, raise_all, unknown
from protodoctor.runner.settings import Settings
from protodoctor.sources.catalog import Source, load_protocol


def known_tasks(source: Source, own: dict[str, dict[str, Any]]) -> dict[str, Task]:
    """Return our tasks, one for each further outcome that the source has, and the user's `own`."""
    tasks = load_tasks()
    defined = " ".join(entry["label"] for entry in source.tasks.values())
    for fact in source.facts:
        column = fact.replace('"', '""')
        if fact not in FACTS and f'"{column}"' not in defined:
            tasks[fact] = Task.model_validate({"name": fact, "label": f'"{column}" = 1'})
    return tasks | {name: _own_task(name, entry) for name, entry in (source.tasks | own).items()}


def choose_task(settings: Settings, source: Source) -> Task:
    tasks = known_tasks(source, settings.tasks)
    raise_all([*unknown("task", [settings.task], tasks)])
    task, schema = tasks[settings.task], None
    if source.variables:  # otherwise the variables are known only when the data have been read
        schema = load_protocol(source.variables, "corrected", *settings.add_variables).description
    check_task(task, settings.where, source.facts, source.title, schema)
    return task


def _own_task(name: str, entry: dict[str, Any]) -> Task:
    raise_all([*unknown(f"key of the task {name},", entry, Task.model_fields.keys() - {"name"})])
    if isinstance(entry.get("words"), dict):
        raise_all([*unknown(f"word of the task {name},", entry["words"], Words.model_fields)])
    try:
        return Task.model_validate(entry | {"name": name})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"The task {name} has no usable {'.'.join(map(str, first['loc']))}. {first['msg']}. "
            "docs/tasks.md has an example."
        ) from None
