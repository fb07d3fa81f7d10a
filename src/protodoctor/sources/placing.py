"""Match a reader's events to its stays and clean them, some stays at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from protodoctor.sources.catalog import Protocol
from protodoctor.sources.cleaning import clean, drop_rows, inside, move_to_admission
from protodoctor.sources.ids import id_text
from protodoctor.sources.tables.pieces import read_ahead

ROWS_A_BLOCK = 500_000
MOST_BLOCKS = 32  # each block costs a look at all rows


def place_and_clean(
    events: pl.DataFrame, stay_ids: pl.Series, protocol: Protocol, hours: int | None
) -> tuple[pl.DataFrame, dict[str, int], dict[str, dict[str, int]]]:
    """Return the cleaned events of the sorted `stay_ids`, and what became of rows and values."""
    names = pl.Enum(protocol.description.names)
    variable = pl.col("variable")
    events = events.with_columns(
        positions_among(events["stay_id"], stay_ids),  # which are far quicker to sort than texts
        variable if events["variable"].dtype == names else variable.cast(pl.String).cast(names),
    )
    reasons = {
        "stay not listed": pl.col("stay_id").is_null(),
        "no time": pl.col("hours").is_null(),
        "outside the window": ~inside(hours or float("inf")),
    }
    rows: Counter[str] = Counter()

    def place(own: pl.DataFrame) -> pl.DataFrame:
        own = own.with_columns(pl.col("hours", "value").cast(pl.Float64).fill_nan(None))
        placed, tally = drop_rows(move_to_admission(own, protocol), reasons)
        rows.update(tally)
        return placed

    blocks = stay_blocks(events, events["stay_id"].fill_null(0), len(stay_ids))
    cleaned, values = clean_blocks(map(place, blocks), protocol)
    return cleaned.with_columns(stay_id=stay_ids.gather(cleaned["stay_id"])), dict(rows), values


def stay_blocks(events: pl.DataFrame, positions: pl.Series, stays: int) -> Iterator[pl.DataFrame]:
    """Yield the events of a few stays at a time, in the order of the stays' `positions`."""
    blocks = min(events.height // ROWS_A_BLOCK + 1, MOST_BLOCKS)
    block_of = (positions // (stays // blocks + 1)).cast(pl.UInt8)
    return (events.filter(block_of == block).rechunk() for block in range(blocks))


def clean_blocks(
    blocks: Iterator[pl.DataFrame], protocol: Protocol
) -> tuple[pl.DataFrame, dict[str, dict[str, int]]]:
    """Return what `clean` does, for blocks of whole stays. The next is made ready meanwhile."""
    parts = []
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for block in read_ahead(blocks):
        cleaned, tallies = clean(block, protocol.description)
        parts.append(cleaned)
        for name, counts in tallies.items():
            values[name].update(counts)
    return pl.concat(parts), {name: dict(counts) for name, counts in values.items()}


def positions_among(ids: pl.Series, stay_ids: pl.Series) -> pl.Series:
    """Return where each id stands among `stay_ids`, or null."""
    if isinstance(ids.dtype, pl.Enum):
        return (
            positions_among(ids.dtype.categories, stay_ids)
            .gather(ids.to_physical())
            .alias(ids.name)
        )
    spellings = ids.unique()
    places = pl.int_range(len(stay_ids), dtype=pl.UInt32, eager=True)
    found = id_text(spellings).replace_strict(id_text(stay_ids), places, default=None)
    return ids.replace_strict(spellings, found, default=None, return_dtype=pl.UInt32)
