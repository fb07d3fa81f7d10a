"""What a laboratory result's neighbours tell about it: its specimen, and when it was known."""

import polars as pl

from protodoctor.sources.cleaning import INSTANT

_NOT_ARTERIAL = "(?i)ven|mix"  # VEN., MIX. and CENTRAL VENOUS.


def mark_venous(results: pl.DataFrame, specimens: pl.DataFrame) -> pl.DataFrame:
    """Add `venous`: whether a result that must be arterial is of venous or mixed blood.

    `specimens` are the rows that name a specimen's kind. A result belongs to the one with its
    specimen id, or else to those drawn at its time. Without either, it counts as arterial.
    """
    is_venous = pl.col("text").str.contains(_NOT_ARTERIAL).all()
    by_id, by_time = ["stay_id", "specimen"], ["stay_id", "hours"]
    return (
        results.join(specimens.group_by(by_id).agg(by_id=is_venous), on=by_id, how="left")
        .join(specimens.group_by(by_time).agg(by_time=is_venous), on=by_time, how="left")
        .with_columns(venous=pl.col("must_be_arterial") & pl.coalesce("by_id", "by_time", False))
        .drop("by_id", "by_time")
    )


def share_store_times(results: pl.DataFrame) -> pl.DataFrame:
    """Give a result that has no store time that of its copy.

    The chart repeats the laboratory's results, and often only one of the two tables says when
    they were stored. The other would let the result in early.
    """
    of_copies = pl.col("known").min().over(*INSTANT, "value")
    known = pl.coalesce("known", of_copies)
    return results.with_columns(known=pl.when(known > pl.col("hours")).then(known))
