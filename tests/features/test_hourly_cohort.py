"""The samples of the hourly tasks, against the reference's and on invented stays."""

import numpy as np
import polars as pl
import pytest
from invented import HEART_RATE, extract

from protodoctor.core.errors import InputError
from protodoctor.features.trends import TRENDS


def test_decompensation_equals_the_reference(shared, tmp_path):
    cohort = extract(shared / "mimic3-demo", tmp_path, hours=None, task="decompensation")
    theirs = pl.read_csv(shared / "mimic3-demo-expected/decompensation.csv.gz")
    assert cohort.samples.rows() == sorted(theirs.select("stay_id", "hours", "label").rows())
    assert (len(cohort), cohort.labels.sum(), cohort.stays.height) == (10_863, 456, 111)


@pytest.mark.parametrize("protocol", ["benchmark", "corrected"])
def test_a_sample_is_an_hour_alive_in_the_unit_after_a_measurement(hospital, protocol):
    hospital.stay(1, hours=40, death=30.5).stay(2, hours=8.9).stay(3, hours=4.5)
    hospital.stay(4, hours=9, silent=True).chart(HEART_RATE, "80", 7, stay=4, admission=104)
    hospital.stay(5, hours=9, silent=True)
    cohort = hospital.extract(protocol, hours=None, task="decompensation")
    expected = [(1, hour, int(hour > 6.5)) for hour in range(5, 31)]
    expected += [(2, hour, 0) for hour in range(5, 9)] + [(4, 8, 0), (4, 9, 0)]
    assert cohort.samples.rows() == expected
    assert cohort.stays["event_hours"].to_list() == [30.5, None, None]
    flow = cohort.facts["flow"]
    assert [flow[step]["stays"] for step in ("all", "present", "eligible")] == [5, 4, 3]


def test_hourly_mortality_at_the_windows_end_reads_the_windows_trends(hospital):
    hospital.stay(1, hours=60, death=100).stay(2, hours=50)
    for hour in np.arange(0, 60, 1.7):
        hospital.chart(HEART_RATE, str(60 + round(hour) % 13), hour)
    window = hospital.extract("corrected").trends
    hourly = hospital.extract("corrected", hours=None, task="mortality-hourly")
    assert hourly.samples.group_by("stay_id", "label").len().sort("stay_id").rows() == [
        (1, 1, 60),
        (2, 0, 50),
    ]
    at_48 = hourly.take(np.flatnonzero(hourly.sample_hours == 48))
    np.testing.assert_array_equal(at_48.trends[..., : len(TRENDS)], window)


def test_where_chooses_stays_and_hours_and_refuses_what_changes(hospital):
    hospital.stay(1, hours=8, age=70).stay(2, hours=8, age=30)
    options = {"hours": None, "task": "mortality-hourly"}
    cohort = hospital.extract("corrected", where="age > 65 AND hours >= 7", **options)
    assert cohort.samples.rows() == [(1, 7, 0), (1, 8, 0)]
    with pytest.raises(InputError, match="changes over a stay"):
        hospital.extract("corrected", where="weight > 65", **options)
