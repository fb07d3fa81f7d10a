"""Read the EVENTS that a user gives to `predict`, as people really save them."""

from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import polars as pl

from protodoctor.core.concepts import find_concept, plain_name
from protodoctor.core.errors import InputError
from protodoctor.core.schema import TOLERANCE, Schema, Variable
from protodoctor.prediction.words import accepted_words, values_in_memory
from protodoctor.sources.cleaning import EVENT_COLUMNS
from protodoctor.sources.files.cells import as_numbers, is_blank
from protodoctor.sources.files.frames import as_polars, named_columns
from protodoctor.sources.files.loose import stream_untidy
from protodoctor.sources.tables.pieces import encoded, joined, read_ahead

CELLS = 2_000_000  # of a chunk
Events = Any  # the path of a table, or a Polars or pandas frame


class EventFile:
    """A file or a frame, which can be read in chunks more than once."""

    def __init__(self, events: Events) -> None:
        self.content: Path | pl.DataFrame
        if isinstance(events, Path | str):
            self.name, self.content = str(events), Path(events)
        else:
            self.name = "The events frame"
            self.content = named_columns(as_polars(events, "events"), EVENT_COLUMNS, self.name)

    def chunks(self) -> Iterator[pl.DataFrame]:
        """Return the rows as they were written: the event columns and, if there is one, unit."""
        if isinstance(self.content, pl.DataFrame):
            pieces = self.content.iter_slices(CELLS // len(EVENT_COLUMNS))
        else:
            pieces = stream_untidy(self.content, EVENT_COLUMNS, only=False)
        return read_ahead(map(_event_columns, joined(pieces, CELLS)))


def _event_columns(piece: pl.DataFrame) -> pl.DataFrame:
    units = [name for name in piece.columns if plain_name(name) in ("unit", "units")]
    return piece.select(*EVENT_COLUMNS, *(pl.col(name).alias("unit") for name in units[:1]))


def interpret(
    rows: pl.DataFrame, schema: Schema, window: int | None, file: str, left_out: Counter[str]
) -> pl.DataFrame:
    """Return the rows as events, and count in `left_out` those that give none.

    A row after the window keeps its time, which can show that the times are not in hours. Its
    variable and value are never read, and are null.
    """
    rows = rows.rechunk()
    rows = rows.with_columns(
        _hours(rows["hours"], file),
        rows["variable"].cast(pl.String),
        rows["value"] if rows["value"].dtype.is_numeric() else rows["value"].cast(pl.String),
    )
    is_late = (rows["hours"] >= (window or float("inf")) + TOLERANCE).fill_null(False)
    is_late &= rows["variable"].is_not_null()  # a row of totals is no measurement at any time
    late = rows.filter(is_late).select("stay_id", "hours").drop_nulls()
    left_out["outside the window"] += int(is_late.sum())
    rows = rows.filter(~is_late)
    rows = rows.with_columns(number=as_numbers(rows["value"], file))
    rows = _without_blanks(rows, left_out)
    rows = _with_variables(rows, schema, file, left_out)
    for column in ("stay_id", "variable", "hours"):
        if empty := rows[column].null_count():
            raise InputError(f"{file} has {empty:,} rows with a value but no {column}. Mend them.")
    if "unit" in rows:
        rows = _in_own_units(rows, schema)
    rows = rows.with_columns(value=values_in_memory(rows, schema))
    if rows["value"].has_nulls():
        name = rows.filter(pl.col("value").is_null())["variable"][0]
        raise InputError(
            f"{file} has values of {name} that cannot be read. {accepted_words(name, schema)}"
        )
    return pl.concat([rows.select(EVENT_COLUMNS), late], how="diagonal")


def _hours(written: pl.Series, file: str) -> pl.Series:
    if written.dtype == pl.Duration:
        return written.dt.total_microseconds() / 3.6e9
    hours = as_numbers(written, file)
    if not is_blank(written.filter(hours.is_null())).all():
        raise InputError(
            f"{file} has values in column hours that are no numbers. Give the hours since ICU "
            "admission, such as 6.5, and no date or time of day."
        )
    return hours


def _without_blanks(rows: pl.DataFrame, left_out: Counter[str]) -> pl.DataFrame:
    wordy = rows["number"].is_null().arg_true()
    blank = wordy.filter(is_blank(rows["value"].gather(wordy)))
    left_out["with an empty value"] += len(blank)
    if blank.is_empty():
        return rows
    return rows.filter(pl.repeat(True, rows.height, eager=True).scatter(blank, False))


def _with_variables(
    rows: pl.DataFrame, schema: Schema, file: str, left_out: Counter[str]
) -> pl.DataFrame:
    """Give each row the schema's name. A static value belongs to hour 0, even if given earlier."""
    texts, places = encoded(rows["variable"])
    spellings = [text for text in texts.sort() if text.strip()]
    found = {text: entry.name for text in spellings if (entry := schema.find(text))}
    names = texts.replace_strict(found, default=None, return_dtype=pl.Enum(schema.names))
    names = names.gather(places)
    is_static = (names.to_physical() >= len(schema.variables)).fill_null(False)
    is_early = (rows["hours"] <= -TOLERANCE).fill_null(False) & ~is_static
    left_out["outside the window"] += int(is_early.sum())
    is_other = pl.repeat(False, rows.height, eager=True)
    if others := [text for text in spellings if text not in found]:
        is_other = rows["variable"].is_in(others).fill_null(False) & ~is_early
        _count_other_variables(rows["variable"].filter(is_other), schema, file, left_out)
    hours = pl.when(is_static).then(0.0).otherwise("hours")
    return rows.with_columns(names, hours=hours).filter(~is_early & ~is_other)


def _count_other_variables(
    written: pl.Series, schema: Schema, file: str, left_out: Counter[str]
) -> None:
    """A concept that the model does not read is left out. Any other name may be a misspelling."""
    unknown = []
    for text, count in written.value_counts().sort("variable").rows():
        if concept := find_concept(text):
            left_out[f"of {concept.name}, which this model does not read"] += count
        else:
            unknown.append(f"{text.strip()[:60]!r}{_hint(text, schema)}")
    if unknown:
        raise InputError(
            f"{file} has variables that this model does not know: {', '.join(unknown[:10])}. "
            "Rename them or remove their rows; model.json lists the known ones."
        )


def _hint(text: str, schema: Schema) -> str:
    """Name the variable of which `text` is nearly a spelling, if there is one."""
    meanings: dict[str, str] = {}
    for name in schema.names:
        concept = find_concept(getattr(schema.find(name), "concept", None) or name)
        others = [concept.name, concept.label, *concept.names] if concept else []
        meanings |= {plain_name(spelling): name for spelling in [*others, name]}
    close = get_close_matches(plain_name(text[:60]), meanings, n=1, cutoff=0.85)
    return f" (nearest: '{meanings[close[0]]}')" if close else ""


def _in_own_units(rows: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Convert the values beside which stands another unit of their concept."""
    rows = rows.with_columns(pl.col("unit").cast(pl.String))
    numbers = rows["number"].clone()
    for name, unit in rows.select("variable", "unit").drop_nulls().unique().rows():
        entry = schema.find(name)
        concept = find_concept(entry.concept) if entry and entry.concept else None
        if concept is None or (isinstance(entry, Variable) and entry.levels):
            continue
        try:
            converted = concept.convert(pl.col("number"), unit)
        except InputError:  # the column may name the ward, so the values speak for themselves
            continue
        own = ((rows["variable"] == name) & (rows["unit"] == unit)).arg_true()
        numbers.scatter(own, rows[own].select(converted).to_series())
    return rows.with_columns(numbers)
