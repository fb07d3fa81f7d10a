"""Rounding, and the curves that are drawn from rounded counts."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from protodoctor.cohorts.tasks import load_tasks
from protodoctor.evaluation.curves import curve_points
from protodoctor.evaluation.risks import Risks
from protodoctor.metrics.calibration import net_benefit
from protodoctor.report.context import ReportContext
from protodoctor.report.curves import curve_pictures
from protodoctor.report.disclosure import Disclosure

ROUNDED = Disclosure(rounds=True)
ORIGIN = dict.fromkeys(["source", "title", "credit", "split"], "x")
CONTEXT = ReportContext(**ORIGIN, credentialed=True, task=load_tasks()["mortality"])


def test_no_two_counts_or_a_share_pin_their_difference_down():
    """Every text that a part, its whole and the rest can give fits several of each."""
    rests, parts = {}, {}
    for whole in range(130):
        for part in range(whole + 1):
            counts = (ROUNDED.count(number) for number in (whole, part, whole - part))
            shown = (*counts, ROUNDED.share(part, whole))
            rests.setdefault(shown, set()).add(whole - part)
            parts.setdefault(shown, set()).add(part)
    for possible in (*rests.values(), *parts.values()):
        assert len(possible) > 1 or min(possible) >= 10


@given(st.integers(0, 10**6), st.integers(1, 10**6))
def test_open_data_is_shown_as_it_is(part, rest):
    exact = Disclosure(rounds=False)
    assert exact.count_and_share(part, part + rest) == f"{part:,} ({part / (part + rest):.1%})"
    assert exact.allows_scores(1, 2)


def test_scores_need_ten_of_each_outcome():
    allowed = [ROUNDED.allows_scores(positive, 40) for positive in (9, 10, 30, 31)]
    assert allowed == [False, True, True, False]


def invented_risks(models=1):
    rng = np.random.default_rng(0)
    risks = rng.beta(1, 5, 3004)
    labels = (rng.random(len(risks)) < risks).astype(int)
    return Risks(pl.DataFrame({"label": labels}), {f"_{n}": [risks] for n in range(models)})


def drawn(monkeypatch, risks, context):
    """Return each panel of the curves by its title."""
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    curve_pictures(curve_points(risks), {name: name for name in risks.by_model}, "c", context)
    return {axes.get_title(): axes for figure in figures for axes in figure.axes}


def test_the_curves_are_those_of_the_risks(monkeypatch):
    risks = invented_risks()
    labels, (scores,) = risks.labels, risks.by_model["_0"]
    panels = drawn(monkeypatch, risks, CONTEXT.restricted)
    false, true, _ = roc_curve(labels, scores, drop_intermediate=False)
    corners = set(zip(false.round(9), true.round(9), strict=True))
    points = panels["ROC"].lines[0].get_xydata().round(9)
    assert len(points) > 40
    assert set(map(tuple, points)) <= corners
    thresholds, benefits = panels["Decision curve"].lines[0].get_data()
    assert benefits == pytest.approx(net_benefit(labels, scores, thresholds))
    predicted, observed = panels["Calibration"].lines[0].get_data()
    assert np.abs(predicted - observed).mean() < 0.05  # the outcomes were drawn from the risks


def test_shared_curves_move_in_tens_and_leave_no_model_out(monkeypatch):
    risks = invented_risks(models=9)
    roc = drawn(monkeypatch, risks, CONTEXT)["ROC"]
    positives, every = ROUNDED.rounded([risks.labels.sum(), len(risks.labels)])
    counts = roc.lines[0].get_xydata() * [every - positives, positives]
    assert (counts.round(6) % 10 == 0).all()
    assert [text.get_text() for text in roc.figure.legends[0].texts] == list(risks.by_model)
    assert len({(line.get_color(), line.get_linestyle()) for line in roc.lines[:9]}) == 9


def test_equal_risks_are_never_told_apart():
    labels = np.repeat([1, 0, 1, 0], [70, 30, 40, 160])
    risks = Risks(pl.DataFrame({"label": labels}), {"m": [np.repeat([0.7, 0.2], [100, 200])]})
    points = curve_points(risks).select("curve", "samples", "positive")
    assert points.filter(curve="ranking").drop("curve").rows() == [(100, 70), (300, 110)]
    assert points.filter(curve="calibration").drop("curve").rows() == [(200, 40), (100, 70)]
