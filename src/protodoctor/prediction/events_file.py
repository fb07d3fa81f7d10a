"""Read the EVENTS that a user gives to `predict`, as people really save them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from protodoctor.core.errors import InputError, nearest
from protodoctor.core.schema import Schema
from protodoctor.sources.catalog import Table
from protodoctor.sources.cleaning import inside
from protodoctor.sources.files.strict import stream, to_frame, with_types
from protodoctor.sources.mimic.values import level_of, look_up

EVENTS = Table(columns={"stay_id": "id", "hours": "number", "variable": "text", "value": "any"})
IDS = Table(columns={"stay_id": "id"})
CHUNK = 500_000  # rows
_BLANKS = ["", "na", "n/a", "#n/a", "nan", "null"]

Events = Path | str | pl.DataFrame


class EventFile:
    """A CSV or Parquet file, or a frame, that can be read in chunks more than once."""

    def __init__(self, events: Events) -> None:
        self.content = events if isinstance(events, pl.DataFrame) else Path(events)
        self.name = "The events frame" if isinstance(events, pl.DataFrame) else str(events)

    def chunks(self, table: Table) -> Iterator[pl.DataFrame]:
        if isinstance(self.content, pl.DataFrame):
            frame = self.content.rename(lambda name: name.strip().lower())
            if missing := [name for name in EVENTS.columns if name not in frame]:
                raise InputError(f"{self.name} has no column {', '.join(missing)}. Add it.")
            yield from (with_types(rows, self.name, table) for rows in frame.iter_slices(CHUNK))
            return
        held = []
        for batch in stream(self.content, EVENTS):
            held.append(batch.select(list(table.columns)))
            if sum(map(len, held)) >= CHUNK:
                yield to_frame(held, self.content, table)
                held = []
        yield to_frame(held, self.content, table)


def interpret(
    rows: pl.DataFrame, schema: Schema, hours: int, name: str, tally: Counter[str]
) -> pl.DataFrame:
    """Return the rows inside the window as events, counting the others in `tally`."""
    value = pl.col("value")
    is_text = not rows["value"].dtype.is_numeric()
    if is_text:
        rows = rows.with_columns(value.cast(pl.String).str.strip_chars())
    number = value.cast(pl.Float64, strict=False)
    rows = rows.with_columns(number=pl.when(number.is_finite()).then(number))
    blank = value.is_null()
    if is_text:
        spellings = rows.filter(pl.col("number").is_null())["value"].drop_nulls().unique()
        blank |= value.is_in(
            spellings.filter(spellings.str.to_lowercase().is_in(_BLANKS)).implode()
        )
    drops = {"with an empty value": blank, "outside the window": ~inside(hours).fill_null(True)}
    for reason, dropped in drops.items():
        tally[reason] += rows.height - (rows := rows.filter(~dropped)).height
    rows = rows.with_columns(_variables(rows["variable"], schema, name))
    is_static = pl.col("variable").to_physical() >= len(schema.variables)
    rows = rows.with_columns(hours=pl.when(is_static).then(0.0).otherwise("hours"))
    for column in ("stay_id", "variable", "hours"):
        if empty := rows[column].null_count():
            raise InputError(f"{name} has {empty:,} rows with a value but no {column}. Fill it in.")
    events = rows.with_columns(_values(rows, schema))
    if (unread := events.filter(pl.col("number").is_null())["variable"]).len():
        raise InputError(
            f"{name} has values of {unread[0]} that cannot be read. {_accepted(unread[0], schema)}"
        )
    return events.select("stay_id", "hours", "variable", value="number")


def _variables(written: pl.Series, schema: Schema, name: str) -> pl.Series:
    def plain(text: str) -> str:
        return " ".join(text.lower().split())

    known = {plain(variable.label): variable.name for variable in schema.variables}
    known |= {plain(own): own for own in schema.names}
    spellings = [text for text in written.drop_nulls().unique().sort() if text.strip()]
    if unknown := [text for text in spellings if plain(text) not in known]:
        guesses = [
            f"{text.strip()[:60]!r} (nearest: '{nearest(text[:60], schema.names)}')"
            for text in unknown[:10]
        ]
        raise InputError(
            f"{name} has variables that this model does not know: {', '.join(guesses)}. "
            "Rename them or remove their rows; model.json lists the known ones."
        )
    meanings = {text: known[plain(text)] for text in spellings}
    return written.replace_strict(meanings, default=None, return_dtype=pl.String).cast(
        pl.Enum(schema.names)
    )


def _values(rows: pl.DataFrame, schema: Schema) -> pl.Series:
    """Return each row's number in memory, looking words up only where a variable has them."""
    text, number = pl.col("value").cast(pl.String), pl.col("number")
    readers = {}
    for variable in schema.variables:
        if variable.levels:
            # Two levels can differ in letter case alone, so the exact spelling comes first.
            loose = {level.lower(): level for level in variable.levels}
            exact = pl.when(text.is_in(list(variable.levels))).then(text)
            spelled = exact.otherwise(text.str.to_lowercase().replace(loose))
            readers[variable.name] = level_of(spelled, _word_or(number, variable.words), variable)
        elif variable.words:
            readers[variable.name] = _word_or(number, variable.words)
    for static in schema.charted_statics:
        if static.categories:
            code = _word_or(number, {**static.categories, **static.words})
            readers[static.name] = pl.when(
                code.is_in([*map(float, static.categories.values())])
            ).then(code)
    values = rows["number"].clone()
    for name, reader in readers.items():
        own = (rows["variable"] == name).arg_true()
        values.scatter(own, rows[own].select(reader).to_series())
    return values


def _word_or(number: pl.Expr, words: dict[str, float]) -> pl.Expr:
    text = pl.when(number.is_null()).then("value").cast(pl.String).str.to_lowercase()
    return pl.coalesce(number, look_up(text, {word.lower(): float(v) for word, v in words.items()}))


def _accepted(name: str, schema: Schema) -> str:
    for variable in schema.variables:
        if variable.name == name and variable.levels:
            return f"Write one of: {', '.join(variable.levels)}."
    for static in schema.statics:
        if static.name == name and static.categories:
            codes = ", ".join(f"{word} ({code})" for word, code in static.categories.items())
            return f"Write a word or its code: {codes}."
    return "Write a plain number with a decimal point, and no unit or thousands separator."
