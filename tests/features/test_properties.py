"""A stay's features depend on its own window and on nothing else."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import Hospital
from scipy.stats import skew

from protodoctor.features.summaries import summarise, summary_names

TEXTS = {
    211: ["80", "123", "98", "900"],
    763: ["70", "3", "81.5"],
    226730: ["170"],
    184: ["2 To pain", "None"],
    454: ["6 Obeys Commands"],
    723: ["4 Confused"],
}
charted = st.sampled_from([(item, text) for item, texts in TEXTS.items() for text in texts])
inside = st.lists(st.tuples(charted, st.sampled_from([0, 0.5, 1, 7.25, 23.9, 24])), max_size=25)
later = st.lists(st.tuples(charted, st.floats(24.01, 100)), min_size=1, max_size=10)


def features(rows, protocol, others=(), **outcome):
    """Return all that a model can read of stay 2, whose window is 24 hours."""
    with tempfile.TemporaryDirectory() as folder:
        hospital = Hospital(Path(folder)).stay(2, **outcome)
        for number, own in {2: rows, 1: others, 3: others}.items():
            if number != 2 and own:
                hospital.stay(number, age=30)
            for (item, text), hours in own:
                hospital.chart(item, text, hours, stay=number, admission=100 + number)
        cohort = hospital.extract(protocol, hours=24)
        row = cohort.stays["stay_id"].index_of(2)
        statics = cohort.stays.select(static.name for static in cohort.schema.statics).row(row)
        return (
            cohort.grid[row].tobytes(),
            summarise(cohort.series, cohort.schema)[row].tobytes(),
            statics,
        )


@pytest.mark.parametrize("protocol", ["benchmark", "corrected"])
@given(inside, inside, later, st.randoms(use_true_random=False))
def test_other_stays_row_order_outcome_and_the_future_change_nothing(
    protocol, rows, others, future, random
):
    mixed = rows + future
    random.shuffle(mixed)
    assert features(mixed, protocol, others, death=150, hours=150) == features(rows, protocol)


@given(st.dictionaries(st.integers(0, 48 * 60), st.integers(10, 300), min_size=1, max_size=30))
def test_summaries_match_numpy_and_scipy(rates):
    with tempfile.TemporaryDirectory() as folder:
        hospital = Hospital(Path(folder)).stay(1)
        for minute, rate in rates.items():
            hospital.chart(211, str(rate), minute / 60)
        cohort = hospital.extract()
        ours = dict(
            zip(
                summary_names(cohort.schema),
                summarise(cohort.series, cohort.schema)[0],
                strict=True,
            )
        )
    first, last = min(rates), max(rates)
    values = [rate for minute, rate in rates.items() if 4 * (last - minute) <= last - first]
    expected = [
        min(values),
        max(values),
        np.mean(values),
        np.std(values),
        skew(values) if np.ptp(values) else 0,
        len(values),
    ]
    found = [ours[f"HR-25%{name}"] for name in ("min", "max", "mean", "std", "skew", "len")]
    assert found == pytest.approx(expected, abs=1e-4)
    assert np.isnan(ours["pH+100%len"])
