"""The stays table and dataset.yaml."""

import polars as pl
import pytest
from exports import DATASET, STAYS, read_export, values_of, write_export

from protodoctor.core.errors import InputError
from protodoctor.runner.plan import Plan
from protodoctor.runner.settings import resolve_settings

PLAIN = """stays: {file: encounters.csv, stay_id: id, subject_id: id, %s}
events: {file: flowsheet.csv, time: {column: minute, unit: minutes}}
"""


def read_columns(folder, keys, more="", events="id,minute,HR\n1,30,80\n", **columns):
    """Read a stays table with these columns, whose ids count from 1."""
    stays = pl.DataFrame(columns).with_row_index("id", 1).write_csv()
    return read_export(folder, stays=stays, events=events, dataset=PLAIN % keys + more)


def test_the_example_of_the_manual(tmp_path):
    read = read_export(tmp_path)
    columns = ["stay_id", "subject_id", "age", "sex", "mortality", "los_hours"]
    assert read.stays[columns].rows() == [
        ("ENC-1", "007", 71, 1, 1, 72),
        ("ENC-2", "7", 90, 2, 0, 60),
    ]
    assert values_of(read, "heart_rate") == [("ENC-1", 1, 80), ("ENC-2", 1.5, 110)]
    assert [variable.name for variable in read.schema.variables] == ["Pulse"]
    assert read.source.title == "Medical ICU" and read.source.credentialed
    assert not read.alerts


def test_rows_without_ids_and_copies_are_counted(tmp_path):
    copy = STAYS.splitlines()[1]
    read = read_export(tmp_path, stays=f"{STAYS}{copy}\n,5,,,,,Home\nTotal: 2,,,,,,\n")
    assert read.tallies["Rows of the stays table"]["encounters.csv"] == {
        "read": 5, "no stay id": 1, "no patient id": 1, "copy of another row": 1, "kept": 2,
    }  # fmt: skip


def test_two_different_rows_of_one_stay_are_refused(tmp_path):
    other = STAYS.splitlines()[1].replace("Expired", "Home")
    with pytest.raises(InputError, match=r"repeat the Encounter.*row 3") as error:
        read_export(tmp_path, stays=STAYS + other)
    assert "ENC-1" not in str(error.value)


@pytest.mark.parametrize(
    ("outcome", "cells", "labels"),
    [
        ("x", ["1", "0", "", "1.0", "9"], [1, 0, None, 1, None]),
        ("{column: x}", ["TRUE", "false", "Yes", "no", "NA"], [1, 0, 1, 0, None]),
        ("{column: x, positive: [Yes], negative: [No]}", ["yes", "No", "?"], [1, 0, None]),
        ("{column: x, positive: Dead}", ["DEAD ", "Home", "", "Rehab"], [1, 0, None, 0]),
        ("{column: x, negative: [Home]}", ["Dead", "Home", ""], [1, 0, None]),
        ("{column: x, positive: [2], negative: [1, 01]}", ["2.0", "1", "01", "0"], [1, 0, 0, None]),
        ("{column: x, positive: [X], negative: ['']}", ["x", "", "y"], [1, 0, None]),
    ],
)
def test_outcomes(tmp_path, outcome, cells, labels):
    read = read_columns(tmp_path, "site: x", f"outcomes: {{delirium: {outcome}}}", x=cells)
    assert read.stays["delirium"].to_list() == labels


@pytest.mark.parametrize("cells", [["Expired", "Home"], ["1", "1", "2"], ["0", "0", "1", "0.4"]])
def test_an_outcome_is_never_guessed(tmp_path, cells):
    with pytest.raises(InputError, match="Say which values mean mortality"):
        read_columns(tmp_path, "site: x", "outcomes: {mortality: x}", x=cells)


def test_sex_is_read_from_words_but_codes_must_be_explained(tmp_path):
    words = ["f", "MALE", "weiblich", "männlich", "Unknown", "", "Other"]
    assert read_columns(tmp_path, "sex: x", x=words).stays["sex"].to_list() == [1, 2, 1, 2, 0, 0, 3]
    for codes in (["1", "2"], ["H", "M"]):
        with pytest.raises(InputError, match=r"values: {female"):
            read_columns(tmp_path, "sex: x", x=codes)
    told = "sex: {column: x, values: {female: M, male: [H]}}"
    assert read_columns(tmp_path, told, x=["H", "M"]).stays["sex"].to_list() == [2, 1]


