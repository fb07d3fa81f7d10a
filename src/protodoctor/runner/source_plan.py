"""The raw files and the jobs that a run's source calls for."""

import hashlib
from pathlib import Path
from typing import Any

from protodoctor.core.files import read_config, read_config_text
from protodoctor.runner.calls import Loaded, call
from protodoctor.runner.digests import digest
from protodoctor.runner.settings import Settings
from protodoctor.sources.catalog import added_entries, load_source
from protodoctor.sources.files.locate import find_files, find_table, parts
from protodoctor.sources.split_lists import SPLIT_LISTS

RAW, WORK = "restricted/raw", "restricted/work"
TAIL = 65_536  # bytes at the end of a file that its fingerprint reads


class SourcePlan:
    def __init__(self, settings: Settings, hours: int | None) -> None:
        """`hours` is the longest window that any job reads, or None for whole stays."""
        self.settings = settings
        chosen: list[Any] = [settings.source, settings.data, settings.dataset]
        chosen += settings.add_variables
        self.source = load_source(*chosen)
        self.loaded_source = Loaded("sources.catalog:load_source", *chosen)
        self.data = settings.data or f"{RAW}/{settings.source}"
        # One scan serves every protocol, whichever of them this run asks for.
        protocols = read_config("protocols")
        shortest = max(protocols[name]["shortest_stay"] for name in self.source.protocols)
        self.hours = max(hours, shortest) if hours else None

    def inputs(self, protocol: str) -> dict[str, str]:
        """Return the files from which a protocol's cohorts are cut."""
        return {
            "all_stays": f"{WORK}/{protocol}/stays.parquet",
            "all_events": f"{WORK}/{protocol}/events.parquet",
            "protocol": f"{WORK}/{protocol}/protocol.json",
        }

    def scanned(self, ending: str) -> list[str]:
        return [f"{WORK}/scanned/{table}.{ending}" for table in self.source.event_tables]

    @property
    def added(self) -> list[str]:
        """The concepts that add_variables puts after the map's default variables."""
        file, wanted = self.source.variables, self.settings.add_variables
        return [entry["concept"] for entry in added_entries(file, *wanted)] if file else []

    def protocol(self, name: str) -> Loaded:
        return Loaded("sources.catalog:load_protocol", self.source.variables, name, *self.added)

    @property
    def items(self) -> Loaded:
        return Loaded("sources.catalog:load_items", self.settings.source, *self.added)

    @property
    def statics(self) -> Loaded:
        return Loaded("sources.catalog:load_statics", self.source.variables)

    @property
    def reading_call(self) -> str:
        """The call that reads a source which one job can hold."""
        return call(
            "sources.contract:read_source",
            uses=[self.source.reader],
            source=self.loaded_source,
            protocol=self.protocol("corrected") if self.source.variables else None,
            data=self.data,
            hours=self.hours,
            **self.settings.model_dump(include={"split", "dataset", "add_variables"}),
        )

    @property
    def dictionary(self) -> str:
        """A digest of the configuration that a reader may look up by itself."""
        files = ["concepts.yaml", "protocols.yaml", "variables/mimic.yaml"]
        texts = "".join(map(read_config_text, files))
        return digest(texts.encode())

    @property
    def _uses_lists(self) -> bool:
        return self.settings.split == "official" and self.source.split_lists

    @property
    def split_lists(self) -> list[str]:
        folder = self.settings.split_lists or f"{RAW}/split_lists"
        return [f"{folder}/{name}" for name in SPLIT_LISTS] if self._uses_lists else []

    @property
    def downloads(self) -> dict[str, Any]:
        wanted = ["split_lists"] if self._uses_lists and not self.settings.split_lists else []
        wanted += [] if self.settings.data else [self.settings.source]
        return {name: entry for name, entry in read_config("downloads").items() if name in wanted}

    def downloaded(self, name: str) -> list[str]:
        return [f"{RAW}/{name}/{Path(file).name}" for file in self.downloads[name]["files"]]

    def raw_files(self, table: str | None = None) -> list[str]:
        """Return the files of one event table, or those that the first rule reads whole."""
        if not self.settings.data:
            name = self.settings.source
            return self.downloaded(name) if name in self.downloads else [self.data]
        folder, source = Path(self.data), self.source
        names = [table] if table else [n for n in source.tables if n not in source.event_tables]
        found = [path for name in names for path in find_table(folder, name)]
        found += find_files(folder, [*source.files, "SHA256SUMS.txt"])
        return [str(path) for path in found]

    def fingerprint(self, table: str | None = None) -> str:
        """Hash sizes and last bytes, which catches a file replaced by one with an older date."""
        tails = hashlib.sha256()
        for path in self.raw_files(table) if self.settings.data else []:
            for part in parts(Path(path)):
                size = part.stat().st_size
                with part.open("rb") as file:
                    file.seek(max(0, size - TAIL))
                    tails.update(str(size).encode() + file.read())
        return tails.hexdigest()[:16]

    @property
    def fingerprints(self) -> dict[str, str]:
        """The fingerprints of the user's files, for the provenance."""
        if not self.settings.data:
            return {}
        big = {table: self.fingerprint(table) for table in self.source.event_tables}
        return {"small tables": self.fingerprint()} | big
