"""A stay that does not support a risk gets a reason, and an ordinary one gets its risk."""

import invented_ward
import numpy as np
import polars as pl
import pytest
from invented_icu import (
    cohort_of,
    fitted,
    records,
    rows_for,
    unit_model,
    unseen_events,
    with_rows,
)
from polars.testing import assert_frame_equal

from protodoctor.api import InputError, predict
from protodoctor.features.coverage import variables_seen
from protodoctor.features.events import to_file_form
from protodoctor.prediction.predict import one_stay

HOURS, VARIABLE, VALUE = pl.col("hours"), pl.col("variable"), pl.col("value")
IS_STATIC = VARIABLE.is_in(["age", "sex"])


def changed(when=True, **values):
    """Return what gives some variables other values."""

    def change(rows):
        for name, value in values.items():
            own = pl.when(name == VARIABLE, when).then(value).otherwise(VALUE)
            rows = rows.with_columns(value=own)
        return rows

    return change


def added(*new):
    return lambda rows: with_rows(rows, rows_for(rows["stay_id"][0], *new))


def swapped(rows):
    return rows.with_columns(VARIABLE.replace({"SBP": "DBP", "DBP": "SBP"}))


FAULTS = {
    "minutes": (lambda rows: rows.with_columns(HOURS * 60), "minutes or seconds"),
    "seconds": (lambda rows: rows.with_columns(HOURS * 3600), "minutes or seconds"),
    "days": (lambda rows: rows.with_columns(HOURS / 24), "in days"),
    "cut short": (lambda rows: rows.filter(HOURS < 16), "ends by hour 16.*mortality-hourly"),
    "late": (lambda rows: rows.filter(IS_STATIC | (HOURS > 9)), "starts only after hour 9"),
    "gap": (lambda rows: rows.filter(~HOURS.is_between(5, 15)), "from hour 5 to hour 15"),
    "pulse alone": (lambda rows: rows.filter(IS_STATIC | (VARIABLE == "HR")), "only 1 of the"),
    "no brain": (lambda rows: rows.filter(VARIABLE != "GCS"), r"brain group \(GCS\)"),
    "no age": (lambda rows: rows.filter(VARIABLE != "age"), "age is missing"),
    "unknown sex": (changed(sex=0), "sex is missing"),
    "a child": (changed(age=6), "age lie outside 18 to 120"),
    "two ages": (added((0, "age", 19.5)), "two different values of age"),
    "Fahrenheit": (changed(Temp=VALUE * 1.8 + 32), "Temp lie outside .* unit error .*°F"),
    "a new thermometer": (changed(HOURS > 15, Temp=99), "latest values of Temp"),
    "micromoles": (changed(Creatinine=VALUE * 88.4), "Creatinine lie outside .*µmol/L"),
    "plausible millimoles": (changed(Mg=VALUE / 2.43), "Mg lie outside .*mmol/L"),
    "kilopascals": (changed(MAP=VALUE / 7.5), "MAP lie outside .*kPa"),
    "asystole": (changed(HOURS > 21, HR=0), "latest values of HR"),
    "shock": (changed(HOURS > 22, MAP=18), "latest values of MAP"),
    "gasping": (changed(HOURS > 22, RR=56), "latest values of RR"),
    "an earlier arrest": (changed(HOURS.is_between(8, 10), HR=0, MAP=5), "cardiac arrest"),
    "coma parts": (added((3, "GCSE", 1), (3, "GCSM", 1), (3, "GCSV", 1)), "GCS contradicts"),
    "swapped pressures": (swapped, "DBP is above SBP|SBP lie outside|DBP lie outside"),
}
HARMLESS = {
    "a probe fell off": changed(HOURS == 10, Temp=0),
    "an open line": changed(HOURS > 18, SBP=0, DBP=0),
    "a slip of the finger": added((23.9, "Mg", 21)),
    "kidney failure": changed(Creatinine=7, BUN=150, Urine=0),
    "no magnesium or urine": lambda rows: rows.filter(~VARIABLE.is_in(["Urine", "SBP"])),
    "an hour in the scanner": lambda rows: rows.filter(~HOURS.is_between(10, 13)),
}


def spoiled(change):
    """Return three stays, of which the first is changed."""
    events = unseen_events()
    is_first = pl.col("stay_id") == events["stay_id"][0]
    return with_rows(change(events.filter(is_first)), events.filter(~is_first))


@pytest.mark.parametrize("fault", FAULTS)
def test_an_unsupported_stay_gets_its_reason_from_predict_and_explain(fault):
    change, reason = FAULTS[fault]
    risks = predict(unit_model(), spoiled(change))
    assert risks["risk"].is_null().to_list() == [True, False, False]
    with pytest.raises(InputError, match=reason) as refusal:
        one_stay(unit_model(), spoiled(change), risks["stay_id"][0])
    assert str(refusal.value).endswith(risks["reason"][0])


