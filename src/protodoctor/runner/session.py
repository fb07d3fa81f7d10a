"""What happens once around a Snakemake run: limits, the private folder and the last words."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from protodoctor.core.errors import InputError
from protodoctor.runner.job import ERROR_MARK
from protodoctor.runner.plan import Plan
from protodoctor.runner.provenance import write_provenance
from protodoctor.runner.settings import resolve_settings

MEMORY_SHARE = 0.8
START = (
    "PROTODOCTOR_START"  # the variable that holds the folder in which the user typed the command
)
PLACES = {
    "all": {
        "Report, with single patients": "restricted/report.html",
        "Report to share": "shareable/report.html",
    },
    "extract": {"Data report": "shareable/data.html"},
    "neural": {"Data report": "shareable/data.html", "Scores": "shareable/metrics.csv"},
    "tabular": {"Report of the GAM study": "shareable/tabular.html"},
}


class Session:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        is_main = workflow.exec_mode.name == "DEFAULT"
        # A cluster's job reads the settings again, from inside `out`, where relative paths differ.
        if is_main:
            os.environ[START] = str(Path.cwd())
        else:
            os.chdir(os.environ[START])
        try:
            self.plan = Plan(resolve_settings(config), config)
        except InputError as error:
            sys.exit(f"{ERROR_MARK}{error}")
        self.started = time.time()
        self.workflow = workflow
        if is_main and workflow.resource_settings.nodes is None:
            _fit_machine(workflow)

    @property
    def targets(self) -> set[str]:
        """Snakemake knows these only once it has read the Snakefile."""
        return set(self.workflow.dag_settings.targets)

    def resume(self, wildcards: Any) -> list[str]:
        """Have the jobs that a kill cut short run again. Each target calls this for its input."""
        self.workflow.dag_settings.force_incomplete = True
        return []

    def start(self) -> None:
        restricted = Path(self.plan.restricted)
        restricted.mkdir(parents=True, exist_ok=True)
        restricted.chmod(0o700)
        (restricted / ".gitignore").write_text("*\n", encoding="utf-8")

    def wants(self, target: str) -> bool:
        """Whether `neural` or `tabular` is asked for. A run that names neither wants both."""
        named = self.targets & {"all", "neural", "tabular"}
        return not named or bool(named & {"all", target})

    def finish(self) -> None:
        write_provenance(self.plan)
        for target in sorted(self.targets & PLACES.keys()) or ["all"] * (not self.targets):
            for what, path in PLACES[target].items():
                print(f"{what}: {Path(path).resolve()}", file=sys.stderr)

    def fail(self) -> None:
        """Repeat the jobs' own messages, which Snakemake's account has pushed off the screen."""
        logs = [p for p in Path(self.plan.logs).rglob("*.log") if p.stat().st_mtime >= self.started]
        messages = {path.read_text(encoding="utf-8").partition(ERROR_MARK)[2] for path in logs}
        for message in sorted(messages - {""}):
            print(f"\n{ERROR_MARK}{message}", file=sys.stderr)


def _fit_machine(workflow: Any) -> None:
    """Hold a local run to this machine's processors and memory, whatever --cores says."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if (cores := workflow.resource_settings.cores) and usable:
        workflow.global_resources["_cores"] = min(cores, usable)
    if "mem_mb" not in workflow.global_resources:
        memory = int(psutil.virtual_memory().total * MEMORY_SHARE / 1e6)
        workflow.global_resources["mem_mb"] = memory
