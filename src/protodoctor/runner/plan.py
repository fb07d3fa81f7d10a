"""The files and jobs that a run's settings call for. Outputs are named relative to `out`."""

from collections.abc import Container
from itertools import product
from typing import Any, NamedTuple

from protodoctor.core.files import read_config
from protodoctor.runner.calls import call
from protodoctor.runner.settings import Settings
from protodoctor.runner.source_plan import SourcePlan


class Run(NamedTuple):
    protocol: str
    hours: int
    model: str
    seed: int


class Plan:
    def __init__(self, settings: Settings, given: Container[str] = ()) -> None:
        self.settings = settings
        self.changed = [key for key in ("epochs", "tuning", "study") if key in given]
        self.models = read_config("models")
        self.restricted = "restricted"
        self.work = f"{self.restricted}/work"
        self.shareable = "shareable"
        self.logs = "logs"
        self.source_plan = SourcePlan(settings, max(*settings.hours, settings.study.hours))
        self.source = self.source_plan.source
        grid = product(settings.protocols, settings.hours, self.models, settings.seeds)
        self.runs = [run for run in map(Run._make, grid) if self._is_wanted(run)]

    def _is_wanted(self, run: Run) -> bool:
        """Unless the user names the models, each runs where config/models.yaml's `role` says."""
        if self.settings.models:
            return run.model in self.settings.models
        entry, papers = self.models[run.model], run.protocol == self.source.protocols[0]
        return {
            "paper": papers,
            "ablation": papers and run.hours == max(self.settings.hours),
            "applied": True,
            "audit": run[:2] == self._described
            and {*entry["settings"].get("without", [])} <= {*self.source.statics},
        }[entry.get("role", "paper")]

    @property
    def _described(self) -> tuple[str, int]:
        protocols = self.settings.protocols
        return "corrected" if "corrected" in protocols else protocols[0], max(self.settings.hours)

    @property
    def described_cohort(self) -> str:
        return "{}/{}/{}h/cohort.json".format(self.restricted, *self._described)

    @property
    def stamp(self) -> dict[str, Any]:
        settings = self.settings
        split = f"hash, seed {settings.split_seed}" if settings.split == "hash" else settings.split
        facts = self.source.model_dump(include={"title", "credit", "credentialed"})
        facts |= {"source": settings.source, "preset": settings.preset, "split": split}
        return facts | {"changed": self.changed}

    def cohorts(self, file: str) -> list[str]:
        grid = product(self.settings.protocols, self.settings.hours)
        return [f"{self.restricted}/{protocol}/{hours}h/{file}" for protocol, hours in grid]

    def is_network(self, model: str) -> bool:
        return not self.models[model]["code"].startswith("models.tabular.")

    def reads_summaries(self, model: str) -> bool:
        values = self.models[model]["settings"] | self.settings.tuning.get(model, {})
        return bool(values.get("reads") == "summaries")

    def gpus(self, model: str) -> int | None:
        return 1 if self.settings.device == "cuda" and self.is_network(model) else None

    def training_call(self, model: str, seed: str) -> str:
        code = self.models[model]["code"]
        values = self.models[model]["settings"] | self.settings.tuning.get(model, {})
        extra = {}
        if self.is_network(model):
            values["epochs"] = self.settings.epochs or values["epochs"]
            extra["device"] = self.settings.device
        return call(
            "models.nn.job:train" if self.is_network(model) else "models.tabular.job:train",
            uses=[code.split(":")[0]],
            recipe={"name": model, "code": code, "seed": seed, "settings": values},
            stamp={key: value for key, value in self.stamp.items() if key != "changed"},
            **extra,
        )

    def model_folder(self, run: Run) -> str:
        return f"{self.restricted}/{run.protocol}/{run.hours}h/models/{run.model}/seed{run.seed}"

    def model_folders(self, hours: int | None = None) -> list[str]:
        return [self.model_folder(run) for run in self.runs if hours in (None, run.hours)]

    def explained(self, model: str) -> list[str]:
        """Return a model's folders, by seed, at the longest window and `corrected` if it ran so."""
        runs = [r for r in self.runs if (r.model, r.hours) == (model, max(self.settings.hours))]
        corrected = [run for run in runs if run.protocol == "corrected"]
        return [self.model_folder(run) for run in sorted(corrected or runs)]

    def tables(self, *names: str) -> list[str]:
        return [f"{self.shareable}/tables/{n}.{e}" for n in names for e in ("csv", "md", "tex")]

    @staticmethod
    def figures(tree: str, *names: str) -> list[str]:
        return [f"{tree}/figures/{name}.{ending}" for name in names for ending in ("png", "pdf")]

    @property
    def predictions(self) -> list[str]:
        pattern = "{}/predictions/{}/{}h/{}/seed{}.parquet"
        return [pattern.format(self.work, *run) for run in self.runs]
