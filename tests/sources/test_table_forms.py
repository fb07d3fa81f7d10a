"""Every ordinary form of the tables gives the same cohort."""

import gzip
import re

import polars as pl
import pytest
from invented import counts, extract

from protodoctor.core.files import read_config
from protodoctor.sources.catalog import load_protocol
from protodoctor.sources.files import strict
from protodoctor.sources.simulator.simulate import simulate

TIMES = pl.col(r"^.*(TIME|DOB|DOD)$")
IDS = pl.col(r"^.*(_ID|WARDID|ITEMID)$")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    data = tmp_path_factory.mktemp("simulated")
    simulate(25, 0, 1, 0.5, read_config("simulation"), load_protocol("mimic", "corrected"), data)
    tables = {p.name.split(".")[0]: pl.read_csv(p, infer_schema=False) for p in data.glob("*.gz")}
    return tables, extract(data, data / "out").facts["fingerprints"]


def as_csv(change=lambda frame: frame, name=str, **options):
    return lambda frame, path: change(frame).write_csv(
        path.with_name(name(f"{path.name}.csv")), **options
    )


def typed(frame):
    return frame.with_columns(IDS.cast(float), TIMES.str.to_datetime("%F %T")).rename(str.lower)


def as_parts(frame, path):
    folder = path.parent / "parquet" / path.name
    folder.mkdir(parents=True)
    (folder / "_SUCCESS").touch()
    for number, part in enumerate(typed(frame).iter_slices(3000)):
        part.write_parquet(folder / f"part-{number}.snappy.parquet")


def packed_and_unpacked(frame, path):
    frame.write_csv(path.with_suffix(".csv"))
    path.with_suffix(".csv.gz").write_bytes(gzip.compress(frame.write_csv().encode(), 1))


def with_blank_lines(frame, path):
    path.with_suffix(".csv").write_text(re.sub("\n", "\n\n  \n", frame.write_csv(), count=1) + "\n")


def in_own_folder(frame, path):
    path.with_suffix(".csv").mkdir()
    frame.write_csv(path.with_suffix(".csv") / f"{path.name}.csv")


def as_csv_parts(frame, path):
    folder = path.parent / "mimic-iii-1.4" / path.name
    folder.mkdir(parents=True)
    for number, part in enumerate(frame.iter_slices(3000)):
        part.write_csv(folder / f"{number:03}.csv")


def from_spreadsheet(frame, path):
    text = frame.write_csv()
    if "EVENTS" not in path.name:
        times = TIMES.str.to_datetime("%F %T").dt.strftime("%d.%m.%Y %T")
        frame = frame.with_columns(times, pl.col("^LOS$").str.replace(".", ",", literal=True))
        text = f"Tabelle {path.name}, März\n\n{frame.write_csv(separator=';')}"
    path.with_suffix(".csv").write_text(text, encoding="cp1252")


FORMS = {
    "quoted": as_csv(quote_style="always"),
    "lower-case headers and names": as_csv(lambda f: f.rename(str.lower), name=str.lower),
    "upper-case ending": as_csv(name=str.upper),
    "other and extra columns": as_csv(lambda f: f.select(f.columns[::-1]).with_columns(mimic_id=1)),
    "shuffled": as_csv(lambda f: f.sample(fraction=1, shuffle=True, seed=0)),
    "Windows": as_csv(include_bom=True, line_terminator="\r\n"),
    "ids as floats": as_csv(lambda f: f.with_columns(IDS + ".0")),
    "T in times": as_csv(lambda f: f.with_columns(TIMES.str.replace(" ", "T"))),
    "UTC after times": as_csv(lambda f: f.with_columns(TIMES + " UTC")),
    "midnight left out": as_csv(lambda f: f.with_columns(TIMES.str.strip_suffix(" 00:00:00"))),
    "R's gaps": as_csv(null_value="NA"),
    "Postgres's gaps": as_csv(null_value="\\N"),
    "each file in its own folder": in_own_folder,
    "CSV parts, one folder down": as_csv_parts,
    "small tables from a German spreadsheet": from_spreadsheet,
    "blank lines": with_blank_lines,
    "Parquet of text": lambda frame, path: frame.write_parquet(path.with_suffix(".parquet")),
    "Parquet in UTC": lambda frame, path: (
        typed(frame)
        .with_columns(pl.col(pl.Datetime).dt.replace_time_zone("UTC"))
        .write_parquet(path.with_suffix(".parquet"))
    ),
    "Parquet parts": as_parts,
    "packed and unpacked": packed_and_unpacked,
}


