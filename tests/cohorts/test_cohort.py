"""Each cohort rule, and the split, at its boundary."""

import numpy as np
import polars as pl
import pytest
from invented import ANCHOR, SECOND

from protodoctor.cohorts.splits import Split, assign, require_both_outcomes
from protodoctor.core.errors import InputError

YEAR = 365 * 24


def test_transfers_leave(hospital):
    assert hospital.stay(1).stay(2, ward=2).stay(3, unit="CCU").stay(4, ward=None).ids() == [1]


def test_only_the_stays_that_are_left_count_against_an_admission(hospital):
    hospital.stay(1).stay(2, admission=101, patient=1001, ward=2)
    hospital.stay(3).stay(4, admission=103, patient=1003, hours=1)
    assert hospital.ids() == [1]


def test_adults_are_18_years_of_365_days(hospital):
    assert hospital.stay(1, age=18).stay(2, age=18 - SECOND / YEAR).ids() == [1]


def test_a_birth_date_300_years_back_is_age_90(hospital):
    assert hospital.stay(1, age=300).stay(2, age=89).extract().stays["age"].to_list() == [90, 89]


def test_length_of_stay(hospital):
    for number, hours in enumerate([47.9, 48.0, None, 48 - 5e-7, 48 - 2e-6], start=1):
        hospital.stay(number, hours=hours)
    assert hospital.ids() == [2, 4]


def test_a_stay_needs_a_cleaned_measurement_inside_the_window(hospital):
    charted = [("16", 0), ("16", 48), ("16", -SECOND), ("16", 48 + SECOND), ("fast", 5)]
    for number, (value, hours) in enumerate(charted, start=1):
        hospital.stay(number, silent=True).chart(
            ANCHOR, value, hours, stay=number, admission=100 + number
        )
    assert hospital.stay(9, silent=True).ids() == [1, 2]


@pytest.mark.parametrize("field", ["dod", "death"])
def test_a_death_counts_from_admission_to_discharge_inclusive(hospital, field):
    for number, hours in enumerate([-12 - SECOND, -12, 204, 204 + SECOND, None], start=1):
        hospital.stay(number, **{field: hours})
    assert hospital.extract().stays["mortality"].to_list() == [0, 1, 1, 0, 0]


def test_benchmark_alone_needs_a_listed_diagnosis_and_only_with_both_tables(hospital):
    data = hospital.stay(1).stay(2).stay(3).write()
    (data / "DIAGNOSES_ICD.csv").write_text(
        "SUBJECT_ID,HADM_ID,ICD9_CODE\n1001,101,0389\n1002,102,389\n"
    )
    assert hospital.ids() == [1, 2, 3]
    (data / "D_ICD_DIAGNOSES.csv").write_text("ICD9_CODE\n0389\n")
    assert (hospital.ids(), hospital.ids("corrected")) == ([1], [1, 2, 3])


def test_a_stay_without_its_patient_is_counted_out(hospital):
    hospital.stay(1).stay(2).rows["PATIENTS"].pop()
    flow = hospital.extract().facts["flow"]
    assert (flow["no_transfer"]["stays"], flow["linked"]["stays"]) == (2, 1)


def test_24_hours_are_cut_from_the_48_hour_cohort(hospital):
    hospital.stay(1).stay(2, hours=30).stay(3, silent=True).chart(
        ANCHOR, "30", 40, stay=3, admission=103
    )
    cohort = hospital.extract(hours=24)
    assert cohort.stays["stay_id"].to_list() == [1, 3]
    assert cohort.grid.shape == (2, 24, 76)
    assert not cohort.grid[1, :, 59:].any()


@pytest.mark.parametrize(
    ("stay", "named"),
    [
        ({"ward": 2}, "No transfer"),
        ({"age": 5}, "Aged 18"),
        ({"hours": 3}, "whole window"),
        ({"silent": True}, "Has a measurement"),
    ],
)
def test_the_filter_that_empties_a_cohort_is_named(hospital, stay, named):
    with pytest.raises(InputError, match=named):
        hospital.stay(1, **stay).extract()


