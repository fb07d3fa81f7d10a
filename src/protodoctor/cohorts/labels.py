"""Work out a task's label, who is eligible, and who meets `where`.

A label may read the facts that a source records of a whole stay. The two conditions that
choose the cohort may read only what is known at the prediction time.
"""

from collections.abc import Collection

import polars as pl

from protodoctor.cohorts.expressions import Condition
from protodoctor.cohorts.tasks import Task
from protodoctor.core.concepts import find_concept
from protodoctor.core.errors import InputError, nearest
from protodoctor.core.schema import Schema, Static, Variable

FACTS = {
    "mortality": "deaths in hospital",
    "icu_mortality": "deaths in the ICU",
    "death_hours": "times of death",
    "los_hours": "lengths of ICU stay",
    "readmission": "later hospital admissions",
    "sepsis_hours": "times of sepsis onset",
}
CONTEXT = ("care_unit", "site", "hours")  # `hours` is the prediction time


def conditions(task: Task, where: str | None) -> dict[str, Condition]:
    """Return the conditions that apply, by the name of the column that each gives."""
    texts = {
        "label": (task.label, f"The label of the task {task.name},"),
        "eligible": (task.eligible, f"The eligibility of the task {task.name},"),
        "where": (where, "The setting where,"),
    }
    return {name: Condition(text, purpose) for name, (text, purpose) in texts.items() if text}


def check_task(
    task: Task, where: str | None, facts: Collection[str], source: str, schema: Schema | None
) -> None:
    """Refuse a task that a source with these `facts` cannot label, and a look into the future."""
    recorded = {fact.lower() for fact in facts}
    if task.event and task.event not in FACTS and task.event not in facts:
        raise InputError(
            f"The event of the task {task.name} is '{task.event}', which is no fact. Did you mean "
            f"'{nearest(task.event, [*FACTS, *facts])}'?"
        )
    for role, condition in conditions(task, where).items():
        for name in sorted(condition.names):
            if name not in FACTS and name not in recorded:
                if schema and name not in CONTEXT:
                    _find(name, condition, schema, facts if role == "label" else [])
            elif role != "label":
                raise condition.refusal(
                    f"reads {name}, which is not known at the prediction time. Choose stays by "
                    "their static values, care_unit, site or measurements so far."
                )
            elif name not in recorded:
                raise InputError(
                    f"{source} cannot label the task {task.name}: it has no {FACTS[name]}. "
                    f"Choose a task whose label needs only {', '.join(facts)}."
                )


def judge(
    samples: pl.DataFrame,
    events: pl.DataFrame | None,
    schema: Schema,
    task: Task,
    where: str | None,
) -> pl.DataFrame:
    """Add the columns label, eligible and where; the last two only if there is such a condition.

    `samples` are rows of a source's stays with the prediction time as `hours`. `events` are those
    known at that time. An hourly task has many times, and passes None.
    """
    answers = {}
    known = ["stay_id", *CONTEXT, *(static.name for static in schema.charted_statics)]
    for role, condition in conditions(task, where).items():
        readable = samples if role == "label" else samples.select(c for c in known if c in samples)
        values = [_values(name, condition, readable, events, schema) for name in condition.names]
        table = samples.select(pl.int_range(pl.len()).alias("?"), *values)
        answers[role] = condition.holds(table)
    return samples.with_columns(**answers).cast({"label": pl.Int8})


def _values(
    name: str,
    condition: Condition,
    samples: pl.DataFrame,
    events: pl.DataFrame | None,
    schema: Schema,
) -> pl.Series:
    """Return what a name in a condition stands for, for each sample."""
    columns = {column.lower(): column for column in samples.columns}
    if name in ("care_unit", "site"):
        texts = samples[name].cast(pl.String)
        if texts.is_null().all():
            raise condition.refusal(f"reads {name}, which this source does not have.")
        return texts.cast(pl.Enum(texts.drop_nulls().unique().sort()))
    if name in columns and name not in [static.name for static in schema.statics]:
        return samples[columns[name]].alias(name)
    found = _find(name, condition, schema, [])
    if isinstance(found, Static) and found.categories:
        words = {code: word for word, code in found.categories.items()}
        codes = samples[found.name].fill_null(0).cast(pl.Int64)
        return codes.replace_strict(words, return_dtype=pl.Enum(list(found.categories))).alias(name)
    if isinstance(found, Static) and not found.first_of:
        return samples[found.name].alias(name)
    if events is None:
        raise condition.refusal(
            f"reads {name}, which changes over a stay. For an hourly task, use only values that "
            "are known on admission."
        )
    measured = _measured(found, events, schema)
    joined = samples.select("stay_id").join(measured, "stay_id", "left", maintain_order="left")
    return joined["value"].alias(name)


def _measured(wanted: Variable | Static, events: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Return each stay's latest plausible value, or its first for a height or a weight."""
    name = wanted.first_of if isinstance(wanted, Static) else wanted.name
    variable = next(variable for variable in schema.variables if variable.name == name)
    value = pl.col("value")
    if variable.levels:
        value = value.cast(pl.Int64).replace_strict(dict(enumerate(variable.levels.values())))
    rows = events.filter(variable=name).select("stay_id", value=value)
    rows = rows.filter(pl.col("value").is_between(*variable.limits))
    return rows.unique("stay_id", keep="first" if isinstance(wanted, Static) else "last")


def _find(
    name: str, condition: Condition, schema: Schema, facts: Collection[str]
) -> Variable | Static:
    statics = {static.name.lower(): static for static in schema.statics}
    found = statics.get(name) or schema.find(name)
    if found:
        return found
    concept = find_concept(name)
    if concept:
        raise condition.refusal(
            f"reads {name}, which this run does not extract. If the source has it, pass "
            f"add_variables={concept.name}."
        )
    measured = [variable.concept or variable.name for variable in schema.variables]
    hint = nearest(name, [*statics, *CONTEXT, *measured, *facts])
    raise condition.refusal(
        f"reads '{name}', which is unknown. Did you mean '{hint}'? A word goes in single quotes."
    )
