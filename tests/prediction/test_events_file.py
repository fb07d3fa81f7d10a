"""EVENTS give the same risks however they are saved, named, ordered or held."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from commands import protodoctor
from invented_icu import rows_for, unit, unit_model, unseen_events, with_rows
from polars.testing import assert_frame_equal

from protodoctor.api import InputError, predict
from protodoctor.models.storage import save_model
from protodoctor.prediction import events_file, whole_stays

VARIABLE, VALUE = pl.col("variable"), pl.col("value")


@pytest.fixture(scope="module")
def model():
    return unit_model()


@pytest.fixture(scope="module")
def events():
    return unseen_events()


@pytest.fixture(scope="module")
def expected(model, events):
    return predict(model, events)


def test_the_risks_are_those_of_the_cohort(model, expected):
    assert expected.columns == ["stay_id", "risk", "reason"]
    np.testing.assert_allclose(expected["risk"], model.risks(unit().part("test"))[:3], atol=1e-6)


def german(events):
    return events.write_csv(separator=";", decimal_comma=True)


def untidy(events):
    words = {("sex", 1): "F", ("sex", 2): "Male"}
    lines = [f"{s}.0, {h} , {v.upper()} ,{words.get((v, x), x)} " for s, h, v, x in events.rows()]
    stay = events["stay_id"][0]
    gaps = ["", ",,,", "  ", f"{stay},3,BUN,", f"{stay},4,Mg,NA"]
    return "\r\n".join(["\ufeffStay_ID, Hours ,VARIABLE,Value", *gaps, *lines, ""]).encode()


FORMS = {
    "semicolons.csv": lambda events: german(events).encode(),
    "tabs.txt": lambda events: events.write_csv(separator="\t").encode("utf-16"),
    "title.csv": lambda events: f"Intensivstation Süd\n\n{german(events)}".encode("cp1252"),
    "quoted.csv": lambda events: events.write_csv(
        quote_style="always", decimal_comma=True
    ).encode(),
    "packed.csv.gz": lambda events: gzip.compress(events.write_csv().encode()),
    "index.csv": lambda events: events.to_pandas().to_csv().encode(),
    "my events.csv": untidy,
}


@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_save_them(model, events, expected, tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name](events))
    assert_frame_equal(predict(model, tmp_path / name), expected)


def test_frames_of_pandas_and_polars(model, events, expected):
    plain = events.to_pandas()
    worded = plain.astype({"value": object})
    is_sex = plain["variable"] == "sex"
    worded.loc[is_sex, "value"] = plain["value"][is_sex].map({1: "female", 2: "male"})
    frames = [
        worded,
        plain.set_index(["stay_id", "hours"]),
        plain.astype({"variable": "category", "stay_id": float}).rename(columns=str.upper),
        plain.assign(hours=pd.to_timedelta(plain["hours"], "h")),
        events.lazy(),
    ]
    for frame in frames:
        assert_frame_equal(predict(model, frame), expected)
    with pytest.raises(InputError, match="of the type list"):
        predict(model, events.rows())


@pytest.mark.parametrize(
    "ids",
    [["007", "7", "A-102"], [20240101123456781, 20240101123456782, 20240101123456783]],
)
def test_ids_come_back_as_given(model, events, expected, tmp_path, ids):
    renamed = events.with_columns(pl.col("stay_id").replace_strict(expected["stay_id"], ids))
    renamed.write_csv(tmp_path / "events.csv")
    risks = predict(model, tmp_path / "events.csv")
    assert_frame_equal(risks, expected.with_columns(stay_id=pl.Series(ids)))


def test_any_sources_names_are_accepted(model, events, expected, caplog):
    names = {"HR": "Heart Rate", "MAP": "NIMAP", "BUN": "urea_nitrogen", "sex": "Gender"}
    other = rows_for(events["stay_id"][0], (1, "TroponinI", 0.4))
    assert_frame_equal(
        predict(model, with_rows(events.with_columns(VARIABLE.replace(names)), other)), expected
    )
    assert "1 rows left out: of troponin_i, which this model does not read" in caplog.text


def test_the_parts_of_the_coma_scale_add_up_to_its_total(model, events):
    totals = events.filter(variable="GCS")
    parts = [
        totals.with_columns(variable=pl.lit(name), value=pl.lit(value))
        for name, value in {"GCS eye": "to pain", "coma_motor": "4", "GCSV": "1"}.items()
    ]
    rest = events.filter(VARIABLE != "GCS")
    assert_frame_equal(
        predict(model, with_rows(rest, *parts)),
        predict(model, with_rows(rest, totals.with_columns(value=7.0))),
    )


def test_a_unit_beside_a_value_is_heeded(model, events, expected):
    is_urea = VARIABLE == "BUN"
    converted = events.with_columns(
        pl.when(is_urea).then(VALUE / 2.8013).otherwise(VALUE),
        Unit=pl.when(is_urea).then(pl.lit("mmol/l")).otherwise(pl.lit("Ward 3")),
    )
    assert_frame_equal(predict(model, converted), expected, abs_tol=1e-6)


def test_order_company_copies_and_the_future_change_no_risk(model, events, expected):
    stay = events["stay_id"][0]
    future = rows_for(stay, (24.01, "HR", "0"), (3e5, "Mood", "grim"), (-1, "BUN", "200"))
    mixed = with_rows(events, events, future).sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(predict(model, mixed), expected)
    assert_frame_equal(predict(model, mixed.filter(stay_id=stay)), expected[:1], abs_tol=1e-6)


@pytest.mark.parametrize("order", ["stay_id", "hours", "is_late"])
def test_a_file_larger_than_memory_gives_the_same_risks(model, monkeypatch, order):
    events = unseen_events(20)
    expected = predict(model, events)
    monkeypatch.setattr(events_file, "CELLS", 1200)
    monkeypatch.setattr(whole_stays, "HELD_ROWS", 900)
    monkeypatch.setattr(whole_stays, "STAYS_A_BLOCK", 4)
    mixed = events.with_columns(is_late=pl.col("hours") > 12).sort(order, "stay_id")
    assert_frame_equal(predict(model, mixed), expected, abs_tol=1e-6)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ((1, "Hart rate", "80"), r"'Hart rate' \(nearest: 'HR'\)"),
        ((1, "Mood", "3"), r"'Mood'\. Rename"),
        ((1, "BUN", "<5"), "BUN that cannot be read.*plain number"),
        ((1, "BUN", "1,250"), "may or may not be over a thousand"),
        ((None, "BUN", "20"), "no hours"),
        ((17609, None, "80"), "no variable"),
        ((0, "sex", "7"), r"female \(1\)"),
    ],
)
def test_what_is_ambiguous_is_named(model, row, message):
    with pytest.raises(InputError, match=message):
        predict(model, rows_for(5, (1, "HR", "80"), row))


def test_times_of_day_and_empty_files_are_named(model, events):
    with pytest.raises(InputError, match="hours since ICU admission"):
        predict(model, events.with_columns(hours=pl.lit("12:30")))
    with pytest.raises(InputError, match="holds no stay"):
        predict(model, events.clear())


def test_the_command_prints_risks_and_says_why_one_is_missing(model, events, expected, tmp_path):
    save_model(model, tmp_path / "model")
    empty = [
        rows_for("001", (0, "age", 70)),
        rows_for("002", (25, "HR", 80)),
        rows_for("003", (1, "HR", 9999)),
    ]
    with_rows(events, *empty).write_csv(tmp_path / "e.csv")
    done = protodoctor("predict", tmp_path / "model", tmp_path / "e.csv")
    assert done.stdout.startswith("stay_id,risk\n001,\n002,\n003,\n")
    assert_frame_equal(
        pl.read_csv(done.stdout.encode()).drop_nulls().sort("stay_id"), expected.drop("reason")
    )
    assert done.stderr.count("gets no risk: no usable measurement in the first 24 hours") == 3
    assert "1 rows left out: outside the limits" in done.stderr
