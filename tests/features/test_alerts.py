"""Variables that are absent or wildly scaled are named."""

import polars as pl

from protodoctor.features.alerts import find_alerts
from protodoctor.sources.catalog import load_protocol


def alerts(protocol, change=lambda events: events):
    rules = load_protocol("mimic", protocol)
    schema = rules.description
    usual = {variable.name: variable.fallback for variable in schema.variables}
    rows = [
        (stay, name, usual.get(name, 1) * (1 + stay / 1000))
        for stay in range(20)
        for name in schema.names
    ]
    columns = {"stay_id": pl.Int64, "variable": pl.Enum(schema.names), "value": pl.Float64}
    return find_alerts(change(pl.DataFrame(rows, columns, orient="row")), rules)


IS_RATE = pl.col("variable") == "Heart Rate"


def test_sound_data_raises_none():
    assert alerts("benchmark") == alerts("corrected") == []


def test_an_absent_or_mostly_absent_heart_rate():
    [absent] = alerts("corrected", lambda events: events.filter(~IS_RATE))
    assert "No stay has a value of Heart Rate" in absent
    [rare] = alerts("corrected", lambda events: events.filter(~IS_RATE | (pl.col("stay_id") < 3)))
    assert "Most stays have no Heart Rate" in rare


def test_one_rate_of_three_million_is_named_but_not_quoted():
    wild = pl.when(IS_RATE, stay_id=0).then(3e6).otherwise("value")
    [alert] = alerts("benchmark", lambda events: events.with_columns(value=wild))
    assert "Heart Rate" in alert
    assert "000" not in alert


def test_a_variable_in_another_unit_is_named(hospital):
    hospital.stay(1)
    for hour in range(1, 13):
        hospital.chart(676, "310", hour)
    absent, wrong_unit = hospital.extract("corrected").facts["alerts"]
    assert "Heart Rate" in absent
    assert "Most values of Temperature" in wrong_unit
