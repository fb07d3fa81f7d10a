"""The last cohort filters, which depend on the length of the window."""

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.schema import TOLERANCE
from protodoctor.sources.catalog import Protocol
from protodoctor.sources.cleaning import inside, is_measurement, known_by  # noqa: F401

FILTERS = {
    "all": "All ICU stays",
    "no_transfer": "No transfer between wards or care units",
    "linked": "Has a start time, an admission and a patient record",
    "single_stay": "The only stay left of its admission",
    "adult": "Aged 18 or over",
    "diagnosed": "Has a diagnosis that the dictionary lists",
    "long_enough": "Known to last the whole window",
    "measured": "Has a measurement inside the window",
    "alive": "Alive at the end of the window",
}
Flow = dict[str, dict[str, int]]


def apply_filters(stays: pl.DataFrame, more: dict[str, pl.Expr]) -> tuple[pl.DataFrame, Flow]:
    """Apply the source's `keep_` columns, then `more`, counting what each filter leaves."""
    own = {c.removeprefix("keep_"): pl.col(c) for c in stays.columns if c.startswith("keep_")}
    flow = {}
    for name, keep in ({"all": pl.lit(True)} | own | more).items():
        before, stays = stays.height, stays.filter(keep)
        if stays.is_empty():
            raise InputError(
                f"The cohort is empty: none of {before:,} stays passes the filter "
                f'"{FILTERS[name]}". Check that the tables are whole and from one release, and '
                "that the setting hours is not longer than the stays."
            )
        flow[name] = count(stays)
    return stays, flow


def count(stays: pl.DataFrame) -> dict[str, int]:
    return {
        "stays": stays.height,
        "patients": stays["subject_id"].n_unique(),
        "deaths": int(stays["mortality"].sum()),
    }


def select_cohort(
    stays: pl.DataFrame, events: pl.DataFrame, protocol: Protocol, hours: int
) -> tuple[pl.DataFrame, Flow]:
    """Keep the stays that last `hours` and have a measurement in that time."""
    filters = {}
    # A source that has no ICU lengths of stay has chosen its stays by length already.
    if "los_hours" in stays:
        filters["long_enough"] = pl.col("los_hours") >= hours - TOLERANCE
    counted = known_by(events, hours).filter(is_measurement(protocol))
    measured = counted.select("stay_id").unique()
    filters["measured"] = pl.col("stay_id").is_in(measured["stay_id"].implode())
    if protocol.exclude_early_deaths and "death_hours" in stays:
        filters["alive"] = (pl.col("death_hours") > hours).fill_null(True)
    return apply_filters(stays, filters)
