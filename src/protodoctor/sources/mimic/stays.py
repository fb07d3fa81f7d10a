"""Check a MIMIC folder, then list its stays with the filters that each one passes."""

from importlib import import_module
from pathlib import Path

import duckdb
import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.files import write_json
from protodoctor.core.progress import log
from protodoctor.core.schema import Static
from protodoctor.sources.catalog import Source
from protodoctor.sources.contract import checked_stays, eligible_stays
from protodoctor.sources.files.checks import check_tables

LINKED_SQL = Path(__file__).with_name("linked.sql")
PROTOCOL_SQL = {
    "benchmark": Path(__file__).with_name("benchmark.sql"),
    "corrected": Path(__file__).with_name("corrected.sql"),
}
BEYOND_LISTS = (
    "The official lists lack the patients whom the benchmark's filters leave out. Under "
    "corrected, those patients are split by a hash of their id."
)


def read_stays(
    data: Path,
    source: Source,
    statics: list[Static],
    lists: list[Path],
    stays: list[Path],
    facts: Path,
) -> None:
    """Write each protocol's stays, and the facts about the folder that the data report shows."""
    tables = check_tables(data, source, lists, facts.parent)
    with duckdb.connect(config={"threads": 1}) as database:
        for name, table in tables.items():
            database.register(f"raw_{name}", table.to_arrow())
        database.execute(import_module(f"protodoctor.{source.reader}").VIEWS)
        database.execute(LINKED_SQL.read_text(encoding="utf-8"))
        frames = {
            protocol: database.sql(PROTOCOL_SQL[protocol].read_text(encoding="utf-8")).pl()
            for protocol in source.protocols
        }
    if "diagnoses_icd" in tables and "d_icd_diagnoses" in tables:
        coded = tables["diagnoses_icd"].join(tables["d_icd_diagnoses"], on="icd9_code", how="semi")
        frames["benchmark"] = frames["benchmark"].with_columns(
            keep_diagnosed=pl.col("hadm_id").is_in(coded["hadm_id"].implode())
        )
    notes = []
    if lists:
        listed = eligible_stays(frames["benchmark"])["subject_id"].implode()
        beyond = ~pl.col("subject_id").is_in(listed)
        frames["corrected"] = frames["corrected"].with_columns(beyond_lists=beyond)
        notes.append(BEYOND_LISTS)
    every_stay = frames["corrected"]
    if not every_stay["keep_linked"].any():
        raise InputError(
            f"No ICU stay in {data} has a start time, an admission and a patient record. "
            "Check that the tables are whole and from one release."
        )
    for frame, path in zip(frames.values(), stays, strict=True):
        checked_stays(code_statics(frame, statics), source, statics).write_parquet(path)
    eligible, release = eligible_stays(every_stay), source.releases.get(every_stay.height)
    if release is None and source.releases:
        notes.append("The number of ICU stays matches no known release.")
    log.info(f"{release or source.title}: {eligible.height:,} of {every_stay.height:,} eligible")
    write_json(
        facts, {"release": release, "deaths": _compare_death_fields(eligible), "notes": notes}
    )


def code_statics(stays: pl.DataFrame, statics: list[Static]) -> pl.DataFrame:
    """Give MIMIC's words for sex and ethnicity their codes, and cap the age."""
    by_name = {static.name: static for static in statics}
    ethnicity = pl.col("ethnicity").str.to_uppercase().str.replace(r"( - |/| OR ).*", "")
    return stays.with_columns(
        sex=_code(pl.col("sex"), by_name["sex"], other="other"),
        ethnicity=_code(ethnicity, by_name["ethnicity"], other="other or unknown"),
        age=pl.col("age").clip(upper_bound=by_name["age"].cap),
    )


def _code(text: pl.Expr, static: Static, other: str) -> pl.Expr:
    """Return a category's code: 0 for an empty field, and `other` for any unknown text."""
    codes = {word.upper(): code for word, code in (static.categories | static.words).items()}
    word = text.str.strip_chars().str.to_uppercase().fill_null("")
    return word.replace_strict(codes | {"": 0}, default=static.categories[other])


def _compare_death_fields(stays: pl.DataFrame) -> dict[str, int]:
    by_date, by_time = pl.col("death_by_date"), pl.col("death_by_time")
    dated, died = by_date | by_time, pl.col("mortality") == 1
    cases = {
        "Date and time of death both lie in the admission": by_date & by_time,
        "Only the date of death does": by_date & ~by_time,
        "Only the time of death does": ~by_date & by_time,
        "A death by those dates, but a survivor by the hospital's record": dated & ~died,
        "A survivor by those dates, but a death by the hospital's record": ~dated & died,
    }
    return stays.select(case.sum().alias(name) for name, case in cases.items()).row(0, named=True)
