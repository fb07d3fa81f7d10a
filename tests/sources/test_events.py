"""The `benchmark` protocol's events and grid, each rule at its boundary."""

import pytest
from invented import HEART_RATE, SECOND, column, counts

READINGS = [
    (
        "Capillary refill rate",
        115,
        None,
        {
            "Brisk": 0,
            "Normal <3 secs": 0,
            "Delayed": 1,
            "Abnormal >3 secs": 1,
            "Other/Remarks": None,
            "1": None,
        },
    ),
    ("Systolic blood pressure", 51, None, {"120/80": 120, "11647": 11647, "120/": None}),
    ("Diastolic blood pressure", 8368, None, {"120/80": 80, "61.5": 61.5}),
    ("Fraction inspired oxygen", 3420, "%", {"40": 0.4, "0.5": 0.005}),
    ("Fraction inspired oxygen", 727, "TORR", {"40": 40}),
    ("Glucose", 811, None, {"99": 99, "99.": 99, ".5": 0.5, "-5": None, "1e2": None, ">500": None}),
    ("Oxygen saturation", 646, None, {"1": 100, "0.97": 97, "1.01": 1.01, "+98": None}),
    ("pH", 780, None, {"7.41": 7.41, "7,41": None}),
    ("Height", 1394, None, {"70": 178, "25": 64, "75": 190}),
    ("Height", 226707, "Inch", {"70": 178}),
    ("Height", 226730, "cm", {"170.4": 170.4}),
    ("Temperature", 678, "Deg. F", {"78.9": 78.9, "79": 47 * 5 / 9}),
    ("Temperature", 676, "Deg. C", {"98.6": 37, "37": 37}),
    ("Weight", 3582, None, {"32": 2 * 0.453592}),
    ("Weight", 763, "OZ", {"32": 2 * 0.453592}),
    ("Weight", 226531, None, {"100": 45.3592}),
    ("Weight", 763, "LBS", {"100": 45.3592}),
    ("Weight", 763, "kg", {"100": 100}),
    ("Heart Rate", 211, None, {"-3": -3, " 80 ": 80, "nan": None, "inf": None}),
]


@pytest.mark.parametrize(("variable", "item", "unit", "texts"), READINGS)
def test_reading(hospital, variable, item, unit, texts):
    hospital.stay(1)
    for hour, text in enumerate(texts, start=1):
        hospital.chart(item, text, hour, unit)
    assert hospital.values(variable) == pytest.approx([v for v in texts.values() if v is not None])


def test_none_is_an_eye_score_and_unknown_text_is_counted(hospital):
    hospital.stay(1).chart(220739, "None").chart(220739, "Winking", 2).chart(618, "over 55 per min")
    assert hospital.values("Glascow coma scale eye opening") == ["None"]
    fates = counts(hospital.extract(), "counts")["values"]
    for variable in ("Respiratory rate", "Glascow coma scale eye opening"):
        assert fates[variable]["no number or known category"] == 1


def test_every_row_is_kept_or_counted(hospital):
    hospital.stay(1).stay(2, age=3, silent=True)
    hospital.chart(HEART_RATE, "61", 1, stay=None).chart(HEART_RATE, "62", 2, stay=7)
    hospital.chart(HEART_RATE, "63", 3, admission=None).chart(
        HEART_RATE, "64", 4, stay=2, admission=102
    )
    hospital.chart(HEART_RATE, "", 5).chart(HEART_RATE, "66", -365 * 24).chart(
        HEART_RATE, "67", None
    )
    hospital.chart(5, "68")
    assert hospital.values("Heart Rate") == [61]
    tally = counts(hospital.extract(), "CHARTEVENTS")["CHARTEVENTS"]
    assert (tally.pop("read"), tally.pop("kept")) == (9, 2)
    assert list(tally.values()) == [1] * 7


@pytest.mark.parametrize(
    ("variable", "item", "texts", "winner"),
    [
        ("Heart Rate", 211, ["98", "123"], 98),
        ("Mean blood pressure", 52, ["101", "99"], 99),
        ("Systolic blood pressure", 51, ["123", "98"], 123),
        ("Glucose", 811, ["98", "123", "high"], 123),
        ("Glascow coma scale total", 198, ["15", "3"], "3"),
        ("Glascow coma scale eye opening", 220739, ["To Pain", "Spontaneously"], "To Pain"),
    ],
)
def test_ties(hospital, variable, item, texts, winner):
    hospital.stay(1)
    for text in texts:
        hospital.chart(item, text)
    assert hospital.values(variable) == [winner]


def test_a_lab_ties_with_its_copy_in_the_chart(hospital):
    assert hospital.stay(1).chart(811, "140").lab(50931, "150").values("Glucose") == [150]


def test_bins_carry_forward_and_normal_values(hospital):
    hospital.stay(1).chart(52, "70", 0).chart(51, "100", 5)
    for hours, value in ((1, "62"), (0, "91"), (1 + SECOND, "63"), (48, "64")):
        hospital.chart(HEART_RATE, value, hours)
    cohort = hospital.extract()
    assert column(cohort, "Heart Rate") == [62] + [63] * 46 + [64]
    assert column(cohort, "mask->Heart Rate") == [1, 1] + [0] * 45 + [1]
    assert column(cohort, "Mean blood pressure") == [70] * 48
    assert column(cohort, "Systolic blood pressure") == [118] * 4 + [100] * 44
    assert column(cohort, "Glascow coma scale verbal response->5 Oriented") == [1] * 48


def test_a_decimal_after_60_000_whole_numbers(hospital):
    hospital.stay(1).rows["CHARTEVENTS"] += [
        hospital.chart(5, "7").rows["CHARTEVENTS"][-1]
    ] * 60_000
    assert hospital.chart(780, "7.4").values("pH") == [7.4]


def test_quotes_and_line_breaks_deep_inside_a_file(hospital):
    hospital.stay(1).chart(5, 'said "no",\n101,1,211,2150-06-01 13:00:00,200,,,\nthen slept')
    hospital.rows["CHARTEVENTS"] += hospital.rows["CHARTEVENTS"][-1:] * 40_000
    assert hospital.chart(HEART_RATE, "80").values("Heart Rate") == [80]
    assert counts(hospital.extract(), "CHARTEVENTS")["CHARTEVENTS"]["read"] == 40_003
