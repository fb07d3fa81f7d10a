"""Guess the concept and the unit behind each of a table's names."""

from difflib import get_close_matches

import polars as pl

from protodoctor.core.concepts import find_concept, load_concepts, plain_name
from protodoctor.core.errors import InputError
from protodoctor.sources.draft.lines import guess, text
from protodoctor.sources.draft.samples import words_of
from protodoctor.sources.tables.description import VariableEntry
from protodoctor.sources.tables.names import Meaning, meanings_of, recognise
from protodoctor.sources.tables.units import find_misfit
from protodoctor.sources.tables.values import Channel, NumberReader

ALIKE = 0.75  # how like a concept's name another must be, to be offered as that concept


def variable_line(name: str, cells: pl.Series, stays: pl.Series, has_unit_column: bool) -> str:
    """Return a name's line under variables. It is a comment unless the name is a concept's."""
    meanings, is_known = recognise(name), True
    if not meanings:
        concept, is_known = _likely_concept(name), False
        if not concept:
            return f"  # {text(name)}:"
        meanings = meanings_of(name, VariableEntry(concept=concept))
    meaning, concept = meanings[0], meanings[0].concept.name
    if meaning.is_half_of_pair:
        concept = concept.replace("systolic", "blood")
    unit, reason = None, "the concept; its unit comes from the table"
    if not has_unit_column:
        unit, reason = likely_unit(meaning, cells, stays)
    entry = f"{{concept: {concept}, unit: {text(unit)}}}" if unit else concept
    if is_known:
        return guess(f"  {text(name)}: {entry}", reason)
    return guess(f"  # {text(name)}: {entry}", f"a like name, and {reason}")


def likely_unit(meaning: Meaning, cells: pl.Series, stays: pl.Series) -> tuple[str | None, str]:
    """Return a unit that must be stated, if any, and a few words on what is taken and why."""
    channel, concept = Channel(meaning.variable.name, meaning), meaning.concept
    try:
        first = pl.zeros(len(cells), pl.UInt32, eager=True)
        values = NumberReader("").read(cells, first, [channel])
    except InputError:
        return meaning.unit, "the concept; its numbers cannot be read"
    rows = pl.DataFrame({"stay": stays, "value": values})
    misfit = find_misfit(channel, rows.with_columns(value=channel.converted(pl.col("value"))))
    if misfit and misfit.keep:
        return meaning.unit, f"some values look like {misfit.other_unit}, and would be left out"
    if misfit and misfit.other_unit:
        return misfit.other_unit, "the unit, from the size of the values"
    if misfit:
        return meaning.unit, "the values fit no known unit, and would be left out"
    if meaning.unit:
        return meaning.unit, "the unit, from the name"
    if concept.percent_over is not None:
        return None, f"a fraction, or a percentage where it is over {concept.percent_over:g}"
    return None, f"in {concept.unit}" if concept.unit else "the concept"


def _likely_concept(name: str) -> str | None:
    """Return the concept that the name's first words spell, or one that is spelled much like it."""
    words = words_of(name).split()
    spellings = {
        plain_name(spelling): concept.name
        for concept in load_concepts().values()
        for spelling in (concept.name, *concept.names)
        if not concept.once and len(spelling) > 3
    }
    for count in range(len(words), 0, -1):
        concept = find_concept("".join(words[:count]))
        if concept and not concept.once:
            return concept.name
    close = get_close_matches(words[0] if words else "", spellings, n=1, cutoff=ALIKE)
    return spellings[close[0]] if close else None
