"""PhysioNet 2012's one file per stay to stays and events."""

from pathlib import Path

import polars as pl

from protodoctor.core.errors import InputError, raise_all
from protodoctor.core.progress import log
from protodoctor.sources.catalog import Table
from protodoctor.sources.cleaning import drop_rows
from protodoctor.sources.contract import Records, Request
from protodoctor.sources.files.archives import members
from protodoctor.sources.files.checks import check_key, collecting, verify_listed
from protodoctor.sources.files.small import read_table
from protodoctor.sources.files.strict import naming_damage

# Length_of_stay and Survival give the outcome away, so they are never read.
OUTCOMES = Table(columns={"recordid": "id", "in-hospital_death": "id"})
DESCRIPTORS = {"Age": "age", "Gender": "sex", "Height": "height", "ICUType": "icu_type"}
SETS = ("a", "b", "c")
TEST_SET = "c"


def read(request: Request) -> Records:
    """Return the stays and events of every set in the folder."""
    outcomes, rows = _read_sets(request)
    schema = request.mapped_schema
    is_descriptor = pl.col("variable").is_in([*DESCRIPTORS, "RecordID"])
    reasons = {
        "admission descriptor": is_descriptor,
        "no parameter name": pl.col("variable").is_null(),
        "item not mapped": ~pl.col("variable").is_in([v.name for v in schema.variables]),
        "empty value": pl.col("value") == -1,
    }
    events, tally = drop_rows(rows, reasons)
    units = {code: name for name, code in schema.static("icu_type").categories.items()}
    stays = outcomes.join(_describe(rows.filter(is_descriptor)), on="stay_id", how="left")
    stays = stays.with_columns(
        subject_id="stay_id",  # the challenge gives no patient id
        last_hour=request.source.longest_window,  # it chose stays that last this long
        care_unit=pl.col("icu_type").replace_strict(units, default="unknown"),
        official=pl.when(pl.col("set") == TEST_SET).then(pl.lit("test")),
    )
    release = f"PhysioNet 2012, sets {', '.join(stays['set'].unique().sort())}"
    return Records(schema, stays.drop("set"), events, {"stay files": tally}, release)


def _read_sets(request: Request) -> tuple[pl.DataFrame, pl.DataFrame]:
    data, found = request.data, {path.name.lower(): path for path in request.files}
    problems: list[str] = []
    sets = {}
    for letter in SETS:
        packings = [f"set-{letter}{ending}" for ending in (".tar.gz", ".zip", ".tar", "")]
        records = next((found[name] for name in packings if name in found), None)
        labels = found.get(f"outcomes-{letter}.txt") or found.get(f"outcomes-{letter}.csv")
        if records and labels:
            sets[letter] = records, labels
        elif records or labels:
            absent = f"Outcomes-{letter}.txt" if records else f"set-{letter}.tar.gz"
            problems.append(f"{data} has {(records or labels)} but no {absent}. Put it there.")
    if not found:
        problems.append(f"{data} has no set-a.tar.gz and Outcomes-a.txt. Check the setting data.")
    elif request.split == "official" and TEST_SET not in sets:
        problems.append(
            f"{data} has no set c, the official test set. Add set-c.tar.gz and Outcomes-c.txt, "
            "or pass split=hash to draw a test set from the other sets."
        )
    raise_all(problems)
    contents = []
    for letter, (records, labels) in sets.items():
        with collecting(problems):
            for path in (labels, records):
                verify_listed(data, path)
            contents.append(_read_set(letter, records, labels))
    raise_all(problems)
    outcomes, rows = (pl.concat(frames) for frames in zip(*contents, strict=True))
    check_key(outcomes["stay_id"], data)
    return outcomes, rows


def _read_set(letter: str, records: Path, labels: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    outcomes = read_table(labels, OUTCOMES)
    check_key(outcomes["recordid"], labels)
    if not outcomes["in-hospital_death"].is_in([0, 1]).fill_null(False).all():
        raise InputError(f"{labels} has an In-hospital_death that is not 0 or 1. Fetch it again.")
    with naming_damage(records):
        files = {name.removesuffix(".txt"): content for name, content in members(records)}
        texts = {
            int(n): content.decode("utf-8-sig") for n, content in files.items() if n.isdecimal()
        }
    if strays := set(texts) ^ set(outcomes["recordid"]):
        raise InputError(
            f"{len(strays):,} stays are in only one of {records} and {labels}. Fetch both again."
        )
    lines = (
        pl.DataFrame({"stay_id": list(texts), "line": list(texts.values())})
        .with_columns(pl.col("line").str.split("\n").list.slice(1))
        .explode("line")
        .with_columns(pl.col("line").str.strip_chars())
        .filter(pl.col("line") != "")
    )
    if (lines["line"].str.count_matches(",", literal=True) != 2).any():
        raise InputError(f"{records} has a line that is not Time,Parameter,Value. Fetch it again.")
    time, name, value = (pl.col("line").str.splitn(",", 3).struct[i] for i in range(3))
    hour, minute = (time.str.splitn(":", 2).struct[i].cast(float, strict=False) for i in range(2))
    rows = lines.lazy().select(
        "stay_id",
        hours=hour + minute / 60,
        variable=name.replace("", None),
        value=value.cast(float, strict=False).fill_nan(None),
    )
    log.info(f"{records.name}: {lines.height:,} rows of {len(texts):,} stays read")
    return outcomes.select(
        stay_id="recordid",
        mortality=pl.col("in-hospital_death").cast(pl.Int8),
        set=pl.lit(letter),
    ), rows.collect()


def _describe(rows: pl.DataFrame) -> pl.DataFrame:
    """Return each stay's descriptors. The challenge writes -1 for unknown, and 0 for female."""
    values = {
        name: pl.col("value").filter(pl.col("variable") == raw).max()
        for raw, name in DESCRIPTORS.items()
    }
    described = rows.group_by("stay_id").agg(**values)
    return described.with_columns(pl.col("sex") + 1, pl.col("icu_type").clip(0).cast(pl.Int64))
