"""Event tables: their times, values, units and names."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from exports import DATASET, EVENTS, STAYS, read_export, read_folder, values_of, write_export
from hypothesis import given
from hypothesis import strategies as st

from protodoctor.core.errors import InputError
from protodoctor.sources.contract import clean_records
from protodoctor.sources.tables import census, records
from protodoctor.sources.tables import events as event_reading
from protodoctor.sources.tables.frames import records_from_frames

PULSES = [("ENC-1", 1, 80), ("ENC-2", 1.5, 110)]
TIMES = [datetime(2024, 2, 13, 9), datetime(2024, 3, 2)]
SOME_PH = [f"7.{hundredths}" for hundredths in range(20, 40)]
WITH_UNITS = DATASET.replace("value: Result", "value: Result, unit: Unit")


def read_cells(folder, name, cells, variables="{}", units=None):
    """Read one name's cells, charted a minute apart in one stay."""
    minutes = [datetime(2024, 2, 13, 9) + timedelta(minutes=k) for k in range(len(cells))]
    rows = {"Encounter": "ENC-1", "Taken": minutes, "Name": name, "Result": cells, "Unit": units}
    text = pl.DataFrame(rows).write_csv() + "ENC-2,2024-03-02 00:00,Sodium,140,\n"
    return read_export(folder, events=text, dataset=f"{WITH_UNITS}variables: {variables}")


def numbers(read, name):
    return [value for *_, value in values_of(read, name)]


def read_cohort(values, variables=None, name="x"):
    """Read one value a stay, as frames."""
    stays = pl.DataFrame({"id": range(len(values))})
    events = stays.with_columns(pl.Series(name, values), hours=1, Sodium=140)
    description = {"stays": {"stay_id": "id", "subject_id": "id"}, "events": [{"time": "hours"}]}
    return records_from_frames(stays, [events], description | {"variables": variables})[0]


@pytest.mark.parametrize(
    "taken",
    [
        ["13.02.2024 09:00", "02.03.2024 00:00"],
        ["2/13/2024 9:00 AM", "3/2/2024 12:00 AM"],
        ["13/02/24 09:00", "02/03/24"],
        ["13-Feb-2024 09:00:00", "02-Mar-2024 00:00:00"],
        ["2024-02-13T09:00:00.000", "2024-03-02"],
        ["45335.375", "45353"],
        ["202402130900", "202403020000"],
        ["13FEB2024:09:00:00", "02MAR2024:00:00:00"],
        ['"45335,375"', "45353"],
    ],
)
def test_spellings_of_times(tmp_path, taken):
    events = EVENTS.replace("2024-02-13 09:00", taken[0]).replace("2024-03-02 00:00", taken[1])
    assert values_of(read_export(tmp_path, events=events), "Pulse") == PULSES


@pytest.mark.parametrize(
    ("time", "columns"),
    [
        ("t", {"t": TIMES}),
        ("t", {"t": [timedelta(hours=1), timedelta(minutes=90)]}),
        ("t", {"t": ["0 days 01:00:00", "0 days 01:30:00"]}),
        ("{column: t, unit: hours}", {"t": [timedelta(hours=1), timedelta(minutes=90)]}),
        ("{column: t, unit: hours}", {"t": ["1:00", "01:30"]}),
        ("{column: t, unit: hours, add_hours: 1}", {"t": ["0", "0,5"]}),
        ("{column: t, unit: Seconds}", {"t": [3600, 5400]}),
        ("minutes", {"minutes": [60, 90]}),
        ("{column: d, clock: c}", {"d": ["13.02.2024", "02.03.2024"], "c": ["9:00", "00:00:00"]}),
        ("{column: d, clock: c}", {"d": [t.date() for t in TIMES], "c": [t.time() for t in TIMES]}),
    ],
)
def test_a_wide_table_with_each_kind_of_time(tmp_path, time, columns):
    described = f"{DATASET.split('events:')[0]}events: [{{file: w.parquet, time: {time}}}]"
    data = write_export(tmp_path / "export", dataset=described)
    wide = {"Encounter": ["ENC-1", "ENC-2"], "HR": [80, 110], "Bed": ["a", None]} | columns
    pl.DataFrame(wide).write_parquet(data / "w.parquet")
    read = read_folder(data, tmp_path / "work")
    assert values_of(read, "HR") == PULSES
    cells = {"read": 4, "empty value": 1, "name not mapped": 1, "kept": 2}
    assert read.tallies["Cells of the kept rows of wide tables"]["w.parquet"] == cells


