"""ROC, precision-recall, calibration and decision curves, from bins of test stays."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from protodoctor.metrics.calibration import net_benefit
from protodoctor.report.disclosure import SMALLEST_COUNT
from protodoctor.report.drawing import GREY, draw_absence, new_figure, styled

COLOURS = ["#0b2545", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00"]
THRESHOLDS = np.linspace(0.02, 0.6, 30)
FEWEST_BINS, CURVE_BINS, CALIBRATION_BINS = 5, 60, 10


@styled
def draw_curves(runs: pl.DataFrame, labels: dict[str, str], origin: str) -> Figure:
    """Draw each model's first seed. A bin holds enough stays that no point is one patient."""
    bins = runs["stay_id"].n_unique() // SMALLEST_COUNT
    if bins < FEWEST_BINS:
        return draw_absence("Not drawn: there are too few test stays.", origin)
    figure = new_figure(9.5, 8, origin)
    place = {"left": 0.08, "right": 0.98, "top": 0.96, "bottom": 0.1, "hspace": 0.28}
    roc, recall, calibration, decision = figure.subplots(2, 2, gridspec_kw=place).flat
    first = runs.filter(pl.col("seed") == pl.col("seed").min())
    for run, colour in zip(first.partition_by("model")[: len(COLOURS)], COLOURS, strict=False):
        y, risks = run.sort("risk", descending=True).select("label", "risk").to_numpy().T
        style = {"color": colour, "linewidth": 1.2, "label": labels[run["model"][0]]}
        ends = np.linspace(0, len(y), min(bins, CURVE_BINS) + 1).astype(int)
        found = np.r_[0, np.cumsum(y)][ends]
        roc.plot((ends - found) / (len(y) - y.sum()), found / y.sum(), **style)
        recall.plot(found[1:] / y.sum(), found[1:] / ends[1:], **style)
        parts = np.array_split(
            np.column_stack([risks, y]), min(bins // FEWEST_BINS, CALIBRATION_BINS)
        )
        calibration.plot(
            *np.transpose([part.mean(axis=0) for part in parts]), "o-", markersize=3, **style
        )
        enough = (risks >= THRESHOLDS[:, None]).sum(axis=1) >= SMALLEST_COUNT
        decision.plot(THRESHOLDS[enough], net_benefit(y, risks, THRESHOLDS[enough]), **style)
    guide = {"color": GREY, "linestyle": "--", "linewidth": 0.8}
    for axes in (roc, calibration):
        axes.axline((0, 0), slope=1, **guide)
    recall.axhline(y.mean(), **guide)
    (everyone,) = decision.plot(THRESHOLDS, net_benefit(y, np.ones(len(y)), THRESHOLDS), **guide)
    nobody = decision.axhline(0, color=GREY, linewidth=0.8)
    decision.legend([everyone, nobody], ["Flag everyone", "Flag nobody"])
    roc.set(title="ROC", xlabel="False positive rate", ylabel="Sensitivity")
    recall.set(
        title="Precision and recall", xlabel="Sensitivity", ylabel="Precision", ylim=(0, 1.02)
    )
    calibration.set(title="Calibration", xlabel="Mean risk", ylabel="Share who died")
    decision.set(title="Decision curve", xlabel="Risk threshold", ylabel="Net benefit")
    decision.set_ylim(-0.2 * y.mean(), 1.1 * y.mean())
    roc.legend(loc="lower right")
    return figure
