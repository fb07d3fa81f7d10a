"""Charted text to numbers in the variables' units, as the item map prescribes."""

from collections import Counter
from pathlib import Path

import polars as pl

from protodoctor.core.files import read_json
from protodoctor.core.schema import Variable
from protodoctor.sources.catalog import Conversion, Protocol, Reading
from protodoctor.sources.cleaning import inside, move_to_admission
from protodoctor.sources.contract import eligible_stays, write_events
from protodoctor.sources.mimic.laboratory import mark_venous, share_store_times
from protodoctor.sources.placing import clean_blocks, positions_among, stay_blocks

_PLAIN_DECIMAL = r"^([0-9]+(\.[0-9]*)?|\.[0-9]+)$"
_SLASHED = r"^([0-9]+)/([0-9]+)$"
_BEYOND = r"(?i)^\s*([<>]=?|less than|greater than)"
_SPELLING = ["item", "text", "unit", "error"]


def clean_events(
    rows: list[Path],
    scanned: list[Path],
    stays: Path,
    protocol: Protocol,
    events: Path,
    description: Path,
    counts: Path,
) -> None:
    """Write a protocol's events, and what became of each table's and each variable's rows."""
    eligible = eligible_stays(pl.read_parquet(stays, glob=False))
    every_row = pl.scan_parquet(rows, glob=False)
    own = every_row.filter(pl.col("stay_id").is_in(eligible["stay_id"].implode()))
    found, specimens = _read_rows(own, protocol), _specimens(own, protocol)
    unused = Counter({"not used": every_row.select(pl.len()).collect().item()})

    def settle(block: pl.DataFrame) -> pl.DataFrame:
        settled = _settle(block, specimens, protocol)
        unused["not used"] -= settled.height
        return settled

    positions = positions_among(found["stay_id"], eligible["stay_id"].sort())
    blocks = stay_blocks(found, positions, eligible.height)
    cleaned, tally = clean_blocks(map(settle, blocks), protocol)
    tally["(rows of other items or stays, or from before admission)"] = dict(unused)
    tables = {name: counted for path in scanned for name, counted in read_json(path).items()}
    write_events(cleaned, protocol, tables, tally, events, description, counts)


def read_values(rows: pl.LazyFrame, protocol: Protocol) -> pl.DataFrame:
    """Return events from admission on, not yet cleaned, of rows as `scan_events` writes them."""
    return _settle(_read_rows(rows, protocol), _specimens(rows, protocol), protocol)


def _read_rows(rows: pl.LazyFrame, protocol: Protocol) -> pl.DataFrame:
    """Return the rows of the protocol's items, each with its variable and value."""
    # Millions of rows hold a few thousand spellings, so each spelling is read once.
    spellings = rows.select(_SPELLING).unique().collect()
    schema = protocol.description
    meanings = pl.concat(
        _read(spellings.filter(pl.col("item").is_in(reading.items)), variable, reading)
        for variable, reading in zip(schema.variables, protocol.readings, strict=True)
    ).with_columns(
        pl.col("variable").cast(pl.Enum(schema.names)),
        flagged=pl.col("error") & protocol.drop_flagged_errors,
    )
    return rows.join(meanings.lazy(), on=_SPELLING).drop(_SPELLING).collect()


def _specimens(rows: pl.LazyFrame, protocol: Protocol) -> pl.DataFrame:
    """Return the rows that name a blood specimen's kind."""
    naming = [item for reading in protocol.readings for item in reading.arterial_by]
    return rows.filter(pl.col("item").is_in(naming)).collect()


def _settle(frame: pl.DataFrame, specimens: pl.DataFrame, protocol: Protocol) -> pl.DataFrame:
    """Start at admission, keep `known` for laboratory results alone, and mark the venous ones."""
    frame = move_to_admission(frame, protocol).filter(inside(float("inf")))
    if not any(reading.laboratory for reading in protocol.readings):
        return frame.drop("known")
    results = share_store_times(mark_venous(frame.filter("laboratory"), specimens))
    at_bedside = frame.filter(~pl.col("laboratory")).drop("known").with_columns(venous=False)
    return pl.concat([results, at_bedside], how="diagonal")


def _read(spellings: pl.DataFrame, variable: Variable, reading: Reading) -> pl.DataFrame:
    """Add each spelling's value, null if it has none, and the rank that settles ties."""
    text = pl.col("text")
    number = text.str.strip_chars().cast(pl.Float64, strict=False)
    if reading.read == "plain_decimal":
        number = pl.when(text.str.contains(_PLAIN_DECIMAL)).then(number)
    elif reading.read in ("before_slash", "after_slash"):
        side = 1 if reading.read == "before_slash" else 2
        number = pl.coalesce(text.str.extract(_SLASHED, side).cast(pl.Float64), number)
    elif reading.read == "bounded":  # a result beyond the assay's range counts as that bound
        number = text.str.replace(_BEYOND, "").str.strip_chars().cast(pl.Float64, strict=False)
    elif reading.read == "words":
        number = pl.lit(None, pl.Float64)
    number = pl.coalesce(look_up(text, variable.words), number)
    number = pl.when(number.is_finite()).then(number)
    value = pl.coalesce(*(_convert(number, rule) for rule in reading.convert), number)
    if variable.levels:
        value = level_of(text, value, variable)
    is_result = pl.lit(reading.laboratory) & ~pl.col("item").is_in(reading.bedside)
    return spellings.with_columns(
        variable=pl.lit(variable.name),
        value=value,
        rank=text.rank("dense").cast(pl.Float64) if reading.ties_as_text else 0.0,
        laboratory=is_result,
        must_be_arterial=is_result & bool(reading.arterial_by),
    )


def look_up(text: pl.Expr, words: dict[str, float]) -> pl.Expr:
    return text.replace_strict(words, default=None, return_dtype=pl.Float64)


def level_of(text: pl.Expr, number: pl.Expr, variable: Variable) -> pl.Expr:
    """Return the position of a variable's level, by its spelling or, for a numeral, its value."""
    positions = {level: float(position) for position, level in enumerate(variable.levels)}
    if not all(level.replace(".", "").isdigit() for level in positions):
        return look_up(text, positions)
    numerals = {float(level): position for level, position in positions.items()}
    return number.replace_strict(numerals, default=None, return_dtype=pl.Float64)


def _convert(number: pl.Expr, rule: Conversion) -> pl.Expr:
    """Return the converted number where the rule applies, and null elsewhere."""
    unit = pl.col("unit").str.to_lowercase()
    applies = pl.lit(not rule.items and not rule.unit) | pl.col("item").is_in(rule.items)
    if rule.unit:
        applies |= unit.str.contains(rule.unit, literal=True)
    if rule.unless_unit:
        applies &= ~unit.str.contains(rule.unless_unit, literal=True)
    if rule.over is not None:
        applies &= number > rule.over
    if rule.at_least is not None:
        applies &= number >= rule.at_least
    if rule.at_most is not None:
        applies &= number <= rule.at_most
    # Polars would turn a division by a constant into a product, which is off by a bit.
    divisor = number * 0 + rule.divide
    converted = (number - rule.subtract) * rule.multiply / divisor
    return pl.when(applies).then(converted.round(mode="half_to_even") if rule.round else converted)
