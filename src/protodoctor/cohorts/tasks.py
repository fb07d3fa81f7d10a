"""A task says who is eligible, what is predicted of them, and in which words."""

from typing import Any, Self

from pydantic import PositiveInt, model_validator

from protodoctor.core.files import read_config
from protodoctor.core.origin import Origin
from protodoctor.core.schema import Record


class Words(Record):
    """How tables, figures and explanations speak of a task's outcome."""

    title: str  # "In-hospital mortality"
    outcome: str  # the risk of "death in hospital"
    events: str  # "Deaths", above a column of counts
    positive: str  # a patient who "died"
    negative: str  # a patient who "survived"


class Task(Record):
    """`label` and `eligible` are conditions on one stay: see `expressions`."""

    name: str
    label: str  # where it is null the outcome is unknown, and the stay is left out and counted
    eligible: str | None = None
    hourly: bool = False
    # config/tasks.yaml describes these three, which only an hourly task uses.
    event: str | None = None
    warning_hours: PositiveInt | None = None
    utility: bool = False
    words: Words

    @model_validator(mode="before")
    @classmethod
    def _fill_words(cls, entry: Any) -> Any:
        """Words that a task leaves out are made from its outcome, or else from its name."""
        if not isinstance(entry, dict) or not isinstance(entry.get("words", {}), dict):
            return entry
        words = entry.get("words", {})
        name = str(entry.get("name")).replace("-", " ").replace("_", " ")
        outcome = str(words.get("outcome") or words.get("title") or name)
        plain = {
            "title": outcome[:1].upper() + outcome[1:],
            "outcome": outcome,
            "events": f"With {outcome}",
            "positive": f"had {outcome}",
            "negative": f"did not have {outcome}",
        }
        return entry | {"words": plain | words}


class Identity(Record):
    """What a cohort is of, and so what a model that was fitted to it predicts."""

    origin: Origin
    protocol: str
    task: Task
    where: str | None = None
    hours: int | None  # the window; None for an hourly task

    @classmethod
    def within(cls, facts: dict[str, Any]) -> Self:
        """Pick the identity out of the content of a cohort.json."""
        return cls(**{name: facts[name] for name in Identity.model_fields})

    @property
    def cohort_name(self) -> str:
        """Such as "corrected, 48 h"."""
        return f"{self.protocol}, {self.hours} h" if self.hours else f"{self.protocol}, hourly"


def load_tasks() -> dict[str, Task]:
    """Return the tasks of config/tasks.yaml."""
    return {name: Task(name=name, **entry) for name, entry in read_config("tasks").items()}
