"""A run's scores and reports, made in one process from invented stays and planted risks."""

import csv

import numpy as np
import polars as pl

from protodoctor.cohorts.splits import Split
from protodoctor.cohorts.tasks import Identity
from protodoctor.core.files import read_config, read_config_text, write_json
from protodoctor.core.origin import Origin
from protodoctor.core.schema import Static, Variable
from protodoctor.evaluation.leakage import check_leakage
from protodoctor.evaluation.scores import score_models
from protodoctor.features.cohort import StoredCohort
from protodoctor.features.extract import extract_cohort
from protodoctor.models.card import Card, Recipe
from protodoctor.models.interface import Model
from protodoctor.models.registry import built_in_models
from protodoctor.models.storage import save_model
from protodoctor.papers.protodoctor.tables import write_scores
from protodoctor.papers.scorecard import write_scorecard
from protodoctor.report.data import write_data_report
from protodoctor.report.leakage import write_leakage
from protodoctor.report.metrics_file import write_metrics
from protodoctor.report.pages import write_reports
from protodoctor.report.review import write_review
from protodoctor.sources.catalog import make_protocol

SEEDS = (0, 1, 2)
# By protocol and model: how many sd apart its scores put the two outcomes. The leaders differ.
SIGNALS = {
    "benchmark": {"protodoctor": 1.55, "lr": 0.6, "xgboost": 2.6},
    "corrected": {"protodoctor": 1.0, "lr": 0, "xgboost": 1.1, "protodoctor-no-ethnicity": 2.2},
}
SECTIONS = ["results", "cohort", "others", "scores", "scorecard", "leakage", "tripod", "data"]


class CardAlone(Model):
    fit = logits = restore = None

    def weights(self):
        return {"nothing": np.zeros(1)}


