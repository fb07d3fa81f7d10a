"""What happens once around a Snakemake run: limits, the private folders and the last words.

This is the only module that touches Snakemake's own objects.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from protodoctor.core.errors import InputError
from protodoctor.core.files import make_private, read_json
from protodoctor.core.progress import job_name
from protodoctor.runner.display import Display
from protodoctor.runner.given import as_typed
from protodoctor.runner.job import ERROR_MARK
from protodoctor.runner.launcher import start_launcher
from protodoctor.runner.outdated import set_aside_outdated
from protodoctor.runner.plan import Plan
from protodoctor.runner.provenance import job_costs, run_key, write_provenance
from protodoctor.runner.settings import resolve_settings
from protodoctor.runner.study_plan import StudyPlan

MEMORY_SHARE = 0.8
START = "PROTODOCTOR_START"  # the variable that holds the folder in which the command was typed
HEADLINE = Path("restricted/work/headline.txt")
# What a job of each rule takes beside a small one, for a guess at the time left.
USUAL_COSTS = {"train_model": 5.0, "train_model_on_gpu": 5.0, "fit_fold": 8.0, "run_appendix": 8.0}
PAGES = {
    "shareable/data.html": "Data report",
    "shareable/metrics.csv": "Scores",
    "shareable/tabular.html": "Report of the GAM study",
    "restricted/report.html": "Report, with single patients",
    "shareable/report.html": "Report to share",
}


class Session:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        is_main = workflow.exec_mode.name == "DEFAULT"
        # A cluster's job reads the settings again, from inside `out`, where relative paths differ.
        if is_main:
            os.environ[START] = str(Path.cwd())
        else:
            os.chdir(os.environ[START])
        typed = workflow.config_settings
        try:
            given = as_typed(config, typed.configfiles, typed.config_args)
            self.plan = Plan(resolve_settings(given), given)
            self.study = StudyPlan(self.plan)
        except InputError as error:
            sys.exit(f"{ERROR_MARK}{error}")
        self.started = time.time()
        self.workflow = workflow
        self.key = run_key(self.plan)
        self.earlier_costs: dict[str, Any] = {}
        self.display: Display | None = None
        self.launcher: subprocess.Popen[bytes] | None = None
        self.is_local = is_main and workflow.resource_settings.nodes is None
        if self.is_local:
            _fit_machine(workflow)

    @property
    def targets(self) -> set[str]:
        """Snakemake knows these only once it has read the Snakefile."""
        return set(self.workflow.dag_settings.targets)

    @property
    def _planned(self) -> set[Path]:
        return {Path(path) for job in self.workflow.dag.jobs for path in job.output}

    @property
    def _logs(self) -> list[Path]:
        paths = {Path(path) for job in self.workflow.dag.jobs for path in job.log}
        return sorted(path for path in paths if path.exists())

    def resume(self, wildcards: Any) -> list[str]:
        """Have the jobs that a kill cut short run again. Each target calls this for its input."""
        self.workflow.dag_settings.force_incomplete = True
        return []

    def wants(self, target: str) -> bool:
        """Whether `neural` or `tabular` is asked for. A run that names neither wants both."""
        named = self.targets & {"all", "neural", "tabular"}
        return not named or bool(named & {"all", target})

    def start(self) -> None:
        if self.workflow.touch:  # the user vouches for the files as they are
            return
        for folder in map(Path, (self.plan.restricted, self.plan.logs)):  # logs hold exact counts
            make_private(folder)
        remade = {Path(path) for job in self.workflow.dag.needrun_jobs() for path in job.output}
        aside = set_aside_outdated(self.key, self._planned, remade)
        if aside:
            print(f"Earlier results that this run outdates: {aside.resolve()}", file=sys.stderr)
        record = Path(self.plan.shareable) / "provenance.json"
        self.earlier_costs = read_json(record)["jobs"] if record.exists() else {}
        write_provenance(self.plan, self.earlier_costs, finished=False)
        jobs = [job for job in self.workflow.dag.needrun_jobs() if job.log]
        if self.is_local:
            self.launcher = start_launcher(len(jobs))
        output = self.workflow.output_settings
        if jobs and not (output.verbose or output.printshellcmds or output.quiet):
            self._show_progress(jobs)

    def _show_progress(self, jobs: list[Any]) -> None:
        logs = {job.jobid: Path(job.log[0]) for job in jobs}
        costs = {job.jobid: USUAL_COSTS.get(job.rule.name, 1) for job in jobs}
        self.display = Display(logs, costs)
        for handler in self.workflow.logger_manager.logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(self.display)

    def _stop(self) -> None:
        if self.display:
            self.display.close()
        if self.launcher:
            self.launcher.communicate()

    def finish(self) -> None:
        self._stop()
        write_provenance(self.plan, self.earlier_costs | job_costs(self._logs), finished=True)
        planned = self._planned
        cohorts = [path for path in map(Path, self.plan.cohorts("cohort.json")) if path in planned]
        for alert in dict.fromkeys(a for path in cohorts for a in read_json(path)["alerts"]):
            print(f"Check the data: {alert}", file=sys.stderr)
        if HEADLINE in planned:
            print(f"\n{HEADLINE.read_text(encoding='utf-8').strip()}", file=sys.stderr)
        for path, what in PAGES.items():
            if Path(path) in planned:
                print(f"{what}: {Path(path).resolve()}", file=sys.stderr)

    def fail(self) -> None:
        """End with the failed jobs' own messages."""
        self._stop()
        logs = [path for path in self._logs if path.stat().st_mtime >= self.started]
        messages = {path.read_text(encoding="utf-8").partition(ERROR_MARK)[2] for path in logs}
        for path in self.display.failed if self.display else []:
            if not path.exists() or ERROR_MARK not in path.read_text(encoding="utf-8"):
                messages.add(
                    f"{job_name(path)} was ended from outside, most often for want of memory. "
                    "Run the same command again, if need be with a lower --cores."
                )
        for message in sorted(messages - {""}):
            print(f"\n{ERROR_MARK}{message}", file=sys.stderr)


def _fit_machine(workflow: Any) -> None:
    """Hold a local run to this machine's processors and memory, whatever --cores says."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = workflow.resource_settings.cores
    if cores and usable:
        workflow.global_resources["_cores"] = min(cores, usable)
    memory = int(psutil.virtual_memory().total * MEMORY_SHARE / 1e6)
    for resource, amount in {"mem_mb": memory, "gpu": 1}.items():
        if resource not in workflow.global_resources:
            workflow.global_resources[resource] = amount
