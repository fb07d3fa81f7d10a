"""Values that a user writes as words, such as `female` or `Obeys Commands`."""

import polars as pl

from protodoctor.core.concepts import find_concept
from protodoctor.core.schema import Schema, Static, Variable
from protodoctor.sources.mimic.values import level_of, look_up


def values_in_memory(rows: pl.DataFrame, schema: Schema) -> pl.Series:
    """Return each row's number as a model holds it, which is null where it cannot be read.

    `rows` have the `value` as written, and its `number` if it is one.
    """
    readers = {v.name: _variable_reader(v) for v in schema.variables if v.levels or _words(v)}
    readers |= {s.name: _category_reader(s) for s in schema.charted_statics if s.categories}
    values = rows["number"].clone()
    worded = rows.with_row_index().filter(pl.col("variable").is_in(list(readers)))
    for (name,), own in worded.group_by("variable"):
        values.scatter(own["index"], own.select(readers[name]).to_series())
    return values


def accepted_words(name: str, schema: Schema) -> str:
    """Return a sentence that says how a variable's values are written."""
    entry = schema.find(name)
    if isinstance(entry, Variable) and entry.levels:
        return f"Write one of: {', '.join(entry.levels)}."
    if isinstance(entry, Static) and entry.categories:
        codes = ", ".join(f"{word} ({code})" for word, code in entry.categories.items())
        return f"Write a word or its code: {codes}."
    return "Write a plain number, without a unit or a sign such as <."


def _words(entry: Variable | Static) -> dict[str, float]:
    concept = find_concept(entry.concept) if entry.concept else None
    return {**(concept.words if concept else {}), **entry.words}


def _variable_reader(variable: Variable) -> pl.Expr:
    number = _word_or_number(_words(variable))
    if not variable.levels:
        return number
    # Two levels can differ in letter case alone, so the exact spelling comes first.
    text = pl.col("value").cast(pl.String).str.strip_chars()
    loose = {level.lower(): level for level in variable.levels}
    exact = pl.when(text.is_in(list(variable.levels))).then(text)
    return level_of(exact.otherwise(text.str.to_lowercase().replace(loose)), number, variable)


def _category_reader(static: Static) -> pl.Expr:
    code = _word_or_number({**_words(static), **static.categories})
    return pl.when(code.is_in([*map(float, static.categories.values())])).then(code)


def _word_or_number(words: dict[str, float]) -> pl.Expr:
    number = pl.col("number")
    text = pl.when(number.is_null()).then("value").cast(pl.String)
    meanings = {word.lower(): float(value) for word, value in words.items()}
    return pl.coalesce(number, look_up(text.str.strip_chars().str.to_lowercase(), meanings))
