"""What a run was made from, and what each job cost. It holds no path and no patient."""

import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

from protodoctor.core.files import PIPELINE, read_json, write_json
from protodoctor.runner.plan import Plan

_COST = re.compile(r"^done in ([\d.]+) s, peak memory (\d+) MB$", re.MULTILINE)


def write_provenance(plan: Plan) -> None:
    logs = Path(plan.logs)
    costs = {
        path.relative_to(logs).with_suffix("").as_posix(): _COST.search(path.read_text("utf-8"))
        for path in sorted(logs.rglob("*.log"))
    }
    cohorts = [path for path in map(Path, plan.cohorts("cohort.json")) if path.exists()]
    content = {
        "versions": {"python": platform.python_version()} | _versions(),
        "commit": _commit(),
        "settings": plan.settings.model_dump(exclude={"data", "dataset", "out", "split_lists"}),
        "inputs": plan.source_plan.fingerprints,
        "cohorts": {"/".join(p.parts[-3:-1]): read_json(p)["fingerprints"] for p in cohorts},
        "jobs": {
            job: {"seconds": float(cost[1]), "peak_mb": int(cost[2])}
            for job, cost in costs.items()
            if cost
        },
    }
    Path(plan.shareable).mkdir(exist_ok=True)
    partial = Path(plan.shareable) / ".provenance.json"
    write_json(partial, content)
    partial.replace(partial.with_stem("provenance"))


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