def test_ages_and_sizes_with_units(tmp_path):
    keys = "age: a, height: {column: h, unit: in}, weight: w (lb)"
    cells = {"a": ["90+", "60-69", "55 y", "6 months"], "h": [70, 60, 0, None]}
    read = read_columns(tmp_path, keys, **cells, **{"w (lb)": ["200", "", "70 kg", "-1"]})
    counted = {"read": 4, "empty value": 1, "no plausible number": 1, "kept": 2}
    assert read.tallies["Values of the stays table"]["Weight"] == counted
    stays = read.stays
    assert stays["age"].to_list() == [90, 64.5, 55, None]
    assert stays["height"].round(1).to_list() == [177.8, 152.4, None, None]
    assert stays["weight"].round(1).to_list() == [90.7, None, 70, None]


def test_weights_in_pounds_are_not_taken_for_kilograms(tmp_path):
    read = read_columns(tmp_path, "weight: w", w=range(140, 220, 2))
    assert "w do not fit its unit, kg" in read.alerts and "like lb" in read.alerts
    assert "weight" not in read.stays


def test_a_weight_on_admission_joins_the_charted_ones(tmp_path):
    events = "id,minute,Weight\n1,600,83\n2,-60,70\n"
    read = read_columns(tmp_path, "weight: w", events=events, w=[80, None])
    assert values_of(read, "weight") == [(1, 0, 80), (1, 10, 83), (2, 0, 70)]
    assert read.schema.static("weight").first_of == "Weight"


def test_a_time_of_death_follows_from_the_discharge(tmp_path):
    keys = "length: {column: days, unit: days}, left_hospital: {column: h, unit: h}"
    cells = {"days": [2, 3, 1], "h": [50, 200, 99], "icu": [1, 0, 0], "any": [1, 1, 0]}
    read = read_columns(tmp_path, keys, "outcomes: {mortality: any, icu-mortality: icu}", **cells)
    assert read.stays["death_hours"].to_list() == [48, 200, None]
    read = read_columns(tmp_path, keys, "outcomes: {mortality: any}", **cells | {"h": [48, 200, 9]})
    assert read.stays["icu_mortality"].to_list() == [1, 0, 0]


def test_a_split_must_be_by_patient(tmp_path):
    read = read_columns(tmp_path, "split: x", x=["Train", "validation", "TEST", ""])
    assert read.stays["official"].to_list() == ["train", "val", "test", None]
    stays = "Encounter,MRN,Part\nENC-1,1,train\nENC-2,1,test\n"
    dataset = PLAIN.replace("id, subject_id: id", "Encounter, subject_id: MRN") % "split: Part"
    with pytest.raises(InputError, match="several parts"):
        read_export(tmp_path, stays=stays, events="Encounter,minute\n", dataset=dataset)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  sex: Sex", "  sexx: Sex", "under stays: 'sexx'. Did you mean 'sex'"),
        ("positive:", "postive:", "Did you mean 'positive'"),
        ("time: Taken, ", "", "time is missing under events, entry 1"),
        (", value: Result", "", "needs both variable and value"),
        ("flowsheet.csv", "flowsheets.csv", "Did you mean flowsheet.csv"),
        ("value: Result", "value: Wert", "has no column Wert"),
        ("mortality:", "age:", "cannot name an outcome 'age'"),
        ("events:", "variables: {Krea: kreatinine}\nevents:", "nearest name is 'creatinine'"),
        ("events:", "variables: {Krea: {unit: µmol/L}}\nevents:", "Give its concept"),
        ("events:", "variables: {K: {unit: kPa}}\nevents:", "cannot be converted from 'kPa'"),
        ("  admitted: ICU in\n", "", "no date of admission"),
        ("ICU in\n  discharged: ICU out", "ICU out\n  discharged: ICU in", "end before they begin"),
    ],
)
def test_a_fault_in_the_description_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_export(tmp_path, dataset=DATASET.replace(old, new))


def test_each_outcome_is_a_task(tmp_path):
    more = "outcomes:\n  icu_mortality: Died\n  AKI stage-3: Kidneys\n  sepsis: Septic\n"
    data = write_export(tmp_path / "export", dataset=DATASET.replace("outcomes:\n", more))

    def task(name):
        return Plan(resolve_settings({"source": "tables", "data": data, "task": name})).task

    assert task("AKI stage-3").label == '"AKI stage-3" = 1'
    assert task("icu_mortality").label == task("icu-mortality").label
    assert not task("sepsis").hourly and task("decompensation").hourly
    with pytest.raises(InputError, match="Medical ICU cannot label the task readmission"):
        task("readmission")
