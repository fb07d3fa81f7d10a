"""The models of one cohort in order of merit, as a table and in a few sentences."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from protodoctor.cohorts.tasks import Identity
from protodoctor.models.registry import Registry
from protodoctor.report.blocks import Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT, WITHHELD, WITHHELD_SCORES
from protodoctor.report.wording import DIFFERENCE, INTERVALS, SCORE, format_row, question_of

METRICS = {"auroc": "AUROC", "auprc": "Average precision"}
MEANS = {
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Intercept",
    "brier": "Brier score",
    "validation_auroc": "Validation AUROC",
}
COLUMNS = [
    "Model",
    *(name for metric in METRICS.values() for name in (metric, "Less the leader's")),
    *MEANS.values(),
]
NOTE = (
    f"{INTERVALS} A difference from the leader is taken on the same stays; where its interval "
    "holds 0, it may be chance. Choose settings by the validation AUROC, never by the test scores."
)
GUESSING = 0.5


@dataclass(frozen=True)
class Leaderboard:
    """`metrics` and `intervals` are one cohort's rows of what `evaluation.scores` wrote."""

    identity: Identity
    metrics: pl.DataFrame
    intervals: pl.DataFrame
    models: Registry
    context: ReportContext

    @cached_property
    def is_shown(self) -> bool:
        return self.context.disclosure.allows_scores(*self.metrics["positive", "stays"].row(0))

    @cached_property
    def ranked(self) -> list[str]:
        """The models from best to worst, or in the registry's order if scores are withheld."""
        scores = self.intervals.filter(against="", metric="auroc")
        if self.is_shown:
            scores = scores.sort("value", descending=True, maintain_order=True)
        return scores["model"].to_list()

    @property
    def labels(self) -> dict[str, str]:
        return {model: self.models[model].label for model in self.ranked}

    def _score(self, model: str, against: str = "", metric: str = "auroc") -> pl.DataFrame:
        return self.intervals.filter(model=model, against=against, metric=metric)

    @property
    def rows(self) -> list[list[str]]:
        return [self._row(model) for model in self.ranked] if self.is_shown else []

    def _row(self, model: str) -> list[str]:
        cells = [self.labels[model]]
        for metric in METRICS:
            cells.append(format_row(self._score(model, "", metric), SCORE))
            cells.append(format_row(self._score(model, self.ranked[0], metric), DIFFERENCE))
        runs = self.metrics.filter(model=model)
        means = runs.select(pl.col(*MEANS).cast(pl.Float64).mean()).row(0, named=True)
        validation = runs["validation_positive", "validation_stays"].row(0)
        if not self.context.disclosure.allows_scores(*validation):
            means["validation_auroc"] = None
        return cells + [WITHHELD if mean is None else f"{mean:.3f}" for mean in means.values()]

    def table(self) -> Table:
        return Table(
            name="leaderboard",
            title=f"Leaderboard on the same test stays: {self.identity.cohort_name}",
            topic="Leaderboard",
            columns=COLUMNS,
            rows=self.rows,
            notes=[NOTE if self.is_shown else WITHHELD_SCORES],
        )

    @property
    def leader(self) -> str:
        """Such as "XGBoost, at 0.861 (0.843, 0.879)"."""
        return "{}, at {}".format(*self.rows[0]) if self.is_shown else "withheld, for too few stays"

    def findings(self) -> list[str]:
        """Say which model is best, on what, by how much, and whether that is more than chance."""
        count, words = self.context.disclosure.count, self.context.task.words
        stays, positive = self.metrics["stays", "positive"].row(0)
        about = "about " if self.context.disclosure.rounds and stays >= SMALLEST_COUNT else ""
        tested = (
            f"The task is to predict {question_of(self.identity)}. The test set has {about}"
            f"{count(stays)} stays, which no model has seen ({words.events}: {count(positive)}). "
            f"Data: {self.context.data_name}. Cohort: {self.identity.cohort_name}."
        )
        if not self.is_shown:
            return [WITHHELD_SCORES, tested]
        return [self._best(), *self._leads(), tested]

    def _best(self) -> str:
        score = self._score(self.ranked[0]).row(0, named=True)
        place = f"ranks first of {len(self.ranked)} models, with" if self.ranked[1:] else "has"
        verdict = "better" if score["low"] > GUESSING else "not clearly better"
        return (
            f"{self.labels[self.ranked[0]]} {place} an AUROC of {score['value']:.3f} (95% interval "
            f"{score['low']:.3f} to {score['high']:.3f}), which is {verdict} than guessing."
        )

    def _leads(self) -> list[str]:
        """Compare the leader with the second, and with the best model that explains its risks."""
        if len(self.ranked) < 2:
            return []
        sentences = [self._lead_over(self.ranked[1], "the second")]
        explaining = [model for model in self.ranked if "explain" in self.models[model].can]
        if explaining and explaining[0] not in self.ranked[:2]:
            sentences.append(self._lead_over(explaining[0], "the best that explains each risk"))
        return [" ".join(sentences)]

    def _lead_over(self, model: str, role: str) -> str:
        gap = self._score(self.ranked[0], model).row(0, named=True)
        verdict = "is more than chance" if gap["low"] > 0 else "may be chance"
        return (
            f"It leads {role}, {self.labels[model]}, by {gap['value']:.3f} "
            f"({gap['low']:.3f} to {gap['high']:.3f}), which {verdict}."
        )


def other_leaderboards(boards: list[Leaderboard]) -> Table:
    """Rank the models within each of the cohorts that the report does not describe."""
    notes = [f"Each cohort has its own test stays and its own leader. {NOTE}"]
    withheld = [board for board in boards if not board.is_shown]
    return Table(
        name="leaderboard-others",
        title="Leaderboards of the other cohorts",
        topic="Their leaderboards",
        columns=["Cohort", *COLUMNS],
        rows=[[board.identity.cohort_name, *row] for board in boards for row in board.rows],
        notes=[f"{b.identity.cohort_name}: {WITHHELD_SCORES}" for b in withheld] + notes
        if boards
        else ["Empty: this run has one cohort."],
        on_page=bool(boards),
    )
