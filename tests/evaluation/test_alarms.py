"""The utility against the organisers' values, and the threshold against a known best one."""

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
