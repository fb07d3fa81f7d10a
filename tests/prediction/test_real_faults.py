"""The listed faults of EVENTS, on released model folders and on real stays."""

import polars as pl
import pytest
from invented_icu import ORIGIN, fitted

from protodoctor.api import InputError, load_model, predict
from protodoctor.cohorts.splits import Split
from protodoctor.cohorts.tasks import Identity, load_tasks
from protodoctor.features.events import to_file_form
from protodoctor.features.extract import build_cohort
from protodoctor.prediction.predict import one_stay
from protodoctor.sources import physionet2012
from protodoctor.sources.catalog import load_protocol, load_source
from protodoctor.sources.contract import Request, clean_records

HOURS = pl.col("hours")


@pytest.fixture
def faults(shared):
    return shared.parent / "faults/events"


@pytest.mark.parametrize(
    ("protocol", "file", "reason"),
    [
        ("corrected", "arrest", "latest values of Heart Rate"),
        ("benchmark", "arrest", "latest values of Heart Rate"),
        ("corrected", "fahrenheit", "Temperature .*°F"),
        ("benchmark", "fahrenheit", "Temperature .*°F"),
        ("corrected", "height_m", "Height .* in m"),
        ("benchmark", "ph74", "pH lies far outside"),
        ("corrected", "gcs_conflict", "total contradicts"),
    ],
)
def test_a_released_model_refuses_the_last_stay_alone(shared, faults, protocol, file, reason):
    model, events = load_model(shared / "format-1" / protocol / "lr"), faults / f"{file}.csv"
    risks = predict(model, events)
    assert risks["risk"].is_null().arg_true().to_list() == [risks.height - 1]
    assert len(one_stay(model, events, 1)) == 1
    with pytest.raises(InputError, match=reason):
        one_stay(model, events, risks.height)


@pytest.mark.parametrize("file", ["id_007", "id_long", "id_text"])
def test_the_listed_ids_come_back(shared, faults, file):
    given = pl.read_csv(faults / f"{file}.csv", infer_schema=False)["stay_id"]
    risks = predict(shared / "format-1/corrected/lr", faults / f"{file}.csv")
    assert risks["stay_id"].cast(pl.String).equals(given)


@pytest.fixture(scope="module")
def challenge(shared):
    """A model of PhysioNet 2012, and the events of its test stays."""
    source, protocol = load_source("physionet2012"), load_protocol("physionet2012", "corrected")
    records = physionet2012.read(
        Request(source, shared / "physionet2012", 48, "hash", None, [], protocol)
    )
    cleaned = clean_records(records, source, 48)
    identity = Identity(
        origin=ORIGIN, protocol="corrected", task=load_tasks()["mortality"], hours=48
    )
    split = Split(method="hash", seed=0)
    cohort = build_cohort(cleaned.stays, cleaned.events, cleaned.protocol, identity, split, [])
    return fitted(cohort), to_file_form(cohort.part("test").events, cohort.schema)


def test_own_test_stays_pass_unless_they_are_cut_or_on_another_clock(challenge):
    model, events = challenge

    def refused(rows):
        return predict(model, rows)["risk"].is_null().mean()

    assert refused(events) <= 0.01
    assert refused(events.filter(HOURS <= 6)) >= 0.99
    assert refused(events.with_columns(HOURS * 60)) >= 0.99
    assert refused(events.with_columns(HOURS / 24)) >= 0.99


@pytest.mark.parametrize(
    ("file", "reasons"),
    [
        ("hours", [None]),
        ("minutes", ["in minutes"]),
        ("sparse", [None, "only 1 of the model's variables", "ends by hour 3"]),
        ("noage", [None, "age is missing", None]),
    ],
)
def test_the_listed_real_stays(challenge, faults, file, reasons):
    given = predict(challenge[0], faults / f"p12_{file}.csv")["reason"]
    for reason, expected in zip(given, reasons, strict=True):
        assert expected in reason if expected else reason is None


def test_si_units_are_named(challenge, faults):
    model, events = challenge
    with pytest.raises(InputError, match=r"(?s)PaO2 .* kPa.*BUN.* must be in mg/dL"):
        predict(model, faults / "p12_si.csv")
    urea = pl.when(pl.col("variable") == "BUN").then(pl.col("value") / 2.8).otherwise("value")
    with pytest.raises(InputError, match=r"BUN .* mmol/L"):
        predict(model, events.head(20_000).with_columns(urea))
