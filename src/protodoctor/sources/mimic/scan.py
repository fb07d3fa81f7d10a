"""One pass over an event table, keeping what any protocol or window can use."""

from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import polars as pl
import pyarrow.parquet

from protodoctor.core.files import write_json
from protodoctor.core.progress import Ticker, log
from protodoctor.core.schema import TOLERANCE
from protodoctor.sources.catalog import Source, Table
from protodoctor.sources.cleaning import HOURS_BEFORE_ADMISSION
from protodoctor.sources.contract import eligible_stays
from protodoctor.sources.files.checks import choose_table, verify
from protodoctor.sources.files.strict import stream, to_frame
from protodoctor.sources.tables.pieces import read_ahead

CHUNK = 200_000  # mapped rows that are held at a time


def scan_events(
    data: Path,
    source: Source,
    name: str,
    items: list[int],
    hours: int | None,
    stays: Path,
    rows: Path,
    counts: Path,
) -> None:
    """Write the mapped rows of eligible stays, and how many rows each reason removed.

    It keeps the first `hours` of each stay, or all of it if `hours` is None, and the day before.
    """
    path, table = choose_table(data, name), source.tables[name]
    verify(data, name)
    reader = import_module(f"protodoctor.{source.reader}")
    owners = eligible_stays(pl.read_parquet(stays, glob=False)).select(
        "hadm_id", "intime", owner="stay_id", until=hours or pl.col("los_hours").fill_null(0)
    )
    columns = table.columns | table.extras
    named_stay = pl.col(reader.STAY_COLUMN) if reader.STAY_COLUMN in columns else pl.col("owner")
    start, end = -HOURS_BEFORE_ADMISSION, pl.col("until") + TOLERANCE
    reasons = {
        "no admission id": pl.col("hadm_id").is_null(),
        "admission not eligible": pl.col("owner").is_null(),
        "another stay's id": named_stay != pl.col("owner"),
        "empty value": reader.VALUE.is_null(),
        "no time": pl.col("charttime").is_null(),
        "outside the window": ~pl.col("hours").is_between(start, end, closed="left"),
    }
    tally = Counter(dict.fromkeys(["read", "item not mapped", *reasons, "kept"], 0))
    writer = None
    for batches in read_ahead(_mapped_rows(path, table, items, tally)):
        chunk = to_frame(batches, path, table)
        kept = give_to_stays(chunk, owners, reasons, tally, on="hadm_id").select(
            stay_id="owner",
            hours="hours",
            item="itemid",
            text=reader.VALUE,
            unit=pl.col("valueuom").fill_null(""),
            error=pl.col("error").eq_missing(1) if "error" in columns else False,
            known=_hours_to("storetime") if "storetime" in columns else pl.lit(None, pl.Float64),
            specimen="specimen_id" if "specimen_id" in columns else pl.lit(None, pl.Int64),
        )
        piece = kept.to_arrow()
        writer = writer or pyarrow.parquet.ParquetWriter(rows, piece.schema)
        writer.write_table(piece)
    assert writer is not None
    writer.close()
    log.info(f"{path.name}: {tally['read']:,} rows read, {tally['kept']:,} kept")
    write_json(counts, {name: tally})


def give_to_stays(
    chunk: pl.DataFrame,
    owners: pl.DataFrame,
    reasons: dict[str, pl.Expr],
    tally: Counter[str],
    on: str,
) -> pl.DataFrame:
    """Pair each row with each stay that has its `on`, and return the pairs that no reason drops.

    A row is counted once, by the pair that came furthest.
    """
    fates = [*reasons, "kept"]
    steps = (pl.when(applies).then(step) for step, applies in enumerate(reasons.values()))
    pairs = (
        chunk.lazy()
        .with_row_index()
        .join(owners.lazy(), on=on, how="left", maintain_order="left")
        .with_columns(hours=_hours_to("charttime"))
        .with_columns(step=pl.coalesce(*steps, len(reasons)))
        .collect(engine="in-memory")
    )
    furthest = pairs.group_by(pl.col("index").set_sorted()).agg(pl.col("step").max())["step"]
    tally.update({fates[step]: count for step, count in furthest.value_counts().iter_rows()})
    return pairs.filter(step=len(reasons))


def _hours_to(time: str) -> pl.Expr:
    # Divided as the benchmark does, so that hours agree to the last bit.
    return (pl.col(time) - pl.col("intime")).dt.total_seconds() / 60 / 60


def _mapped_rows(
    path: Path, table: Table, items: list[int], tally: Counter[str]
) -> Iterator[list[pyarrow.RecordBatch]]:
    """Yield the rows of the mapped items in chunks: at least one, which may be empty."""
    tick, held, count = Ticker(), [], 0
    for mapped in stream(path, table, items, tally):
        tick(f"{path.name}: {tally['read']:,} rows read")
        held.append(mapped)
        count += len(mapped)
        if count >= CHUNK:
            yield held
            held, count = [], 0
    yield held
