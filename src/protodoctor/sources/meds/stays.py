"""MEDS has no stays, so they are made from the events that begin and end them."""

from pathlib import Path

import duckdb
import meds
import polars as pl

from protodoctor.sources.ids import opaque_ids
from protodoctor.sources.meds.folder import MedsFolder

STAYS_SQL = Path(__file__).with_name("stays.sql")


def marking_codes(folder: MedsFolder) -> dict[str, list[str]]:
    """Return the codes that describe stays, by what they mark."""
    return folder.dataset.stays.model_dump() | {
        "born": [meds.birth_code],
        "died": [meds.death_code],
    }


def covers(listed: str, code: str) -> bool:
    """Whether `code` is the listed one, or one that goes on from it.

    >>> covers("LAB//2200", "LAB//2200//bpm"), covers("LAB//2200", "LAB//220045//bpm")
    (True, False)
    """
    return code == listed or code.startswith(listed.removesuffix("//") + "//")


def find_stays(folder: MedsFolder, shards: list[Path]) -> pl.DataFrame:
    """Return the stays of some shards with their facts, sorted by id. Sex is still a word."""
    kinds = marking_codes(folder)
    marks = pl.concat(_marks(rows, kinds) for shard in shards for rows in folder.rows(shard, False))
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("marks", marks.to_arrow())
        stays = database.sql(STAYS_SQL.read_text(encoding="utf-8")).pl()
    return stays.with_columns(opaque_ids(stays["stay_id"])).sort("stay_id")


def _marks(rows: pl.DataFrame, kinds: dict[str, list[str]]) -> pl.DataFrame:
    stems = [listed.removesuffix("//") for codes in kinds.values() for listed in codes]
    present = rows["code"].drop_nulls().unique()
    meanings = [
        (code, kind)
        for code in present.filter(present.str.contains_any(stems))
        for kind, codes in kinds.items()
        if any(covers(listed, code) for listed in codes)
    ]
    known = pl.DataFrame(meanings, {"code": pl.String, "kind": pl.String}, orient="row")
    return rows.join(known, on="code")
