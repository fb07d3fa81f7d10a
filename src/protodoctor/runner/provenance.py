"""What a run was made from, and what each job cost. It holds no path and no patient."""

import json
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

from protodoctor.core.files import CONFIG, PACKAGE, PIPELINE, read_json, write_json
from protodoctor.core.progress import job_name
from protodoctor.runner.digests import digest, file_digest
from protodoctor.runner.plan import Plan

_COST = re.compile(r"^done in ([\d.]+) s, peak memory (\d+) MB$", re.MULTILINE)


def run_key(plan: Plan) -> str:
    """Return a digest of all that decides a run's results: settings, inputs, code and config."""
    modules = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "pipeline" not in path.parents]
    code = sorted(digest(path.read_bytes()) for path in [*modules, *CONFIG.rglob("*.*")])
    own = [file_digest(entry.file) for entry in plan.models.values() if entry.file]
    return digest(json.dumps([_settings(plan), plan.source_plan.fingerprints, code, own]).encode())


def job_costs(logs: list[Path]) -> dict[str, dict[str, float]]:
    """Return the seconds and the peak memory of each job whose log says that it finished."""
    costs = {}
    for path in logs:
        found = _COST.search(path.read_text("utf-8"))
        if found:
            costs[job_name(path)] = {"seconds": float(found[1]), "peak_mb": int(found[2])}
    return costs


def write_provenance(plan: Plan, costs: dict[str, Any], finished: bool) -> None:
    cohorts = [path for path in map(Path, plan.cohorts("cohort.json")) if path.exists()]
    content = {
        "finished": finished,
        "versions": {"python": platform.python_version()} | _versions(),
        "commit": _commit(),
        "settings": _settings(plan),
        "inputs": plan.source_plan.fingerprints,
        "cohorts": {"/".join(p.parts[-3:-1]): read_json(p)["fingerprints"] for p in cohorts},
        "jobs": costs,
    }
    Path(plan.shareable).mkdir(exist_ok=True)
    partial = Path(plan.shareable) / ".provenance.json"
    write_json(partial, content)
    partial.replace(partial.with_stem("provenance"))


def _settings(plan: Plan) -> dict[str, Any]:
    """Return the settings, without those that are paths."""
    paths: dict[str, Any] = dict.fromkeys(["data", "dataset", "out", "split_lists"], True)
    paths["own_models"] = {"__all__": {"code"}}
    return plan.settings.model_dump(mode="json", exclude=paths)


def _versions() -> dict[str, str]:
    needed = {
        re.split(r"[^\w.-]", line)[0].lower() for line in metadata.requires("protodoctor") or []
    }
    found = {package.name.lower(): package.version for package in metadata.distributions()}
    return {name: found[name] for name in sorted({"protodoctor", *needed} & found.keys())}


def _commit() -> str | None:
    """Return the commit of a checkout, or of an install from a git address."""
    if (PIPELINE / ".git").exists():
        command = ["git", "-C", str(PIPELINE), "describe", "--always", "--dirty", "--abbrev=40"]
        try:
            return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
        except FileNotFoundError:
            return None
    origin: Any = metadata.distribution("protodoctor").read_text("direct_url.json") or ""
    found = re.search(r'"commit_id": "(\w+)"', origin)
    return found[1] if found else None
