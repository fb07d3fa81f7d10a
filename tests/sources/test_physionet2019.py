"""The PhysioNet 2019 reader, on invented stays."""

import shutil

import polars as pl
import pytest

from protodoctor.core.errors import InputError
from protodoctor.sources.catalog import load_protocol, load_source
from protodoctor.sources.contract import read_source
from protodoctor.sources.physionet2019 import CONTEXT

PROTOCOL = load_protocol("physionet2019", "corrected")
COLUMNS = [variable.name for variable in PROTOCOL.description.variables[:34]] + CONTEXT
STAYS = {
    "training_setA/p000007.psv": [
        {"ICULOS": 5},
        {"ICULOS": 6, "HR": 91.5, "FiO2": 4000},
        {"ICULOS": 7, "Calcium": 8.1, "SepsisLabel": 1},
        {"ICULOS": 8, "FiO2": 0.4, "SepsisLabel": 1},
    ],
    "training_setB/p100001.psv": [
        {"ICULOS": 1, "Calcium": 1.1, "Age": 100, "Gender": 1, "Unit2": 1, "HospAdmTime": 3},
        {"ICULOS": 2},
    ],
}
USUAL = {"Age": 61.5, "Gender": 0, "HospAdmTime": -20.5, "SepsisLabel": 0}


@pytest.fixture
def data(tmp_path):
    for name, rows in STAYS.items():
        lines = [COLUMNS] + [[(USUAL | row).get(c, "NaN") for c in COLUMNS] for row in rows]
        (tmp_path / "data" / name).parent.mkdir(parents=True)
        text = "".join("|".join(map(str, line)) + "\n" for line in lines)
        (tmp_path / "data" / name).write_text(text)
    return tmp_path / "data"


def read(data):
    names = ("stays", "events", "facts", "description", "counts")
    outputs = {name: data.parent / name for name in names}
    read_source(load_source("physionet2019"), data, None, "hash", protocol=PROTOCOL, **outputs)
    return pl.read_parquet(outputs["stays"]), pl.read_parquet(outputs["events"])


def test_times_are_hours_in_the_unit_and_the_label_is_not_shifted_again(data):
    stays, events = read(data)
    assert events.rows() == [
        (7, 6, "HR", 91.5),
        (7, 7, "Calcium", 8.1),
        (7, 8, "FiO2", 0.4),
        (100001, 1, "Calcium_ionised", 1.1),
    ]
    columns = "site first_hour last_hour sepsis_hours age sex care_unit hours_before_icu"
    assert stays.select(columns.split()).rows() == [
        ("A", 5, 8, 13, 61.5, 1, "unknown", 20.5),
        ("B", 1, 2, None, 90, 2, "surgical", 0),
    ]


@pytest.mark.parametrize("form", ["zip", "gztar", "beside its archive", "nested", "Windows"])
def test_every_form_gives_the_same_stays(data, form):
    expected = read(data)
    for folder in list(data.iterdir()):
        if form == "Windows":
            for file in folder.iterdir():
                text = file.read_bytes().replace(b"\n", b"\r\n").replace(b"NaN", b"")
                file.write_bytes(b"\xef\xbb\xbf" + text + b"\r\n")
        elif form == "nested":
            shutil.move(folder, data / "training" / folder.name)
        else:
            shutil.make_archive(folder, "gztar" if form == "gztar" else "zip", data, folder.name)
            if form != "beside its archive":
                shutil.rmtree(folder)
    assert all(a.equals(b) for a, b in zip(read(data), expected, strict=True))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("91.5", "fast", "not all numbers"),
        ("91.5", "91|5", "too long"),
        ("|8|1\n", "", "ICULOS|SepsisLabel"),
        ("|8|1\n", "|9|1\n", "missing or repeated"),
        ("|8|1\n", "|8|0\n", "returns to 0"),
        ("|", ",", "one column HR"),
    ],
)
def test_a_damaged_file_is_named(data, old, new, message):
    file = data / "training_setA/p000007.psv"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"p000007.psv .*({message})"):
        read(data)


def test_a_cut_archive_and_an_empty_folder_are_named(data):
    (data / "training_setA.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match=r"training_setA\.zip is not a whole archive"):
        read(data)
    with pytest.raises(InputError, match="has no stay files"):
        read(data / "elsewhere")
