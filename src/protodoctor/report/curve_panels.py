"""The panels of the curves, and their tables, from counts as they may be shown."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from protodoctor.metrics.calibration import benefit_of_counts
from protodoctor.report.blocks import Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import WITHHELD
from protodoctor.report.drawing import GREY

COLOURS = ["#0b2545", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
LINES = ["-", "--", ":"]
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": (0, (1, 2)), "linewidth": 1, "zorder": 0}


def _percent(share: float, position: float = 0) -> str:
    return f"{100 * share:g}%"


@dataclass(frozen=True)
class CurvePanels:
    """`points` are what `curve_points` gave, and `labels` name the models to draw."""

    points: pl.DataFrame
    labels: dict[str, str]
    context: ReportContext

    @cached_property
    def styles(self) -> dict[str, dict[str, Any]]:
        """The first models get whole lines, and are drawn on top."""
        return {
            model: {
                "color": COLOURS[place % len(COLOURS)],
                "linestyle": LINES[place // len(COLOURS) % len(LINES)],
                "linewidth": 1.3 if place < len(COLOURS) else 0.9,
                "zorder": 2 - place / len(self.labels),
            }
            for place, model in enumerate(self.labels)
        }

    @cached_property
    def totals(self) -> list[int]:
        """All samples, and those with the outcome."""
        exact = self.points.select(pl.col("samples", "positive").max()).row(0)
        return list(self.context.disclosure.rounded(exact))

    def _each(self, curve: str) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
        """Yield each model with its risks, and its samples and positives as they may be shown."""
        disclosure = self.context.disclosure
        for model in self.labels:
            own = self.points.filter(model=model, curve=curve)
            if curve == "ranking":  # of the points that round alike, keep the one that moves least
                own = own.with_columns(shown=disclosure.rounded(own["positive"]))
                shift = (pl.col("positive") - pl.col("shown")).abs()
                own = own.filter(shift == shift.min().over("shown"), pl.col("shown") > 0)
            counts = [disclosure.rounded(own[name].to_numpy()) for name in ("samples", "positive")]
            yield model, own["risk"].to_numpy(), counts[0], counts[1]

    def roc(self, axes: Axes) -> None:
        every, positives = self.totals
        for model, _, flagged, found in self._each("ranking"):
            false = (flagged - found) / (every - positives)
            axes.plot(np.r_[0, false, 1], np.r_[0, found / positives, 1], **self.styles[model])
        axes.axline((0, 0), slope=1, **GUIDE)
        axes.set(title="ROC", xlabel="False positive rate", ylabel="Sensitivity")

    def precision(self, axes: Axes) -> None:
        every, positives = self.totals
        for model, _, flagged, found in self._each("ranking"):
            axes.plot(found / positives, found / flagged, **self.styles[model])
        axes.axhline(positives / every, **GUIDE)
        axes.set(title="Precision and recall", xlabel="Sensitivity", ylabel="Precision")
        axes.set(xlim=(0, 1.02), ylim=(0, 1.02))

    def calibration(self, axes: Axes) -> None:
        for model, risks, samples, positive in self._each("calibration"):
            shares = self.context.disclosure.fraction(positive, samples)
            known = ~np.isnan(shares)
            axes.plot(risks[known], shares[known], marker="o", markersize=3, **self.styles[model])
        axes.axline((0, 0), slope=1, **GUIDE)
        reach = min(1.02, max(axes.get_xlim()[1], axes.get_ylim()[1]))
        observed = textwrap.fill(f"Share who {self.context.task.words.positive}", 40)
        axes.set(title="Calibration", xlabel="Mean risk", ylabel=observed)
        axes.set(xlim=(0, reach), ylim=(0, reach))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(_percent)

    def calibration_table(self) -> Table:
        disclosure, words = self.context.disclosure, self.context.task.words
        rows = [
            [
                self.labels[model],
                f"{risk:.1%}",
                disclosure.share(found, size),
                disclosure.count(size),
            ]
            for model, *bands in self._each("calibration")
            for risk, size, found in zip(*bands, strict=True)
        ]
        size_name = "Hours" if self.context.task.hourly else "Stays"
        columns = ["Model", "Mean risk", f"Share who {words.positive}", size_name]
        return Table(title="The points as a table", columns=columns, rows=rows)

    @cached_property
    def benefits(self) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray]:
        """The thresholds, each model's net benefit, and that of flagging everyone."""
        (every, positives), by_model = self.totals, {}
        for model, thresholds, flagged, found in self._each("decision"):
            benefit = benefit_of_counts(found, flagged, every, thresholds)
            is_hidden = (found == 0) & self.context.disclosure.rounds
            by_model[model] = np.where(is_hidden, np.nan, benefit)
        return thresholds, by_model, benefit_of_counts(positives, every, every, thresholds)

    def decision(self, axes: Axes) -> None:
        (thresholds, by_model, everyone), (every, positives) = self.benefits, self.totals
        for model, benefit in by_model.items():
            axes.plot(thresholds, benefit, **self.styles[model])
        guides = [*axes.plot(thresholds, everyone, **GUIDE), axes.axhline(0, color=GREY, lw=0.8)]
        axes.legend(guides, ["Flag everyone", "Flag nobody"], loc="upper right")
        axes.set(title="Decision curve", xlabel="Risk threshold", ylabel="Net benefit")
        axes.set_ylim(-0.2 * positives / every, 1.1 * positives / every)
        axes.xaxis.set_major_formatter(_percent)

    def decision_table(self) -> Table:
        thresholds, by_model, everyone = self.benefits
        benefits = np.column_stack([everyone, *by_model.values()])
        rows = [
            [_percent(threshold), *(WITHHELD if np.isnan(b) else f"{b:.4f}" for b in line)]
            for threshold, line in zip(thresholds, benefits, strict=True)
        ]
        columns = ["Threshold", "Flag everyone", *self.labels.values()]
        return Table(title="The net benefits as a table", columns=columns, rows=rows)
