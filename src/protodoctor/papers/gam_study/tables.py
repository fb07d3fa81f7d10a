"""The GAM study's tables of scores, selected features and settings."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from protodoctor.papers.gam_study.design import TABLES, Study
from protodoctor.papers.gam_study.sample import Sample
from protodoctor.papers.gam_study.scores import GAPS, METRICS
from protodoctor.report.blocks import Table

TASKS = {"mortality": "Mortality", "los3": "Stay over 3 days", "los7": "Stay over 7 days"}
TITLES = {5: "All features", 6: "Compact sets with age, sex and ethnicity", 7: "Compact sets alone"}
PAPERS_LIST = "the paper's list, optimistic"
NOTES = [
    "Percentage points: the mean over held-out folds. AUPRC is average precision. A gap is the "
    "best black box less the best model of the other kind, with a paired 95% bootstrap interval "
    "over patients.",
    "Auto sets are selected afresh inside each fold. The paper chose its own lists on rows that "
    "it also tested on, so on MIMIC-III their scores are optimistic.",
]


def task_label(task: str) -> str:
    return TASKS.get(task, task)


@dataclass(frozen=True)
class StudyResults:
    study: Study
    sample: Sample
    summary: dict[str, Any]  # by task/set/model
    published: pl.DataFrame | None

    def cell(self, task: str, kind: str, model: str) -> dict[str, Any]:
        return dict(self.summary.get(f"{task}/{kind}/{model}", {}))

    def set_name(self, kind: str) -> str:
        chosen = [""] * self.study.selection.keep
        listed = next(iter(self.study.selection.published.values()))
        name = f"D{len(self.sample.features(kind, chosen, listed))}-{kind}"
        return f"{name} ({PAPERS_LIST})" if kind.startswith("Published") else name

    def absence(self, task: str) -> str:
        return f"Empty: {self.sample.empty[task]}" if task in self.sample.empty else ""

    def scores(self, number: int) -> Table:
        """Return Table 5, 6 or 7."""
        rows = []
        for kind, reference in TABLES[number].items():
            lines = {name: m.label for name, m in self.study.models.items() if kind in m.sets}
            costs = {n: t for n, t in lines.items() if self.study.models[n].family == "variant"}
            lines |= {f"gap to {name}": f"Gap to the best {name}" for name in GAPS}
            lines |= {f"cost of {name}": f"Cost of {label}" for name, label in costs.items()}
            for name, label in lines.items():
                cells = [
                    text
                    for task in self.study.tasks
                    for metric in METRICS
                    for text in self._texts(task, kind, name, metric, reference)
                ]
                rows.append([self.set_name(kind), label, *cells])
        columns = [
            f"{task_label(task)}, {metric.upper()}{ending}"
            for task in self.study.tasks
            for metric in METRICS
            for ending in ["", ", published"][: 1 + (self.published is not None)]
        ]
        brackets = {
            5: "Brackets hold the sd over folds.",
            6: "Brackets hold the change from Table 5. The smooth EBM's coma score can only lower "
            "the risk as it rises; its cost is the plain EBM's score less its own.",
            7: "Brackets hold the change from the matching block of Table 6.",
        }
        return Table(
            name=f"tabular-{number}",
            title=f"Table {number}. {TITLES[number]}",
            columns=["Features", "Model", *columns],
            rows=rows,
            notes=[f"{NOTES[0]} {brackets[number]}", *NOTES[1:] * (number > 5)],
        )

    def _texts(self, task: str, kind: str, name: str, metric: str, base: str | None) -> list[str]:
        cell, text = self.cell(task, kind, name), self.absence(task)
        if "folds" in cell:
            text = f"{100 * cell[metric][0]:.1f}"
            if base is None:
                text += f" ({100 * np.std([fold[metric] for fold in cell['folds']]):.1f})"
            elif other := self.cell(task, base, name):
                text += f" ({100 * (cell[metric][0] - other[metric][0]):+.1f})"
        elif cell:
            text = "{:+.1f} ({:+.1f}, {:+.1f})".format(*(100 * x for x in cell[metric]))
        if self.published is None:
            return [text]
        printed = self.published.filter(
            task=task, set=kind.replace("Published", "Auto"), model=name
        )
        return [text, "".join(f"{number:.1f}" for number in printed[metric])]

    def selected(self, selections: list[dict[str, Any]]) -> Table:
        rows = [["All", "Hand-picked", ", ".join(self.sample.features("Man", [], []))]]
        for task in self.study.tasks:
            folds = [s["steps"] for s in selections if s["task"] == task and s["steps"]]
            counts = Counter(f for s in folds for f in s[self.study.selection.keep - 1]["features"])
            chosen = ", ".join(f"{feature} ({count})" for feature, count in counts.most_common())
            listed = ", ".join(self.study.selection.published.get(task, []))
            rows.append([task_label(task), "Selected here", self.absence(task) or chosen])
            rows.append([task_label(task), "The paper's list", listed])
        return Table(
            name="tabular-11",
            title="Table 11. The compact feature sets",
            columns=["Task", "Set", "Features"],
            rows=rows,
            notes=[
                f"Brackets: in how many of the {self.study.folds} folds a feature was chosen. "
                "-10% is the last tenth of the span of a variable's measurements, +10% the first."
            ],
        )

    def settings(self) -> Table:
        rows = []
        for key, cell in self.summary.items():
            task, kind, name = key.split("/")
            if "folds" in cell and kind in ("None-Sens", "Man-Sens"):
                words = Counter(
                    ", ".join(f"{k} {v}" for k, v in fold["setting"].items()) or "its preset"
                    for fold in cell["folds"]
                )
                setting, count = words.most_common(1)[0]
                label = self.study.models[name].label
                rows.append([task_label(task), self.set_name(kind), label, setting, str(count)])
        return Table(
            name="tabular-settings",
            title="The setting that tuning chose most often",
            columns=["Task", "Features", "Model", "Setting", "Folds"],
            rows=rows,
            notes=[
                "The search is not exhaustive. Settings that trail on part of the rows are "
                "dropped, and a path of tree counts or penalties ends when it stalls or falls."
            ],
        )

    def survivors(self) -> Table:
        rows = [
            [task_label(task), model.label, *(f"{100 * np.mean(a):.1f}" for a in (every, alive))]
            for task in self.study.tasks
            for name, model in self.study.models.items()
            if (folds := self.cell(task, "None-Sens", name).get("folds"))
            and all("survivors" in fold for fold in folds)
            for every, alive in [([f["auroc"] for f in folds], [f["survivors"] for f in folds])]
        ]
        return Table(
            name="tabular-survivors",
            title="Length of stay, scored on survivors alone",
            columns=["Task", "Model", "AUROC, all stays", "AUROC, survivors"],
            rows=rows,
            notes=["An early death counts as a short stay. These are the models of Table 5."],
        )

    def appendix(self, name: str, title: str, scores: pl.DataFrame, balancing: bool) -> Table:
        """Return each method's mean score, and how far it is from mean imputation's."""
        rows = []
        labels = {n: m.label for n, m in self.study.models.items() if m.family != "variant"}
        for task in self.study.tasks:
            own = scores.filter(task=task)
            base = dict(own.filter(method="mean").select("model", "auroc").rows())
            own = own.filter(
                pl.col("ratio").is_not_null().eq(balancing) | (pl.col("method") == "mean")
            )
            if reason := self.absence(task):
                rows.append([task_label(task), reason, *[""] * (len(labels) + 1)])
            for (method, ratio), runs in own.group_by("method", "ratio", maintain_order=True):
                cells = [
                    f"{100 * area:.1f}"
                    if method == "mean"
                    else f"{100 * (area - base[model]):+.1f}"
                    for model, area in runs.select("model", "auroc").rows()
                ]
                words = "none" if balancing and method == "mean" else f"{method} {ratio or ''}"
                brier = f"{np.median(runs['brier'].to_numpy()):.3f}"
                rows.append([task_label(task), words.strip(), *cells, brier])
        return Table(
            name=name,
            title=title,
            columns=["Task", "Method", *labels.values(), "Median Brier score"],
            rows=rows,
            notes=[
                "AUROC in points for each task's first row, then the change. Untuned models "
                f"on the hand-picked set, over {min(self.study.appendix.folds, self.study.folds)} "
                "of the folds. A balancing ratio is the rare outcome over the common one."
            ],
        )
