"""The files and jobs that a run's settings call for. Outputs are named relative to `out`."""

import hashlib
from collections.abc import Container
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from protodoctor.core.files import read_config
from protodoctor.runner.calls import Loaded, call
from protodoctor.runner.settings import Settings
from protodoctor.sources.catalog import load_source, load_statics
from protodoctor.sources.files.locate import SPLIT_LISTS, find_challenge_files, find_table, parts

# Shorter windows are cut from the cohort of this one, as the ProtoDoctor paper's 24 h table is.
BENCHMARK_HOURS = 48


class Run(NamedTuple):
    protocol: str
    hours: int
    model: str
    seed: int


class Plan:
    def __init__(self, settings: Settings, given: Container[str] = ()) -> None:
        self.settings = settings
        self.changed = [key for key in ("epochs", "tuning", "study") if key in given]
        self.source = load_source(settings.source)
        self.models = read_config("models")
        self.restricted = "restricted"
        self.work = f"{self.restricted}/work"
        self.shareable = "shareable"
        self.logs = "logs"
        self.data = settings.data or f"{self.restricted}/raw/{settings.source}"
        self.longest_window = self.shortest_stay(max(settings.hours))
        self.loaded_source = Loaded("sources.catalog:load_source", settings.source)
        self.items = Loaded("sources.catalog:load_items", settings.source)
        self.statics = Loaded("sources.catalog:load_statics", self.source.variables)
        self._statics = {static.name for static in load_statics(self.source.variables)}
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
            and {*entry["settings"].get("without", [])} <= self._statics,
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

    @property
    def _uses_lists(self) -> bool:
        return self.settings.split == "official" and bool(self.source.tables)

    @property
    def downloads(self) -> dict[str, Any]:
        wanted = ["split_lists"] if self._uses_lists and not self.settings.split_lists else []
        wanted += [] if self.settings.data else [self.settings.source]
        return {name: entry for name, entry in read_config("downloads").items() if name in wanted}

    def downloaded(self, name: str) -> list[str]:
        files = self.downloads[name]["files"]
        return [f"{self.restricted}/raw/{name}/{Path(file).name}" for file in files]

    @property
    def split_lists(self) -> list[str]:
        folder = self.settings.split_lists or f"{self.restricted}/raw/split_lists"
        return [f"{folder}/{name}" for name in SPLIT_LISTS] if self._uses_lists else []

    def raw_files(self, table: str | None = None) -> list[str]:
        """Return the files of one event table, or those that the first rule reads whole."""
        if not self.settings.data:
            name = self.settings.source
            return self.downloaded(name) if name in self.downloads else [self.data]
        folder, source = Path(self.data), self.source
        names = [table] if table else [n for n in source.tables if n not in source.event_tables]
        found = [path for name in names for path in find_table(folder, name)]
        found = found if source.tables else find_challenge_files(folder)
        return [str(path) for path in [*found, *folder.glob("SHA256SUMS.txt")]]

    def fingerprint(self, table: str | None = None) -> str:
        """Hash sizes and last bytes, which catches a file replaced by one with an older date."""
        digest = hashlib.sha256()
        for path in self.raw_files(table) if self.settings.data else []:
            for part in parts(Path(path)):
                with part.open("rb") as file:
                    digest.update(str(size := file.seek(0, 2)).encode())
                    file.seek(max(0, size - 65536))
                    digest.update(file.read())
        return digest.hexdigest()[:16]

    def scanned(self, ending: str) -> list[str]:
        tables = self.source.event_tables or ["records"]
        return [f"{self.work}/scanned/{table}.{ending}" for table in tables]

    def protocol(self, name: str) -> Loaded:
        return Loaded("sources.catalog:load_protocol", self.source.variables, name)

    @staticmethod
    def shortest_stay(hours: int | str) -> int:
        return max(int(hours), BENCHMARK_HOURS)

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
