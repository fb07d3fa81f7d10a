"""Time the target `extract` against a bare Polars scan of the same gzipped files.

python benchmarks/extraction.py SOURCE DEMO COPIES FOLDER

SOURCE is mimic3 or mimic4, and DEMO the folder of its open demo. The copies are written to FOLDER
on the first call and reused after that.
"""

import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
from copied_demo import copy_demo

from protodoctor.core.files import PIPELINE, read_json
from protodoctor.sources.catalog import load_items, load_source

BARE_SCAN = """
import sys, polars as pl
for path in sys.argv[1:]:
    rows = pl.scan_csv(path, infer_schema=False, schema_overrides={{"itemid": pl.Int32}})
    rows = rows.select("hadm_id", "itemid", "charttime", "{value}", "valueuom")
    rows.filter(pl.col("itemid").is_in({items})).collect(engine="streaming")
"""


def measure(command, folder):
    """Return a command's seconds, and the peak GiB of all its processes together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        try:
            # Pages of mapped files are left out: the system takes them back at will.
            held = [p.memory_info() for p in (process, *process.children(recursive=True))]
            peak = max(peak, sum(info.rss - getattr(info, "shared", 0) for info in held))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - started, peak / 2**30


def snakemake(target, *settings):
    workflow = ["--snakefile", PIPELINE / "Snakefile", "--cores", "8"]
    return [sys.executable, "-m", "snakemake", target, *workflow, "--config", *settings]


def tables(source, demo, copies, folder):
    data = folder / f"{source}-{copies}"
    if not data.exists():
        copy_demo(source, demo, copies, data)
    return data


def extract(source, data):
    """Return the rows read, the seconds and the peak GiB of a run from scratch."""
    out = data.parent / "out"
    shutil.rmtree(out, ignore_errors=True)
    settings = f"source={source}", f"data={data}", f"out={out}", "protocols=corrected"
    seconds, peak = measure(snakemake("extract", *settings, "hours=48", "split=hash"), data.parent)
    tallies = read_json(out / "restricted/work/corrected/counts.json")["rows"]
    return sum(tally["read"] for tally in tallies.values()), seconds, peak


def processor_seconds():
    """Return the processor time of all commands that have ended so far."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main(source, demo, copies, folder):
    data = tables(source, demo, copies, folder)
    value = "value" if source == "mimic3" else "valuenum"
    script = BARE_SCAN.format(value=value, items=load_items(source))
    files = [data / f"{name}.csv.gz" for name in load_source(source).event_tables]
    measure([sys.executable, "-c", script, *files], folder)  # a first scan is slow, and flatters us
    before = processor_seconds()
    bare, _ = measure([sys.executable, "-c", script, *files], folder)
    bare_work = processor_seconds() - before
    rows, seconds, peak = extract(source, data)
    work = processor_seconds() - before - bare_work
    print(f"{rows:,} rows, peak memory {peak:.1f} GiB")
    print("| Time | Bare scan | extract | Ratio |\n" + "|---" * 4 + "|")
    for name, theirs, ours in (("Elapsed", bare, seconds), ("Processor", bare_work, work)):
        print(f"| {name} | {theirs:.1f} s | {ours:.1f} s | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]).resolve())
