"""Run every rule of the preset `paper` at full size, and set its requests beside what it used.

python benchmarks/rehearsal.py DATA OUT

DATA holds MIMIC-III's tables: docs/cost.md says how to simulate them. The first run has one seed
and at most 10 epochs of each model, and one whole fold of the GAM study with the paper's grids.
The study's last two rules need every fold, so a second run fits two on quick's budgets.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from extraction import snakemake

from protodoctor.core.files import read_config

STUDY = "restricted/work/study"
COST = re.compile(r"^([\d.]+) s of processor time\ndone in [\d.]+ s, peak memory (\d+) MB", re.M)
REQUEST = re.compile(r"^ +log: logs/(\S+)\.log$.*?^ +resources: [^\n]*?mem_mb=(\d+)", re.M | re.S)


def runs(data, out):
    """Yield the targets and the settings of each run."""
    shared = [f"data={data}", "split=hash", "seeds=0", "epochs=10", "hours=48"]
    fold = [f"{STUDY}/mortality/fold0/fits-{name}.json" for name in read_config("study")["models"]]
    yield ["neural", f"{STUDY}/appendix-fold0.json", *fold], [*shared, f"out={out}/paper"]
    quick = json.dumps(read_config("presets/quick")["study"] | {"folds": 2})
    yield ["tabular"], [*shared, f"study={quick}", f"out={out}/folds"]


def command(targets, settings, *options):
    whole = snakemake(targets[0], *settings)
    after_target = whole.index(targets[0]) + 1
    return [*whole[:after_target], *targets[1:], *options, *whole[after_target:]]


def print_costs(targets, settings):
    """Print each job's processor time, peak memory and request."""
    planning = command(targets, settings, "--dry-run", "--forceall", "--printshellcmds")
    plan = subprocess.run(planning, capture_output=True, text=True, check=True)
    logs = Path(settings[-1].removeprefix("out=")) / "logs"
    for job in sorted(re.split(r"^ *(?:local)?rule ", plan.stdout + plan.stderr, flags=re.M)):
        if asked := REQUEST.search(job):
            name, request = asked.groups()
            seconds, peak = COST.findall((logs / f"{name}.log").read_text())[-1]
            ratio = int(request) / int(peak)
            remark = "" if 1.25 <= ratio <= 4 else " OUT OF RANGE"
            print(f"| {name} | {seconds} s | {peak} MB | {request} MB | {ratio:.1f}{remark} |")


if __name__ == "__main__":
    # As on a cluster, each job then imports its own libraries and no others.
    os.environ["PROTODOCTOR_LAUNCHER"] = ""
    for targets, settings in runs(*(Path(argument).resolve() for argument in sys.argv[1:3])):
        subprocess.run(command(targets, settings), check=True)
        print_costs(targets, settings)
