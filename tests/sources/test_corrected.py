"""Each fault of the benchmark: present under `benchmark`, and mended under `corrected`."""

import pytest
from invented import HEART_RATE, SECOND, column

TOTAL = "Glascow coma scale total"
# The variable, its rows of (item, text), then its values under each protocol.
FAULTS = {
    "limits": (
        "Systolic blood pressure",
        [(51, "11647"), (51, "19.9"), (51, "20"), (51, "400")],
        [11647, 19.9, 20, 400],
        [20, 400],
    ),
    "negative pressure": ("Mean blood pressure", [(52, "-8")], [-8], []),
    "pH of other fluids": (
        "pH",
        [(50831, "7"), (51094, "6"), (51491, "5"), (50820, "7.3")],
        [7, 6, 5, 7.3],
        [7.3],
    ),
    "urine glucose": ("Glucose", [(51478, "250")], [250], []),
    "CareVue FiO2": ("Fraction inspired oxygen", [(190, "0.5")], [], [0.5]),
    "FiO2 as a fraction": (
        "Fraction inspired oxygen",
        [(223835, "1"), (223835, "21")],
        [0.01, 0.21],
        [1, 0.21],
    ),
    "height": ("Height", [(920, "70")], [], [178]),
    "weight": ("Weight", [(762, "70")], [], [70]),
    "refill": (
        "Capillary refill rate",
        [(223951, "Normal <3 Seconds"), (224308, "Abnormal >3 Seconds")],
        [],
        [0, 1],
    ),
    "diastolic": ("Diastolic blood pressure", [(227242, "70")], [], [70]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_item_maps_and_limits(hospital, fault):
    variable, rows, faulty, mended = FAULTS[fault]
    hospital.stay(1)
    for hour, (item, text) in enumerate(rows, start=1):
        hospital.chart(item, text, hour)
    assert hospital.values(variable, "benchmark") == faulty
    assert hospital.values(variable, "corrected") == mended


def test_a_metavision_coma_does_not_read_as_15(hospital):
    hospital.stay(1).chart(220739, "None").chart(223901, "No response").chart(
        223900, "No Response-ETT"
    )
    assert column(hospital.extract("benchmark"), f"{TOTAL}->15") == [1] * 48
    assert column(hospital.extract("corrected"), TOTAL) == [3] * 48


def test_only_a_whole_triple_replaces_the_charted_total(hospital):
    hospital.stay(1).chart(198, "15").chart(184, "2 To pain").chart(454, "5 Localizes Pain").chart(
        723, "1.0 ET/Trach"
    )
    hospital.chart(198, "12", 2).chart(184, "2 To pain", 2).chart(454, "5 Localizes Pain", 2).chart(
        723, "4 Confused", 2.5
    )
    assert hospital.values(TOTAL, "corrected") == [8, 12]


def test_the_spelling_does_not_give_the_era_away(hospital):
    hospital.stay(1).chart(184, "2 To pain").stay(2).chart(220739, "To Pain", stay=2, admission=102)
    faulty, mended = (hospital.extract(protocol).grid for protocol in ("benchmark", "corrected"))
    assert (faulty[0] != faulty[1]).any()
    assert (mended[0] == mended[1]).all()


def test_flagged_errors_go_and_an_empty_flag_is_none(hospital):
    hospital.stay(1).chart(HEART_RATE, "61", 1, error=1).chart(HEART_RATE, "62", 2, error=0).chart(
        HEART_RATE, "63", 3
    )
    assert hospital.values("Heart Rate", "benchmark") == [61, 62, 63]
    assert hospital.values("Heart Rate", "corrected") == [62, 63]


def test_ties_compare_plausible_numbers(hospital):
    hospital.stay(1).chart(HEART_RATE, "98").chart(HEART_RATE, "123").chart(HEART_RATE, "301")
    assert hospital.values("Heart Rate", "benchmark") == [98]
    assert hospital.values("Heart Rate", "corrected") == [123]


def test_deaths_inside_the_window_are_counted_out(hospital):
    hospital.stay(1, death=39).stay(2, death=48).stay(3, death=48 + SECOND).stay(4)
    assert (hospital.ids("benchmark"), hospital.ids("corrected")) == ([1, 2, 3, 4], [3, 4])
    flow = hospital.extract("corrected").facts["flow"]
    assert flow["measured"]["stays"] - flow["alive"]["stays"] == 2
