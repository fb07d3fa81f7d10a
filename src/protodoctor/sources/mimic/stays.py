"""Check a MIMIC folder, then list its stays with the filters that each one passes."""

from importlib import import_module
from pathlib import Path

import duckdb
import polars as pl

from protodoctor.cohorts.filters import apply_filters
from protodoctor.core.files import write_json
from protodoctor.core.progress import log
from protodoctor.core.schema import Static
from protodoctor.sources.catalog import Source
from protodoctor.sources.files.checks import check_tables

COHORT_SQL = Path(__file__).with_name("cohort.sql")


def read_stays(
    data: Path, source: Source, statics: list[Static], lists: list[Path], stays: Path, facts: Path
) -> None:
    """Write one row per ICU stay, and the facts about the folder that the data report shows."""
    tables = check_tables(data, source, lists, stays.parent)
    with duckdb.connect(config={"threads": 1}) as database:
        for name, table in tables.items():
            database.register(f"raw_{name}", table.to_arrow())
        database.execute(import_module(f"protodoctor.sources.mimic.{source.reader}").VIEWS)
        frame = database.sql(COHORT_SQL.read_text(encoding="utf-8")).pl()
    by_name = {static.name: static for static in statics}
    ethnicity = pl.col("ethnicity").str.to_uppercase().str.replace(r"( - |/| OR ).*", "")
    frame = frame.with_columns(
        sex=_code(pl.col("sex"), by_name["sex"], other="other"),
        ethnicity=_code(ethnicity, by_name["ethnicity"], other="other or unknown"),
        age=pl.col("age").clip(upper_bound=by_name["age"].cap),
    )
    if "diagnoses_icd" in tables and "d_icd_diagnoses" in tables:
        coded = tables["diagnoses_icd"].join(tables["d_icd_diagnoses"], on="icd9_code", how="semi")
        frame = frame.with_columns(diagnosed=pl.col("hadm_id").is_in(coded["hadm_id"].implode()))
    eligible, _ = apply_filters(frame, {})
    release = source.releases.get(frame.height)
    log.info(f"{release or source.title}: {eligible.height:,} of {frame.height:,} stays eligible")
    frame.write_parquet(stays)
    write_json(facts, {"release": release, "deaths": _compare_death_fields(eligible)})


def _code(text: pl.Expr, static: Static, other: str) -> pl.Expr:
    """Return a category's code: 0 for an empty field, and `other` for any unknown text."""
    codes = {word.upper(): code for word, code in (static.categories | static.words).items()}
    word = text.str.strip_chars().str.to_uppercase().fill_null("")
    return word.replace_strict(codes | {"": 0}, default=static.categories[other])


def _compare_death_fields(stays: pl.DataFrame) -> dict[str, int]:
    by_date, by_time = pl.col("death_by_date"), pl.col("death_by_time")
    flagged, label = pl.col("flagged_death"), pl.col("mortality") == 1
    cases = {
        "Date and time of death both lie in the admission": by_date & by_time,
        "Only the date of death does": by_date & ~by_time,
        "Only the time of death does": ~by_date & by_time,
        "Labelled a death, but the hospital's flag says alive": label & ~flagged,
        "Labelled a survivor, but the hospital's flag says dead": ~label & flagged,
    }
    return stays.select(case.sum().alias(name) for name, case in cases.items()).row(0, named=True)