class InventedRun:
    """`site` and `variable` are names that a user could have chosen."""

    def __init__(self, out, context, count=1503, site="North", variable="Pulse"):
        self.out, self.context, self.work = out, context, out / "restricted/work"
        for folder in ("restricted/work", "shareable/tables", "shareable/figures"):
            (out / folder).mkdir(parents=True)
        self.facts = self.work / "source.json"
        self._write_source(count, site, variable)
        self.cohorts = [self._extract(protocol) for protocol in SIGNALS]
        self.folders = []
        self.runs = [self._predict(StoredCohort(path.parent)) for path in self.cohorts]

    def _write_source(self, count, site, variable):
        rng = np.random.default_rng(0)
        stays = pl.DataFrame({"stay_id": range(count)}).with_columns(
            subject_id=pl.col("stay_id") * 9 // 10,
            mortality=(rng.random(count) < 0.3).astype(int),
            los_hours=rng.uniform(30, 300, count),
            age=rng.uniform(20, 90, count),
            sex=rng.integers(1, 3, count),
            site=pl.Series(rng.choice([site, "South", "Tiny"], count, p=[0.5, 0.497, 0.003])),
            **dict.fromkeys(["care_unit", "charting_system", "official"], pl.lit(None, pl.String)),
        )
        stays.write_parquet(self.work / "stays.parquet")
        variables = [Variable.of("heart_rate", name=variable, label=variable)]
        protocol = make_protocol("corrected", variables, [Static.of("sex"), Static.of("age")])
        write_json(self.work / "protocol.json", protocol.model_dump() | {"alerts": ["No pulse."]})
        events = stays.select(
            "stay_id",
            hours=rng.uniform(1, 49, count),
            variable=pl.lit(variable, pl.Enum(protocol.description.names)),
            value=rng.normal(80, 9, count),
        )
        events.write_parquet(self.work / "events.parquet")
        rows = {"vitals.csv": {"read": count + 45, "no time": 38, "kept": count + 7}}
        values = {variable: {"outside the limits": 7, "added as a sum": 0, "kept": count}}
        write_json(self.work / "counts.json", {"rows": rows, "values": values})
        unmapped = {
            "unmapped": {"Mood": 412, "Mr Doe's drain": 57},
            "rare_names": ["Mr Doe's drain"],
        }
        facts = {"release": self.context.release, "deaths": {}, "notes": ["A note of the source."]}
        write_json(self.facts, facts | unmapped)

    def _extract(self, protocol):
        folder = self.out / f"restricted/{protocol}/48h"
        folder.mkdir(parents=True)
        context = self.context
        origin = Origin(**context.model_dump(include=set(Origin.model_fields)))
        question = {"task": context.task, "where": context.where, "hours": 48}
        identity = Identity(origin=origin, protocol=protocol, **question)
        inputs = [self.work / name for name in ("stays.parquet", "events.parquet", "protocol.json")]
        tables = [folder / f"{name}.parquet" for name in ("stays", "events", "labels")]
        others = [folder / name for name in ("hourly.npy", "columns.json", "cohort.json")]
        split = Split(method="hash", seed=0)
        extract_cohort(*inputs, self.facts, identity, split, [], *tables, *others)
        return folder / "cohort.json"

    def _predict(self, cohort):
        test, protocol, frames = cohort.part("test"), cohort.identity.protocol, []
        rng = np.random.default_rng(1)
        for model, signal in SIGNALS[protocol].items():
            for seed in SEEDS:
                card = Card(
                    **cohort.identity.model_dump(),
                    recipe=Recipe(name=model, algorithm=model, seed=seed, settings={}),
                    training_stays=1,
                    description=cohort.schema,
                    fitted={"validation_auroc": 0.7},
                )
                self.folders.append(cohort.folder / f"models/{model}/seed{seed}")
                save_model(CardAlone(card), self.folders[-1])
                logits = rng.normal(size=len(test)) + signal * (test.labels - 0.5) - 1
                names = {"protocol": pl.lit(protocol), "model": pl.lit(model), "seed": seed}
                rows = test.samples.with_columns(test.stays["subject_id"], **names)
                frames.append(rows.with_columns(risk=1 / (1 + np.exp(-logits))))
        path = self.work / f"{protocol}.parquet"
        pl.concat(frames).write_parquet(path)
        return path

    def check_leakage(self):
        check_leakage(self.cohorts, self.folders, self.work / "leakage.parquet")

    def report(self):
        context, work, facts, cohorts = self.context, self.work, self.facts, self.cohorts
        names = ("metrics", "intervals", "curves", "subgroups", "protocols")
        scores = [work / f"{name}.parquet" for name in names]
        predictions = self.out / "restricted/predictions.parquet"
        score_models(self.runs, self.folders, cohorts, cohorts[-1], 100, predictions, *scores)
        self.check_leakage()
        models, section = built_in_models(), {name: work / f"{name}.json" for name in SECTIONS}
        names = ["leaderboard", "leaderboard-others", "subgroups", "protocols", "characteristics"]
        names += ["tripod", "cohort", "leakage", "scorecard", "protodoctor-4"]
        tables = [
            self.out / f"shareable/tables/{n}.{e}" for n in names for e in ("csv", "md", "tex")
        ]
        own = [section[name] for name in ("results", "cohort", "others", "tripod")]
        checklist = read_config("tripod")
        write_review(
            context, models, checklist, facts, cohorts[-1], cohorts, *scores, tables, [], *own
        )
        published = [
            read_config_text(f"published/{name}.csv") for name in ("protodoctor", "tabular")
        ]
        write_scores(context, models, published[0], facts, *scores[:2], tables, section["scores"])
        summary = work / "summary.json"
        write_json(summary, {"mortality/None-Sens/xgboost": {"auroc": [0.9, 0.895, 0.905]}})
        compared = (facts, scores[1], summary, tables, section["scorecard"])
        write_scorecard(context, *published, read_config("decisions"), *compared)
        write_leakage(context, facts, work / "leakage.parquet", [], tables, section["leakage"])
        extracted = (facts, [work / "counts.json"] * 2, cohorts, [], tables, section["data"])
        counts = {"all": 1503, "measured": 1234}
        write_data_report(context, counts, list(SIGNALS), *extracted, *self.both("data.html"))
        write_metrics(context, scores[:1], "", *self.both("metrics.csv"))
        pages = (*self.both("report.html"), work / "headline.txt")
        write_reports(context, facts, list(section.values()), [], *pages)
        return self

    def both(self, name):
        return self.out / "shareable" / name, self.out / "restricted" / name

    def table(self, name):
        """Return a CSV table's head and rows, without the columns that name its origin."""
        with (self.out / f"shareable/tables/{name}.csv").open(encoding="utf-8") as file:
            return [row[:-3] for row in csv.reader(file)]