def test_a_date_that_can_be_read_two_ways_is_refused_until_it_is_settled(tmp_path):
    events = "Encounter,Taken,Name,Result\nENC-2,02/03/2024 00:00,Pulse,110\n"
    with pytest.raises(InputError, match=r"Taken of flowsheet.csv can be read two ways.*day_first"):
        read_export(tmp_path, events=events)
    read = read_export(tmp_path, events=events, dataset=f"{DATASET}day_first: true")
    assert values_of(read, "Pulse") == PULSES[1:]


def test_a_late_piece_settles_the_dates_and_an_early_one_the_decimal_mark(monkeypatch):
    monkeypatch.setattr(event_reading, "CELLS_AT_A_TIME", 1)
    monkeypatch.setattr("protodoctor.sources.tables.frames.ROWS_AT_A_TIME", 1)
    stays = pl.DataFrame({"id": [1], "in": [datetime(2024, 1, 12)]})
    wide = pl.DataFrame(
        {"id": 1, "t": ["1/12/2024 6:00", "1/13/2024 6:00"], "pH": ["7,4", "7,350"]}
    )
    description = {"stays": {"stay_id": "id", "admitted": "in"}, "events": [{"time": "t"}]}
    found, _ = records_from_frames(stays, [wide], description)
    assert found.events.select("hours", "value").rows() == [(6, 7.4), (30, 7.35)]


def test_time_zones(tmp_path):
    zoned = EVENTS.replace("09:00,", "08:00:00Z,").replace("00:00,", "00:00:00+01:00,")
    with pytest.raises(InputError, match="time_zone"):
        read_export(tmp_path, events=zoned)
    berlin = f"{DATASET}time_zone: Europe/Berlin"
    assert values_of(read_export(tmp_path, events=zoned, dataset=berlin), "Pulse") == PULSES
    # The clocks went forward in this night.
    stays = STAYS.replace("03-01 22:30", "03-30 22:30").replace("03-04", "04-04")
    events = EVENTS.replace("03-02 00:00", "03-31 04:30")
    read = read_export(tmp_path, stays=stays, events=events, dataset=berlin)
    assert values_of(read, "Pulse")[1] == ("ENC-2", 5, 110)
    # This time never was, and it stands beside one that has a zone.
    events = events.replace("04:30", "02:30").replace("09:00,", "08:00Z,")
    read = read_export(tmp_path, stays=stays, events=events, dataset=berlin)
    assert values_of(read, "Pulse") == [PULSES[0], ("ENC-2", 4, 110)]


def test_a_value_with_only_a_date_is_not_known_before_that_day_ends(tmp_path):
    events = EVENTS.replace(" 09:00", "").replace(" 00:00", "")
    assert [row[1] for row in values_of(read_export(tmp_path, events=events), "HR")] == [16, 25.5]


@pytest.mark.parametrize(
    ("cell", "message"), [("60", "must give their unit"), ("?", "cannot be read")]
)
def test_unusable_times_are_refused(tmp_path, cell, message):
    events = EVENTS.replace("2024-02-13 09:00", cell).replace("2024-03-02 00:00", cell)
    with pytest.raises(InputError, match=message):
        read_export(tmp_path, events=events)


@pytest.mark.parametrize(
    ("unit", "alert"), [("minutes", ""), ("hours", "outside their stay"), ("seconds", "very start")]
)
def test_offsets_in_a_wrong_unit_are_named(tmp_path, unit, alert):
    events = "Encounter,t,Name,Result\n" + "".join(f"ENC-1,{t},HR,80\n" for t in (30, 600, 2400))
    dataset = DATASET.replace("Taken", f"{{column: t, unit: {unit}}}")
    alerts = read_export(tmp_path, events=events, dataset=dataset).alerts
    assert alert in alerts and bool(alert) == bool(alerts)


def test_offsets_whose_point_may_group_thousands_are_refused(tmp_path):
    events = "Encounter;t;Name;Result\nENC-1;30;K;4,1\nENC-1;1.500;K;4,2\n"
    with pytest.raises(InputError, match="may or may not be over a thousand"):
        read_export(
            tmp_path, events=events, dataset=DATASET.replace("Taken", "{column: t, unit: min}")
        )


