"""Gather a user's events into whole stays in bounded memory, whatever the order of the rows.

Stays are held from their first row to their last, as many as fit. The others wait for another
pass over the file, so a file that is grouped by stay needs one, and nothing is spilled to disk.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.schema import Schema
from protodoctor.prediction.events_file import EVENTS, IDS, EventFile, interpret

HELD_ROWS = 16_000_000
ROWS_PER_STAY = 1_000_000  # at most; a real stay has a few thousand
STAYS_AT_A_TIME = 1024
WAITING, HELD, DEFERRED, DONE = range(4)


def count_rows(file: EventFile) -> pl.DataFrame:
    """Return the sorted ids and each one's number of rows."""
    counts = pl.DataFrame(schema={"stay_id": pl.Int64, "count": pl.Int64})
    for chunk in file.chunks(IDS):
        both = pl.concat([counts, chunk["stay_id"].value_counts().cast(pl.Int64)])
        counts = both.group_by("stay_id").sum()
    counts = counts.drop_nulls().sort("stay_id")
    if counts.is_empty():
        raise InputError(f"{file.name} holds no stay. Add rows of stay_id,hours,variable,value.")
    if (counts["count"] > ROWS_PER_STAY).any():
        raise InputError(
            f"{file.name} has a stay with over {ROWS_PER_STAY:,} rows. Check its stay_id column."
        )
    return counts


def whole_stays(
    file: EventFile, counts: pl.DataFrame, schema: Schema, hours: int, tally: Counter[str]
) -> Iterator[pl.DataFrame]:
    """Yield the events of the stays in `counts`, each stay in one piece."""
    ids, total = (counts[name].to_numpy() for name in counts.columns)
    unread, state, first_pass = total.copy(), np.full(len(ids), WAITING), True
    while (state != DONE).any():
        state[state == DEFERRED] = WAITING
        held: list[pl.DataFrame] = []
        for chunk in file.chunks(EVENTS):
            present = chunk["stay_id"].drop_nulls().value_counts()
            present = present.filter(pl.col("stay_id").is_in(counts["stay_id"].implode())).sort(
                "stay_id"
            )
            stays, rows = np.searchsorted(ids, present["stay_id"]), present["count"].to_numpy()
            new = stays[state[stays] == WAITING]
            fits = np.cumsum(total[new]) <= HELD_ROWS - total[state == HELD].sum()
            state[new] = np.where(fits, HELD, DEFERRED)
            taken = state[stays] == HELD
            unread[stays[taken]] -= rows[taken]
            own = chunk.filter(_among(ids[stays[taken]]).fill_null(first_pass))
            held.append(interpret(own, schema, hours, file.name, tally))
            complete = np.flatnonzero((state == HELD) & (unread == 0))
            if len(complete):
                state[complete] = DONE
                for group in np.array_split(ids[complete], -(-len(complete) // STAYS_AT_A_TIME)):
                    near = pl.col("stay_id").is_between(group[0], group[-1])
                    yield pl.concat(frame.filter(near) for frame in held).filter(_among(group))
                held = [
                    rest for frame in held if (rest := frame.filter(~_among(ids[complete]))).height
                ]
        if (state == WAITING).any() or (state == HELD).any():
            raise InputError(f"{file.name} changed while it was being read. Run the command again.")
        first_pass = False


def _among(ids: np.ndarray) -> pl.Expr:
    return pl.col("stay_id").is_in(pl.Series(ids).implode())
