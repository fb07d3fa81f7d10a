"""The files and jobs that a run's settings call for. Outputs are named relative to `out`."""

import re
from collections.abc import Container
from itertools import product
from typing import Any, NamedTuple

from protodoctor.cohorts.splits import Split
from protodoctor.core.errors import InputError
from protodoctor.models.registry import load_registry
from protodoctor.runner.calls import call
from protodoctor.runner.settings import Settings
from protodoctor.runner.source_plan import SourcePlan
from protodoctor.runner.task_choice import choose_task
from protodoctor.runner.tuning import model_settings

HOURLY = "hourly"


class Run(NamedTuple):
    protocol: str
    window: str  # the name of the cohort's folder, such as 48h or hourly
    model: str
    seed: int


class Plan:
    restricted, work, shareable, logs = "restricted", "restricted/work", "shareable", "logs"

    def __init__(self, settings: Settings, given: Container[str] = ()) -> None:
        self.settings = settings
        self.changed = [key for key in ("epochs", "tuning", "study") if key in given]
        self.models = load_registry(settings.own_models)
        self.source_plan = SourcePlan(settings, max(*settings.hours, settings.study.hours))
        self.source = self.source_plan.source
        self.task = choose_task(settings, self.source)
        self.windows = [f"{hours}h" for hours in settings.hours]
        self.longest = f"{max(settings.hours)}h"
        if self.task.hourly:
            self.source_plan.hours = None
            self.windows, self.longest = [HOURLY], HOURLY
        self.device = _chosen_device(settings.device)
        grid = product(settings.protocols, self.windows, self.models, settings.seeds)
        self.runs = [run for run in map(Run._make, grid) if self._is_wanted(run)]

    def _is_wanted(self, run: Run) -> bool:
        """Unless the user names the models, each runs where config/models.yaml's `role` says."""
        entry = self.models[run.model]
        is_able = "hourly" in entry.can or not self.task.hourly
        if entry.role == "floor":
            return self.task.hourly or run.model in (self.settings.models or [])
        if self.settings.models:
            if run.model in self.settings.models and not is_able:
                able = [name for name, other in self.models.items() if "hourly" in other.can]
                raise InputError(
                    f"{run.model} reads a whole window at once, and not only forwards, so it "
                    f"cannot give a risk at every hour for the task {self.task.name}. Choose "
                    f"among: {', '.join(able)}."
                )
            return run.model in self.settings.models
        if self.task.hourly:
            return is_able
        is_papers = run.protocol == self.source.protocols[0]
        has_statics = {*entry.settings.get("without", [])} <= {*self.source.statics}
        wanted_by_role = {
            "paper": is_papers,
            "ablation": is_papers and run.window == self.longest,
            "applied": True,
            "study": False,
            "audit": (run.protocol, run.window) == self.described and has_statics,
        }
        return wanted_by_role[entry.role]

    # Cohorts

    @property
    def described(self) -> tuple[str, str]:
        """The protocol and window that the report describes."""
        protocols = self.settings.protocols
        return "corrected" if "corrected" in protocols else protocols[0], self.longest

    @property
    def described_cohort(self) -> str:
        return f"{self.cohort_folder(*self.described)}/cohort.json"

    def cohort_folder(self, protocol: str, window: str) -> str:
        return f"{self.restricted}/{protocol}/{window}"

    def cohorts(self, file: str) -> list[str]:
        grid = product(self.settings.protocols, self.windows)
        return [f"{self.cohort_folder(protocol, window)}/{file}" for protocol, window in grid]

    @property
    def origin(self) -> dict[str, Any]:
        settings = self.settings
        split = Split(method=settings.split, seed=settings.split_seed).name
        facts = self.source.model_dump(include={"title", "credit", "credentialed"})
        return facts | {"source": settings.source, "split": split}

    @property
    def question(self) -> dict[str, Any]:
        return {"task": self.task.model_dump(), "where": self.settings.where}

    def identity(self, protocol: str, window: str) -> dict[str, Any]:
        hours = None if window == HOURLY else int(window.removesuffix("h"))
        return self.question | {"origin": self.origin, "protocol": protocol, "hours": hours}

    @property
    def context(self) -> dict[str, Any]:
        """The fields of a ReportContext."""
        preset = {"preset": self.settings.preset, "changed": self.changed}
        return (
            self.origin | self.question | preset | {"added_variables": self.settings.add_variables}
        )

    # Models

    @property
    def registry(self) -> dict[str, Any]:
        """What reports need to know of each model."""
        return {
            name: entry.model_dump(exclude={"settings", "hourly_settings"})
            for name, entry in self.models.items()
        }

    def model_settings(self, model: str) -> dict[str, Any]:
        tuning = self.settings.tuning.get(model, {})
        values = model_settings(model, self.models[model], tuning, self.task.hourly)
        if self.settings.epochs and "epochs" in values:
            values["epochs"] = self.settings.epochs
        return values

    def uses_kernels(self, model: str) -> bool:
        is_network = self.models[model].kind == "network" and not self.task.hourly
        return is_network and self.device_of(model) == "cpu"

    def device_of(self, model: str) -> str:
        return self.device if "gpu" in self.models[model].can else "cpu"

    def models_on(self, device: str) -> str:
        """Return a pattern that matches the models which train on a device."""
        names = [re.escape(model) for model in self.models if self.device_of(model) == device]
        return "|".join(names) or "(?!)"

    def features_of(self, protocol: str, window: str, *models: str) -> list[str]:
        """Return the cohort's files that some models read, or else all of this run's models."""
        models = models or tuple(run.model for run in self._runs_of(protocol, window))
        files = ["stays.parquet", "labels.parquet", "hourly.npy"]
        if any(self.model_settings(model).get("reads") == "summaries" for model in models):
            files.append("summaries.parquet")
        return [f"{self.cohort_folder(protocol, window)}/{file}" for file in files]

    def training_call(self, model: str, seed: str) -> str:
        preset, device = self.settings.preset, self.device_of(model)
        return self.fitting_call("models.fitting:train", model, seed, preset=preset, device=device)

    def fitting_call(self, code: str, model: str, seed: int | str, **arguments: Any) -> str:
        """Return the call of a function that takes a model's entry and recipe."""
        entry = self.models[model]
        recipe = {"name": model, "algorithm": entry.algorithm, "seed": seed}
        return call(
            code,
            uses=entry.sources,
            # The label is left out, so that renaming a model does not train it again.
            entry=entry.model_dump(exclude={"offers", "role"}) | {"label": model},
            recipe=recipe | {"settings": self.model_settings(model)},
            **arguments,
        )

    def prediction_call(self, protocol: str, window: str) -> str:
        models = dict.fromkeys(run.model for run in self._runs_of(protocol, window))
        outside = [self.models[model] for model in models if self.models[model].outside]
        return call(
            "prediction.held_out:predict_test_stays",
            uses=[used for model in models for used in self.models[model].sources],
            registry={entry.algorithm: entry.model_dump() for entry in outside},
        )

    def _runs_of(self, protocol: str, window: str) -> list[Run]:
        return [run for run in self.runs if (run.protocol, run.window) == (protocol, window)]

    def model_folder(self, run: Run) -> str:
        return f"{self.cohort_folder(run.protocol, run.window)}/models/{run.model}/seed{run.seed}"

    def model_folders(self, window: str | None = None) -> list[str]:
        return [self.model_folder(run) for run in self.runs if window in (None, run.window)]

    def models_of(self, protocol: str, window: str) -> list[str]:
        return [self.model_folder(run) for run in self._runs_of(protocol, window)]

    def explained(self, model: str) -> list[str]:
        """Return a model's folders, by seed, at the longest window and `corrected` if it ran so."""
        runs = [run for run in self.runs if (run.model, run.window) == (model, self.longest)]
        corrected = [run for run in runs if run.protocol == "corrected"]
        return [self.model_folder(run) for run in sorted(corrected or runs)]

    @property
    def predictions(self) -> list[str]:
        cohorts = dict.fromkeys((run.protocol, run.window) for run in self.runs)
        return [
            f"{self.work}/predictions/{protocol}-{window}.parquet" for protocol, window in cohorts
        ]

    # Reports

    def tables(self, *names: str) -> list[str]:
        return [f"{self.shareable}/tables/{n}.{e}" for n in names for e in ("csv", "md", "tex")]

    @staticmethod
    def figures(tree: str, *names: str) -> list[str]:
        return [f"{tree}/figures/{name}.{ending}" for name in names for ending in ("png", "pdf")]


def _chosen_device(wanted: str) -> str:
    """Settle `auto` before any job starts, so that a job which uses the GPU also reserves it."""
    if wanted != "auto":
        return wanted
    import torch  # it is slow to import, and only this needs it

    return "cuda" if torch.cuda.is_available() else "cpu"
