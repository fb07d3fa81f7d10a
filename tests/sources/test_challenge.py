"""The PhysioNet 2012 reader, on invented sets."""

import io
import tarfile
import zipfile

import polars as pl
import pytest

from protodoctor.cohorts.splits import Split, assign
from protodoctor.core.errors import InputError
from protodoctor.core.files import read_json
from protodoctor.features.cohort import Cohort
from protodoctor.sources.catalog import load_protocol, load_source
from protodoctor.sources.contract import read_source
from protodoctor.sources.files.archives import members

STAY = (
    "Time,Parameter,Value\r\n00:00,RecordID,{}\r\n00:00,Age,54\r\n00:00,Gender,-1\r\n00:00,Height,1.8\r\n"
    "00:00,ICUType,3\r\n00:00,Weight,-1\r\n01:30,HR,70\r\n01:30,HR,7.5e1\r\n02:00,,1.4\r\n"
    "03:00,Temp,-17.8\r\n48:00,pH,7.4\r\n"
    "04:00,Urine,280\r\n04:00,Urine,90\r\n09:30,MechVent,1\r\n12:30,MechVent,1\r\n"
)


@pytest.fixture
def data(tmp_path):
    for letter, ids in {"a": range(100, 300), "c": range(300, 310)}.items():
        with tarfile.open(tmp_path / f"set-{letter}.tar.gz", "w:gz") as archive:
            for stay in ids:
                member = tarfile.TarInfo(f"set-{letter}/{stay}.txt")
                member.size = len(text := STAY.format(stay).encode())
                archive.addfile(member, io.BytesIO(text))
        lines = "".join(f"{stay},9,{stay % 2}\n" for stay in ids)
        (tmp_path / f"Outcomes-{letter}.txt").write_text(
            f"RecordID,Survival,In-hospital_death\n{lines}"
        )
    return tmp_path


def read(data):
    outputs = {name: data / name for name in ("stays", "events", "facts", "description", "counts")}
    source, protocol = load_source("physionet2012"), load_protocol("physionet2012", "corrected")
    read_source(source, data, hours=48, split="official", protocol=protocol, **outputs)
    tally = read_json(outputs["counts"])["rows"]["stay files"]
    return pl.read_parquet(outputs["stays"]), pl.read_parquet(outputs["events"]), tally


def test_rows_are_cleaned_or_counted(data):
    stays, events, tally = read(data)
    assert events.filter(stay_id=100).drop("stay_id").rows() == [
        (1.5, "HR", 75),
        (4, "Urine", 370),
        (9.5, "MechVent", 1),
        (12.5, "MechVent", 1),
        (48, "pH", 7.4),
    ]
    assert stays.select("age", "sex", "height", "care_unit").row(0) == (54, 0, None, "medical")
    assert tally["no parameter name"] == 210
    assert tally.pop("read") == sum(tally.values())


def test_ventilation_lapses_8_hours_after_its_last_record(data):
    schema = load_protocol("physionet2012", "corrected").description
    events = read(data)[1].filter(stay_id=100)

    def ventilated():
        grid = Cohort.from_events(events, schema, 48).grid
        return grid[0, :, schema.columns.index("MechVent")].tolist()

    assert ventilated() == [0] * 9 + [1] * 12 + [0] * 27
    schema.find("MechVent").lasts = None  # as in a model that was stored without it
    assert ventilated() == [0] * 9 + [1] * 39


def test_a_zipped_set_is_the_same(data):
    events = read(data)[1]
    with zipfile.ZipFile(data / "set-a.zip", "w") as zipped:
        for name, content in members(data / "set-a.tar.gz"):
            zipped.writestr(f"set-a/{name}", content)
            zipped.writestr(f"__MACOSX/set-a/._{name}", b"\xff")
    (data / "set-a.tar.gz").unlink()
    assert read(data)[1].equals(events)


def test_set_c_is_the_official_test_set(data):
    stays = read(data)[0]
    parts = assign(stays, Split(method="official", seed=0), [])
    assert stays.filter(parts == "test")["stay_id"].to_list() == list(range(300, 310))
    assert (parts[:200] == "val").mean() == pytest.approx(0.2, abs=0.07)


def test_a_cut_off_archive_is_named(data):
    path = data / "set-a.tar.gz"
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"set-a\.tar\.gz is cut off"):
        read(data)


def test_missing_outcomes_are_named(data):
    (data / "Outcomes-a.txt").unlink()
    with pytest.raises(InputError, match=r"no Outcomes-a\.txt"):
        read(data)