def test_ethnicity_and_sex_codes(hospital):
    people = {
        "ASIAN - CHINESE": "F", "BLACK/AFRICAN AMERICAN": "M", "HISPANIC OR LATINO": "",
        "PORTUGUESE": "X", "CARIBBEAN ISLAND": "F", "<b>=1+1": "F", "": "F",
    }  # fmt: skip
    for number, (ethnicity, sex) in enumerate(people.items(), start=1):
        hospital.stay(number, ethnicity=ethnicity, sex=sex)
    stays = hospital.extract().stays
    assert stays["ethnicity"].to_list() == [1, 2, 3, 4, 2, 0, 0]
    assert stays["sex"].to_list() == [1, 2, 0, 3, 1, 1, 1]


def test_height_and_weight_are_the_first_plausible_inside_the_window(hospital):
    hospital.stay(1).chart(763, "3", 1).chart(763, "71", 2).chart(763, "75", 3).chart(
        226730, "170", 49
    )
    assert hospital.extract().stays.select("height", "weight").row(0) == (None, 71)


def lists(folder, test, val):
    paths = [folder / "testset.csv", folder / "valset.csv"]
    for path, text in zip(paths, (test, val), strict=True):
        path.write_bytes(text.encode())
    return paths


def test_official_split_follows_the_lists_as_windows_saves_them(hospital, tmp_path):
    hospital.stay(1).stay(2).stay(3).stay(4, patient=1001)
    paths = lists(tmp_path, "\ufeff1001,1\r\n1002,0\r\n1003,0\r\n\r\n", "1002,1\n1003,0\n")
    assert hospital.extract(lists=paths).stays["split"].to_list() == [
        "test",
        "val",
        "train",
        "test",
    ]


@pytest.mark.parametrize(
    ("test", "val"),
    [("7,0\n", "1001,0\n"), ("1001,0\n", "7,0\n"), ("1001,0\n1001,1\n", ""), ("<html>", "")],
)
def test_an_unlisted_patient_or_a_bad_list_stops_the_run(hospital, tmp_path, test, val):
    with pytest.raises(InputError, match="split=hash"):
        hospital.stay(1).extract(lists=lists(tmp_path, test, val))


def test_a_patient_whom_the_benchmark_leaves_out_needs_no_place_in_the_lists(hospital, tmp_path):
    paths = lists(tmp_path, "1001,1\n", "")
    cohort = hospital.stay(1).stay(2, ward=2).extract("corrected", lists=paths)
    by_hash = hospital.extract("corrected").stays["split"][1]
    assert cohort.stays["split"].to_list() == ["test", by_hash]
    with pytest.raises(InputError, match="1 patients"):
        hospital.stay(3).extract("corrected", lists=paths)


def test_hash_split_is_by_patient_and_adding_patients_moves_no_one():
    def parts(patients, seed=0):
        return assign(pl.DataFrame({"subject_id": patients}), Split(method="hash", seed=seed), [])

    everyone = parts(np.arange(20_000))
    assert [(everyone == p).mean() for p in ("train", "val", "test")] == pytest.approx(
        [0.7, 0.15, 0.15], abs=0.01
    )
    assert parts([77, 5, 77]).to_list() == everyone.gather([77, 5, 77]).to_list()
    assert (parts(np.arange(20_000), seed=1) != everyone).mean() > 0.4


def test_a_split_with_one_class_is_named(hospital):
    stays = pl.DataFrame({"stay_id": range(6), "split": ["train", "val", "test"] * 2})
    labels = stays.select("stay_id", label=pl.Series([0, 0, 0, 1, 0, 1]))
    with pytest.raises(InputError, match=r"val split .* only one class, patients who survived"):
        require_both_outcomes(stays, labels, hospital.stay(1).extract().identity)