@pytest.mark.parametrize("oddity", HARMLESS)
def test_what_real_records_hold_is_let_through(oddity):
    assert predict(unit_model(), spoiled(HARMLESS[oddity]))["reason"].to_list() == [None] * 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (changed(Temp=VALUE * 1.8 + 32), "in 60 of 60 stays, values of Temp lie outside"),
        (changed(BUN=VALUE / 2.8), "BUN fit those of the training stays only if .* mmol/L"),
        (lambda rows: rows.filter(VARIABLE != "GCS"), "none of its 60 stays .* brain"),
    ],
)
def test_a_fault_of_the_whole_file_is_an_error_for_each_stay(change, message):
    events = change(unseen_events(60))
    with pytest.raises(InputError, match=message):
        predict(unit_model(), events)
    with pytest.raises(InputError, match=message):
        one_stay(unit_model(), events, events["stay_id"][0])


def test_a_file_of_patients_with_high_urea_is_no_unit_error():
    events = unseen_events(200)
    high = events.filter(VARIABLE == "BUN", VALUE > 35).select("stay_id")
    assert not predict(unit_model(), events.join(high, "stay_id", "semi"))["risk"].has_nulls()


def test_a_model_of_few_stays_takes_ordinary_stays_and_refuses_a_cut_one():
    model, events = fitted(cohort_of(*records(60, seed=1))), unseen_events(200)
    thinner = events.filter(~HOURS.is_between(2, 6), ~VARIABLE.is_in(["sex", "Urine"]))
    assert not predict(model, thinner)["risk"].has_nulls()
    assert predict(model, events.filter(HOURS <= 6))["risk"].is_null().all()


def test_a_model_of_the_old_gives_the_young_no_risk():
    model = fitted(cohort_of(*records(300), where="age >= 65"))
    events = unseen_events(20)
    risks = predict(model, events).join(events.filter(variable="age"), on="stay_id")
    assert risks["risk"].is_null().equals(risks["value"] < 65)
    assert "only on stays with age >= 65" in risks["reason"].drop_nulls()[0]


@pytest.fixture(scope="module")
def hourly(tmp_path_factory):
    """A model of sepsis, and the cohort of its test stays."""
    ward = invented_ward.ward(*invented_ward.records(200))
    return invented_ward.fitted("lr", ward, tmp_path_factory.mktemp("fit")), ward.part("test")


def test_an_hourly_model_gives_each_hours_risk_and_alarm(hourly):
    model, test = hourly
    risks = predict(model, to_file_form(test.events, test.schema))
    assert risks.columns == ["stay_id", "hours", "risk", "alarm", "reason"]
    last = test.events.group_by("stay_id").agg(HOURS.max().floor())["hours"].sum()
    assert risks.height == last
    both = test.samples.with_columns(own=model.risks(test)).join(risks, on=["stay_id", "hours"])
    np.testing.assert_allclose(both["risk"], both["own"], atol=1e-6)
    assert both["alarm"].to_list() == (both["own"] >= model.card.threshold).to_list()


@pytest.mark.parametrize("hour", [2, 7, 14])
def test_later_events_decide_no_earlier_verdict(hourly, hour):
    model, test = hourly
    events = to_file_form(test.events, test.schema)
    early = predict(model, events.filter(hour >= HOURS)).drop_nulls("risk")
    whole = predict(model, events).join(early, on=["stay_id", "hours"], how="semi")
    assert_frame_equal(whole, early, check_row_order=False)
    first = test.events.filter(variable="heart_rate").group_by("stay_id").agg(first=HOURS.min())
    samples = test.samples.join(first, on="stay_id", maintain_order="left")
    assert variables_seen(test)[:, 0].tolist() == (samples["first"] <= samples["hours"]).to_list()


def test_a_fault_costs_only_the_hours_from_which_it_shows(hourly):
    model, test = hourly
    events = to_file_form(test.events_of(test.stays["stay_id"][:1]), test.schema)
    arrest = changed(HOURS > 10, heart_rate=0)(events)
    risks = predict(model, arrest)
    assert_frame_equal(risks[:10], predict(model, events)[:10])
    assert risks["risk"][13:].is_null().all()
    assert one_stay(model, arrest, hour=9).samples["hours"].max() == 9
    with pytest.raises(InputError, match=f"no risk at hour {risks.height}: its latest values"):
        one_stay(model, arrest)
    with pytest.raises(InputError, match=f"has the hours 1 to {risks.height}"):
        one_stay(model, arrest, hour=500)


@pytest.mark.parametrize(("factor", "unit"), [(60, "minutes"), (3600, "seconds"), (1 / 24, "days")])
def test_an_hourly_model_refuses_another_clock(hourly, factor, unit):
    model, test = hourly
    longest = test.samples.sort("hours")["stay_id"][-1:]
    events = to_file_form(test.events_of(longest), test.schema).with_columns(HOURS * factor)
    (row,) = predict(model, events).iter_rows(named=True)
    assert (row["hours"], row["risk"]) == (None, None)
    assert unit in row["reason"]
