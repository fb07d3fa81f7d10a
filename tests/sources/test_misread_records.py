"""Records that are easy to misread, planted in MIMIC-IV's tables and read under `corrected`."""

import polars as pl
import pytest
from invented import at, column, counts, extract, read

from protodoctor.sources.cleaning import as_known, known_by

DAY = 24
SATURATION, GLUCOSE = "Oxygen saturation", "Glucose"


def stay(chart=(), lab=(), output=(), leaves=200, dies=None, dod=None, flag=0, los=72, back=None):
    """Return a stay's rows, by table. An event is (hour, item, value) and perhaps more fields."""

    def events(rows):
        return [
            {"charttime": at(hour), "itemid": item, "value": str(value), "valueuom": None}
            | {"valuenum": None if isinstance(value, str) else value}
            | dict(*more)
            for hour, item, value, *more in rows
        ]

    first = {"admittime": at(-2), "dischtime": at(leaves), "deathtime": at(dies)}
    admissions = [first | {"ethnicity": "WHITE", "hospital_expire_flag": flag}]  # as in release 1.0
    if back:
        admissions.append({"admittime": at(back), "dischtime": at(back + 50), "later": 1000})
    day = dod and at(dod).date()
    return {
        "patients": [{"gender": "F", "anchor_age": 60, "anchor_year": 2150, "dod": day}],
        "admissions": admissions,
        "icustays": [
            {"first_careunit": "A", "last_careunit": "B", "intime": at(0), "los": los / DAY}
        ],
        "chartevents": events([(1, 220045, 80), *chart]),
        "labevents": events(lab),
        "outputevents": [
            {k: v for k, v in row.items() if k != "valuenum"} for row in events(output)
        ],
    }


def specimen(hour, kind, number, item, value):
    same = {"specimen_id": number}
    return [(hour, item, value, same), (hour, 52033, kind, same)]


def stored(hour):
    return {"storetime": at(hour)}


# Stays begin at noon, so hour 200 is 20:00, and that day's noon is hour 192.
STAYS = {
    "dies after a discharge time that is too early": stay(leaves=205, dies=207, dod=207, flag=1),
    "has only the flag": stay(flag=1),
    "dies at home on the day of discharge": stay(leaves=198, dod=200),
    "dies at home two days later": stay(dod=245),
    "dies in the unit": stay(leaves=72, dies=72, flag=1),
    "has only the flag, and left with the unit": stay(leaves=72, flag=1),
    "has only the flag, and left inside the window": stay(leaves=40, flag=1),
    "comes back on day 30": stay(back=200 + 30 * DAY),
    "comes back after day 30": stay(back=201 + 30 * DAY),
    "dies, and comes back as a donor": stay(dies=200, flag=1, back=201),
    "stays 30 hours": stay(los=30),
    "venous": stay(
        chart=[(4, 220277, 98), (5, 220277, 97), (7, 220274, 7.2)],
        lab=[
            *specimen(5, "VEN.", 1, 50817, 55),
            *specimen(6, "MIX.", 2, 50821, 38),
            *specimen(6, "ART.", 3, 50821, 35),
            *specimen(7, "CENTRAL VENOUS.", 4, 50820, 7.2),
            (8, 50817, 96),
        ],
    ),
    "stored late": stay(
        chart=[(47.5, 220621, 410), (47.5, 225664, 150, stored(50)), (47, 220045, 99, stored(49))],
        lab=[(47.5, 50931, 410, stored(52)), (10, 50931, 120, stored(14)), (11, 50809, 130)],
    ),
    "measured before admission": stay(
        chart=[(-0.01, 226730, 172), (-0.01, 226512, 81), (-3, 226512, 90), (-0.01, 220045, 60)]
    ),
    "measured long before admission": stay(chart=[(-25, 226512, 81)]),
    "added": stay(
        lab=[(2, 51003, "<0.01"), (2, 50813, 4.2)],
        output=[(3, 226559, 280), (3, 226564, 90), (3, 227489, 3000)],
    ),
    "ventilator's counts": stay(chart=[(2, 224689, 6), (3, 224690, 20)]),
}
ADDED = ("pao2", "lactate", "TroponinT", "Urine")


def number(name):
    return 1 + list(STAYS).index(name)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    for table in STAYS["added"]:
        rows = [
            {"subject_id": n, "hadm_id": n + row.pop("later", 0), "stay_id": n} | row
            for n, tables in enumerate(STAYS.values(), start=1)
            for row in map(dict, tables[table])
        ]
        pl.DataFrame(rows, infer_schema_length=None).write_csv(folder / f"{table}.csv")
    return folder


@pytest.fixture(scope="module")
def cohort(data):
    return extract(data, data / "48h", "corrected", source="mimic4", added=ADDED)


