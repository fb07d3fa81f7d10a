"""metrics.csv: every score under restricted/, and under shareable/ those that may be shared."""

from pathlib import Path

import polars as pl

from protodoctor.evaluation.scores import COUNTS, ORIGIN, RUN
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import Disclosure
from protodoctor.report.table_files import inert


def write_metrics(
    context: ReportContext,
    every_part: list[Path],
    run_key: str,
    metrics: Path,
    exact: Path,
) -> None:
    """Join the studies' rows. A study that was not asked for stays in unless it is outdated.

    `run_key` makes this job run again whenever outdated parts may have been moved aside.
    """
    frames = [pl.read_parquet(path, glob=False) for path in every_part if path.exists()]
    no_counts = pl.DataFrame(schema=dict.fromkeys(COUNTS, pl.Int64))
    filled = [frame for frame in frames if frame.height] or frames
    rows = pl.concat([*filled, no_counts], how="diagonal_relaxed").with_columns(
        pl.col(pl.String).map_elements(inert, pl.String),
        outcome=pl.lit(inert(context.question)),
    )
    rows = rows.select(pl.exclude(*ORIGIN, *COUNTS, "outcome"), *ORIGIN, "outcome", *COUNTS)
    rows.write_csv(exact)
    _shareable(rows, context.disclosure).write_csv(metrics)


def _shareable(rows: pl.DataFrame, disclosure: Disclosure) -> pl.DataFrame:
    """Leave out the counts, and empty the scores that rest on too few stays."""

    def allowed(positive: str, stays: str) -> pl.Series:
        counts = rows.select(positive, stays).fill_null(0).iter_rows()
        return pl.Series([disclosure.allows_scores(*pair) for pair in counts], dtype=pl.Boolean)

    scores = pl.exclude(*RUN, *ORIGIN, *COUNTS, "outcome")
    validated = allowed("validation_positive", "validation_stays")
    rows = rows.with_columns(pl.when(allowed("positive", "stays")).then(scores).name.keep())
    rows = rows.with_columns(pl.when(validated).then(pl.col("^validation_auroc$")).name.keep())
    return rows.drop(COUNTS)