def test_rows_that_name_patients_find_their_stay_and_wait_until_they_are_stored(tmp_path):
    stays = STAYS.replace(",7,", ",007,")
    events = "MRN,Taken,Name,Result,Filed\n007,2024-03-02 00:00,K,4,2024-03-02 02:00\n"
    events += "007,2024-02-13 09:00,K,5,\n007,2024-02-17 09:00,K,6,\n"
    dataset = DATASET.replace("stay_id: Encounter, ", "subject_id: MRN, stored: Filed, ")
    read = read_export(tmp_path, hours=None, stays=stays, events=events, dataset=dataset)
    assert read.events.drop("variable").rows() == [("ENC-1", 1, 5, None), ("ENC-2", 1.5, 4, 3.5)]
    assert read.rows["flowsheet.csv"]["after discharge"] == 1


@pytest.mark.parametrize(
    ("name", "cells", "variables", "expected"),
    [
        ("TnT", ["<0.01", "> 25", "≤ 0.02", "0.4 H", "haemolysed"], "{}", [0.01, 25, 0.02, 0.4]),
        ("Krea", ["88,4", "<17,68"], "{Krea: {concept: creatinine, unit: umol/l}}", [1, 0.2]),
        ("Temp F", ["98.6", "38 °C"], "{temp f: {concept: temperature, unit: °F}}", [37, 38]),
        ("PaCO2 [kPa]", ["5.333"], "{}", [40.0008]),
        ("FiO2", ["0.21", "40", "21 %"], "{}", [0.21, 0.4, 0.21]),
        ("GCS motor", ["Obeys commands", "5 - Localizes pain", "3 tries"], "{}", [6, 5]),
        ("pH", ["7.352", "7,4", *SOME_PH], "{}", [7.352, 7.4, *map(float, SOME_PH)]),
        ("Urine", ["1,200", "50.5"], "{}", [1200, 50.5]),
        ("Drain", ["20", "9000", "dry"], "{Drain: {limits: [0, 5000], words: {Dry: 0}}}", [20, 0]),
        ("Lactate", ["9", "400"], "{Lactate: {unit: mg/dL, limits: [1, 200]}}", [0.9991]),
    ],
)
def test_values(tmp_path, name, cells, variables, expected):
    read = read_cells(tmp_path, name, cells, variables)
    assert numbers(read, name.split(" [")[0]) == expected


def test_a_pressure_gives_two_variables(tmp_path):
    cells = ["120/80", "95 / 60 (72)", "100"]
    for name, variables in (("NIBP", "{}"), ("RR", "{RR: blood_pressure}")):
        read = read_cells(tmp_path, name, cells, variables)
        assert numbers(read, "systolic_pressure") == [120, 95]
        assert numbers(read, "diastolic_pressure") == [80, 60]
    read = read_cells(tmp_path, "Druck", cells, "{Druck: systolic_pressure}")
    assert numbers(read, "systolic_pressure") == [120, 95, 100]


def test_a_column_of_units_comes_before_the_description(tmp_path):
    units = ["mmol/L", "mg/dl", None, "furlongs"]
    read = read_cells(tmp_path, "Glucose", [5, 90, 6, 7], "{Glucose: {unit: mmol/L}}", units)
    assert numbers(read, "glucose") == [90.08, 90, 108.096, 126.112]
    read = read_cells(tmp_path, "Glucose", [90, 5], units=["mg per dl", "millimolar"])
    assert numbers(read, "glucose") == [90]
    assert "look like mmol/L" in read.alerts and "unit of Glucose is unknown" in read.notes[0]


@pytest.mark.parametrize(
    ("name", "median", "unit"),
    [
        *[("BUN", 7, "mmol/L"), ("Creatinine", 85, "µmol/L"), ("Bilirubin", 12, "µmol/L")],
        *[("Glucose", 7.4, "mmol/L"), ("PaCO2", 5.4, "kPa"), ("PaO2", 13, "kPa")],
        *[("Temp", 98.6, "°F"), ("Hb", 6.6, "mmol/L"), ("Hb", 105, "g/L"), ("Mg", 0.85, "mmol/L")],
        *[("Lactate", 16, "mg/dL"), ("HCT", 0.31, "fraction"), ("WBC", 11000, "/µL")],
    ],
)
def test_values_in_another_unit_never_reach_a_model(name, median, unit):
    spread = 0.01 if name == "Temp" else 0.25
    values = median * np.random.default_rng(0).lognormal(0, spread, 100)
    found = read_cohort(values, name=name)
    assert found.schema.find(name) is None
    assert f"values of {name} do not fit" in found.alerts[0] and f"like {unit}" in found.alerts[0]
    assert found.dropped["do not fit their unit"] == 100
    mended = read_cohort(values, {name: {"unit": unit}}, name)
    assert mended.schema.find(name) and not mended.alerts


