"""The utility against the organisers' values, and the threshold against a known best one."""

import tarfile

import numpy as np
import pytest

from protodoctor.metrics.alarms import choose_threshold, utility, utility_table


def test_the_worked_example():
    labels = np.array([0] * 14 + [1] * 10)
    alarm, silent = utility_table(np.zeros(24, int), labels)
    assert silent.sum() == pytest.approx(-10)
    assert alarm.sum() == pytest.approx(7.1)
    assert np.where(labels, alarm, silent).sum() == pytest.approx(5.0)
    assert np.maximum(alarm, silent).sum() == pytest.approx(7.5)


def test_the_sum_over_all_stays_is_normalised_once():
    stays = np.repeat([0, 1, 2], [30, 24, 12])
    labels = np.array([0] * 30 + [0] * 14 + [1] * 10 + [1] * 12)
    # The third stay is labelled from its first row, and its last two rows are too late to count.
    best, silent = 7.5 + 5, -10 - 10
    always = 30 * -0.05 + 7.1 + 5
    assert utility(stays, labels, np.ones(66)) == pytest.approx((always - silent) / (best - silent))
    assert utility(stays, labels, labels) == pytest.approx((5 + 5 - silent) / (best - silent))
    assert utility(stays, labels, np.zeros(66)) == 0


def by_the_table(labels, alarms):
    """Return one stay's raw utility, a row at a time, as the challenge's table gives it."""
    total = 0
    for row, alarm in enumerate(alarms):
        d = row - (labels.index(1) + 6) if 1 in labels else -13
        if d <= -13:
            total += -0.05 if alarm else 0
        elif d <= -6:
            total += (d + 12) / 6 if alarm else 0
        elif d <= 3:
            total += (3 - d) / 9 if alarm else -2 * (d + 6) / 9
    return total


def best_alarms(labels):
    return [1 in labels and -6 <= row - labels.index(1) <= 9 for row in range(len(labels))]


# The organisers' scores are of the whole sets, of which the shared data hold three quarters.
@pytest.mark.parametrize(
    ("site", "always", "as_labelled"), [("A", -0.310518, 0.868928), ("B", -1.058519, 0.877598)]
)
def test_real_records_score_as_the_table_says(shared, site, always, as_labelled):
    with tarfile.open(shared / f"physionet2019/training_set{site}.tar.gz", "r|gz") as archive:
        files = [archive.extractfile(own).read() for own in archive if own.name.endswith(".psv")]
    records = [[int(line[-1:]) for line in file.splitlines()[1:]] for file in files]
    silent = sum(by_the_table(own, [0] * len(own)) for own in records)
    best = sum(by_the_table(own, best_alarms(own)) for own in records)
    stays = np.arange(len(records)).repeat([len(own) for own in records])
    labels = np.concatenate(records)
    for alarms, published in ((np.ones_like, always), (np.copy, as_labelled)):
        raw = sum(by_the_table(own, alarms(own).tolist()) for own in records)
        score = utility(stays, labels, alarms(labels))
        assert score == pytest.approx((raw - silent) / (best - silent))
        assert score == pytest.approx(published, abs=0.02)


def test_the_best_f1_threshold_of_true_risks_is_half_the_best_f1():
    rng = np.random.default_rng(0)
    risks = 1 / (1 + np.exp(-rng.normal(-3, 1.5, 200_000)))
    labels = (rng.random(len(risks)) < risks).astype(int)
    threshold = choose_threshold(np.arange(len(risks)), labels, risks, by_utility=False)
    alarms = risks >= threshold
    assert threshold == pytest.approx(labels @ alarms / (labels.sum() + alarms.sum()), rel=0.1)


def test_the_utility_threshold_separates_what_can_be_separated():
    stays = np.repeat(np.arange(10), 24)
    labels = ((np.arange(240) % 24 >= 14) & (stays < 2)).astype(int)
    risks = np.where((np.arange(240) % 24 >= 8) & (stays < 2), 0.3, 0.01)
    threshold = choose_threshold(stays, labels, risks, by_utility=True)
    assert utility(stays, labels, risks >= threshold) == pytest.approx(1)
