"""Damaged tables stop the run with a message that names the file and holds none of its rows."""

import gzip
import hashlib
import shutil
from types import SimpleNamespace

import pytest
from commands import run
from invented import extract

from protodoctor.core.errors import InputError
from protodoctor.sources.files import strict

SECRET = "Jane-Doe"


@pytest.fixture
def data(hospital):
    hospital.stay(1).stay(2).chart(211, SECRET)
    hospital.rows["CHARTEVENTS"] += hospital.rows["CHARTEVENTS"][-1:] * 30_000
    return hospital.write()


def refusal(data):
    with pytest.raises(InputError) as caught:
        extract(data, data.parent / "out")
    assert SECRET not in str(caught.value)
    return str(caught.value)


def replace_chart(data, ending, change):
    content = (data / "CHARTEVENTS.csv").read_bytes()
    (data / "CHARTEVENTS.csv").unlink()
    (data / f"CHARTEVENTS{ending}").write_bytes(change(content))


def appended(line):
    return lambda content: content + line.encode() + b"\n"


DAMAGE = {
    "cut-off gzip": (".csv.gz", lambda c: gzip.compress(c)[:-40], "cut off"),
    "wrong checksum": (".csv.gz", lambda c: gzip.compress(c)[:-8] + bytes(8), "checksum"),
    "web page": (".csv.gz", lambda c: b"<!DOCTYPE html><title>Log in</title>", "not a gzip"),
    "short row": (".csv", appended(f"101,1,211,2150-06-01 13:00:00,{SECRET}"), "fewer fields"),
    "long row": (".csv", appended(f"101,1,5,2150-06-01 13:00:00,{SECRET},,,,"), "fewer fields"),
    "open quote": (".csv", appended(f'101,1,5,2150-06-01 13:00:00,"{SECRET},,,'), "fewer fields"),
    "endless line": (".csv", appended("x" * 5_000_000), "bytes long"),
    "text for an id": (".csv", appended(f"{SECRET},1,211,2150-06-01 13:00:00,80,,,"), "hadm_id"),
    "text for an item": (
        ".csv",
        appended(f"101,1,{SECRET},2150-06-01 13:00:00,80,,,"),
        "no number",
    ),
    "ambiguous date": (".csv", appended("101,1,211,01/06/2150 13:00,80,,,"), "charttime"),
    "semicolons": (".csv", lambda c: c.replace(b",", b";"), "between commas"),
    "UTF-16": (".csv", lambda c: c.decode().encode("utf-16"), "UTF-8"),
    "empty": (".csv", lambda c: b"", "no column"),
    "not Parquet": (".parquet", lambda c: c, "Parquet"),
}


@pytest.mark.parametrize("sifted", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage(data, damage, sifted, monkeypatch):
    if sifted:
        monkeypatch.setattr(strict, "WORTH_SIFTING", 0)
    ending, change, cause = DAMAGE[damage]
    replace_chart(data, ending, change)
    message = refusal(data)
    assert f"CHARTEVENTS{ending}" in message
    assert cause in message


def test_listed_sums_catch_a_file_cut_at_a_line_end(data):
    sums = [f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.name}\n" for p in data.iterdir()]
    (data / "SHA256SUMS.txt").write_text("".join(sums))
    assert extract(data, data.parent / "out").stays.height == 2
    replace_chart(data, ".csv", lambda content: b"".join(content.splitlines(keepends=True)[:-1]))
    assert "CHARTEVENTS.csv does not have the checksum" in refusal(data)


def test_all_problems_are_listed_at_once(data, monkeypatch):
    (data / "LABEVENTS.csv").unlink()
    replace_chart(data, ".csv", lambda content: content.replace(b"ITEMID", b"ITEM"))
    (data / "ADMISSIONS.csv.gz").write_bytes(gzip.compress(b"other"))
    with (data / "PATIENTS.csv").open("a") as file:
        file.write("1001,F,2100-01-01 00:00:00,\n")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1))
    message = refusal(data)
    causes = ["no table LABEVENTS", "no column itemid", "Keep one", "row 3 below", "Make room"]
    assert message.startswith("5 problems")
    assert [cause for cause in causes if cause not in message] == []


def test_the_terminal_ends_with_the_message_and_nothing_is_half_written(data):
    replace_chart(data, ".csv.gz", DAMAGE["cut-off gzip"][1])
    out = data.parent / "out"
    printed = run("extract", out, data=data, split="hash", fails=True)
    assert "CHARTEVENTS.csv.gz is cut off" in "".join(printed.splitlines()[-6:])
    assert not [
        *out.glob("restricted/**/CHARTEVENTS*"),
        *out.rglob(".partial*"),
        *out.rglob("hourly.npy"),
    ]