@pytest.mark.parametrize("form", FORMS)
def test_same_fingerprints(original, tmp_path, form):
    tables, fingerprints = original
    data = tmp_path / "données [de] l'unité"
    data.mkdir()
    for name, frame in tables.items():
        FORMS[form](frame, data / name)
    assert extract(data, tmp_path / "out").facts["fingerprints"] == fingerprints


def test_sifting_changes_neither_the_cohort_nor_the_counts(original, tmp_path, monkeypatch):
    tables, fingerprints = original
    for name, frame in tables.items():
        frame.write_csv(tmp_path / f"{name}.csv")
    plain = counts(extract(tmp_path, tmp_path / "plain"), "counts")
    monkeypatch.setattr(strict, "WORTH_SIFTING", 0)
    sifted = extract(tmp_path, tmp_path / "sifted")
    assert (sifted.facts["fingerprints"], counts(sifted, "counts")) == (fingerprints, plain)


def test_a_changed_value_changes_the_later_fingerprints_only(hospital):
    before = hospital.stay(1).extract().facts["fingerprints"]
    after = hospital.chart(211, "80").extract().facts["fingerprints"]
    assert [stage for stage in before if before[stage] != after[stage]] == ["events", "hourly grid"]


def test_other_people_with_the_same_measurements_have_another_fingerprint(hospital):
    before = hospital.stay(1).extract().facts["fingerprints"]
    hospital.rows["PATIENTS"][0][1] = "M"
    assert hospital.extract().facts["fingerprints"] != before


def test_mimic4_takes_numbers_from_valuenum_and_ages_from_the_anchor(tmp_path):
    tables = {
        "hosp/patients": "subject_id,gender,anchor_age,anchor_year,dod\n"
        "1,F,50,2140,2150-01-09\n2,M,91,2150,",
        "hosp/admissions": "subject_id,hadm_id,admittime,dischtime,deathtime,race\n"
        "1,11,2150-01-01 00:00:00,2150-01-09 10:00:00,,ASIAN - KOREAN\n"
        "2,12,2150-01-01 00:00:00,2150-01-09 10:00:00,,WHITE",
        "icu/icustays": "subject_id,hadm_id,stay_id,first_careunit,last_careunit,intime,los\n"
        "1,11,21,A,A,2150-01-01 01:00:00,3\n2,12,22,A,A,2150-01-01 01:00:00,3",
        "icu/chartevents": "hadm_id,stay_id,itemid,charttime,value,valuenum,valueuom\n"
        "12,22,223951,2150-01-01 02:00:00,Abnormal >3 Seconds,,",
        "hosp/labevents": "hadm_id,itemid,charttime,value,valuenum,valueuom\n"
        "11,50931,2150-01-01 03:00:00,___,143,mg/dL",
    }
    for name, text in tables.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.csv").write_text(text + "\n")
    cohort = extract(tmp_path, tmp_path / "out", "corrected", source="mimic4")
    assert cohort.stays.select("age", "mortality", "ethnicity").rows() == [(60, 1, 1), (90, 0, 4)]
    assert cohort.events.filter(pl.col("hours") > 0).rows() == [
        (21, 2, "Glucose", 143),
        (22, 1, "Capillary refill rate", 1),
    ]