def test_a_count_is_not_taken_for_a_percentage(tmp_path):
    read = read_cells(tmp_path, "Lymphocytes", [12.0, 1.1], units=["%", "10^9/L"])
    assert numbers(read, "lymphocytes") == [12]
    assert "Lymphocytes in 10^9/L cannot be converted to %" in read.alerts


@given(st.integers(0, 1000))
def test_neither_the_shape_of_a_table_nor_the_order_of_its_rows_matters(seed):
    rng, usual = np.random.default_rng(seed), {"HR": 80, "Urine": 90, "Na": 140, "Bed": 3}
    wide = pl.DataFrame({"id": rng.integers(0, 4, 30), "minutes": rng.integers(-2, 9, 30) * 400})
    for name, value in usual.items():
        values = pl.Series(name, value + rng.integers(-2, 3, 30) / 2)
        wide = wide.with_columns(values.scatter(rng.integers(0, 30, 12), None))
    long = wide.unpivot(index=["id", "minutes"]).sample(fraction=1, shuffle=True, seed=seed)
    long = long.with_columns(pl.col("value").cast(str).str.replace(".", ",", literal=True))

    def events(table, **keys):
        description = {"stays": {"stay_id": "id"}, "events": [{"time": "minutes"} | keys]}
        found = records_from_frames(pl.DataFrame({"id": [2, 0, 1]}), [table], description, 48)
        return clean_records(*found, 48).events

    assert events(wide).equals(events(long, variable="variable", value="value"))
    rates = wide.filter(pl.col("id") < 3, pl.col("minutes").is_between(0, 2880)).drop_nulls("HR")
    greatest = rates.group_by("id", "minutes").agg(pl.col("HR").max()).sort("id", "minutes")
    assert events(wide).filter(variable="HR")["value"].to_list() == greatest["HR"].to_list()


def test_a_second_unit_under_one_name_is_left_out():
    found = read_cohort([130.0] * 80 + [7.0] * 20, name="Glucose")
    assert found.events.filter(variable="Glucose")["value"].to_list() == [130] * 80
    assert "Some values of Glucose" in found.alerts[0]


def test_single_precision_keeps_a_value_on_its_limit():
    found = read_cohort(pl.Series([0.21], dtype=pl.Float32), name="FiO2")
    assert found.events.filter(variable="FiO2")["value"].item() == 0.21


def test_every_row_is_accounted_for(tmp_path):
    more = [
        "ENC-1,2024-02-13 09:00,Pulse,80",
        *["ENC-1,2024-02-13 10:00,Urine,100"] * 2,
        "ENC-1,2024-02-13 10:00,Urine,30",
        "ENC-9,2024-02-13 09:00,Pulse,80",
        "ENC-1,,Pulse,80",
        "ENC-1,2024-02-15 09:00,Pulse,80",
        "ENC-1,2024-02-13 11:00,Pulse,NA",
        "ENC-1,2024-02-13 11:00,Mr Smith's hat,1",
    ]
    read = read_export(tmp_path, events=EVENTS + "\n".join(more))
    assert read.rows["flowsheet.csv"] == {
        "read": 11, "name not mapped": 1, "stay not listed": 1, "no time": 1,
        "outside the window": 1, "before admission": 0, "after discharge": 0,
        "empty value": 1, "kept": 6,
    }  # fmt: skip
    assert values_of(read, "Pulse") == PULSES and numbers(read, "Urine") == [130]
    assert read.rows["events of all files"]["read"] == 6
    assert read.rows["events of all files"]["copy of an amount"] == 1
    assert read.unmapped == {"Mr Smith's hat": 1} and read.rare_names == ["Mr Smith's hat"]


def test_a_listed_name_that_no_table_has_is_named(tmp_path):
    read = read_cells(tmp_path, "K", [4], "{Kreatinin: creatinine, K: }")
    assert "No table has Kreatinin" in read.alerts and list(read.unmapped) == ["K"]


def test_ids_of_another_kind_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"No Encounter of flowsheet.csv is in the stays table"):
        read_export(tmp_path, events=EVENTS.replace("ENC-", ""))


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(census, "MOST_NAMES", 1)
    with pytest.raises(InputError, match="Check that it holds names"):
        read_export(tmp_path, dataset=DATASET.replace("Name, value: Result", "Result, value: Name"))
    monkeypatch.setattr(event_reading, "MOST_COLUMNS", 3)
    with pytest.raises(InputError, match="the most that a wide table may have"):
        read_cohort([1])
    monkeypatch.setattr(records, "MOST_STAYS", 1)
    with pytest.raises(InputError, match="the most that a stays table may have"):
        read_export(tmp_path)