@pytest.fixture(scope="module")
def whole_stays(data):
    stays, events, _ = read(data, data / "whole", "corrected", None, "mimic4")
    return pl.read_parquet(stays), pl.read_parquet(events)


def values(cohort, name, variable):
    return cohort.events.filter(stay_id=number(name), variable=variable)["value"].to_list()


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("dies after a discharge time that is too early", (1, 207, 0, 0)),
        ("has only the flag", (1, 200, 0, 0)),
        ("dies at home on the day of discharge", (0, 198, 0, 0)),
        ("dies at home two days later", (0, 240, 0, 0)),
        ("dies in the unit", (1, 72, 1, 0)),
        ("has only the flag, and left with the unit", (1, 72, 1, 0)),
        ("comes back on day 30", (0, None, 0, 1)),
        ("comes back after day 30", (0, None, 0, 0)),
        ("dies, and comes back as a donor", (1, 200, 0, 0)),
    ],
)
def test_deaths_and_readmissions(whole_stays, name, facts):
    row = whole_stays[0].filter(stay_id=number(name))
    assert row.select("mortality", "death_hours", "icu_mortality", "readmission").row(0) == facts


def test_a_cohort_is_whoever_is_alive_in_the_unit_at_its_hour(data, cohort):
    gone = {number("stays 30 hours"), number("has only the flag, and left inside the window")}
    everyone = set(map(number, STAYS))
    assert set(cohort.stays["stay_id"]) == everyone - gone
    earlier = extract(data, data / "24h", "corrected", hours=24, source="mimic4")
    assert set(earlier.stays["stay_id"]) == everyone


def test_venous_blood_is_not_arterial(cohort):
    assert values(cohort, "venous", SATURATION) == [98, 97, 96]
    assert values(cohort, "venous", "pao2") == [35]
    assert values(cohort, "venous", "pH") == []
    assert counts(cohort, "counts")["values"][SATURATION]["not arterial blood"] == 1


def test_a_result_is_not_known_before_it_is_stored_and_cannot_win_a_tie(cohort, whole_stays):
    assert values(cohort, "stored late", GLUCOSE) == [120, 130, 150]
    assert values(cohort, "stored late", "Heart Rate") == [80, 99]
    events = whole_stays[1].filter(stay_id=number("stored late"), variable=GLUCOSE)
    assert known_by(events, 13)["value"].to_list() == [130]
    assert known_by(events, 52)["value"].to_list() == [120, 130, 410]


def test_hour_by_hour_a_result_arrives_when_it_is_stored_unless_it_is_outdated(whole_stays):
    events = as_known(whole_stays[1]).filter(stay_id=number("stored late"), variable=GLUCOSE)
    assert events.select("hours", "value").rows() == [(11, 130), (47.5, 150), (52, 410)]


def test_height_and_weight_from_just_before_admission_count(cohort):
    def size(name):
        return cohort.stays.filter(stay_id=number(name)).select("height", "weight").row(0)

    assert size("measured before admission") == (172, 81)
    assert size("measured long before admission") == (None, None)
    assert values(cohort, "measured before admission", "Heart Rate") == [80]


def test_added_variables(cohort):
    assert values(cohort, "added", "lactate") == [4.2]
    assert values(cohort, "added", "troponin_t") == [0.01]
    assert values(cohort, "added", "urine_output") == [370]


def test_the_breaths_that_a_ventilated_patient_starts_are_not_the_rate(cohort):
    assert values(cohort, "ventilator's counts", "Respiratory rate") == [20]


def test_each_stay_of_an_admission_gets_the_results_of_its_own_time(hospital):
    hospital.stay(1).stay(2, admission=101, patient=1001, silent=True)
    hospital.rows["ICUSTAYS"][1][7] = at(100)
    hospital.lab(50931, "110", 3).lab(50931, "220", 103).lab(50931, "330", 80)
    cohort = hospital.extract("corrected")
    assert cohort.events.filter(variable=GLUCOSE).select("stay_id", "hours", "value").rows() == [
        (1, 3, 110),
        (2, 3, 220),
    ]
    assert column(cohort, "mask->Respiratory rate", stay=1) == [0] * 48
    tally = counts(cohort, "counts")["rows"]["LABEVENTS"]
    assert tally["read"] == tally["kept"] == 3  # the one at hour 80 is in the day before stay 2


def test_mimic3_tells_a_specimen_by_its_time(hospital):
    hospital.stay(1).lab(50817, "55", 1).lab(50800, "MIX", 1).lab(50817, "95", 2)
    assert hospital.lab(50800, "ART", 2).values(SATURATION, "corrected") == [95]
