"""Time the target `extract` against a bare Polars scan of the same gzipped files.

python benchmarks/extraction.py FOLDER MILLIONS_OF_ROWS

The simulated tables are written to FOLDER on the first call and reused after that.
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from protodoctor.core.files import PIPELINE, read_config, read_json
from protodoctor.sources.catalog import load_items, load_protocol
from protodoctor.sources.simulator.simulate import simulate

FILLER = 50  # unmapped rows an hour, which leaves MIMIC-III's share of mapped ones
ROWS_PER_PATIENT = 6950
BARE_SCAN = """
import sys, polars as pl
for table in ("CHARTEVENTS", "LABEVENTS"):
    pl.scan_csv(
        f"{sys.argv[1]}/{table}.csv.gz", infer_schema=False, schema_overrides={"ITEMID": pl.Int32}
    ).select("HADM_ID", "ITEMID", "CHARTTIME", "VALUE", "VALUEUOM").filter(
        pl.col("ITEMID").is_in(%s)
    ).collect(engine="streaming")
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


def tables(folder, millions):
    data = folder / f"{millions:g}m"
    if not (data / "truth.parquet").exists():
        patients = round(millions * 1e6 / ROWS_PER_PATIENT)
        protocol = load_protocol("mimic", "corrected")
        simulate(patients, 0, 1, FILLER, read_config("simulation"), protocol, data)
    return data


def extract(data, protocol):
    """Return the rows read, the seconds and the peak GiB of a run from scratch."""
    out = data.parent / "out"
    shutil.rmtree(out, ignore_errors=True)
    settings = f"data={data}", f"out={out}", f"protocols={protocol}", "hours=48", "split=hash"
    seconds, peak = measure(snakemake("extract", *settings), data.parent)
    counts = [read_json(path) for path in out.glob("restricted/work/scanned/*.json")]
    return sum(table["read"] for file in counts for table in file.values()), seconds, peak


def main(folder, millions):
    data = tables(folder, millions)
    bare, _ = measure([sys.executable, "-c", BARE_SCAN % load_items("mimic3"), data], folder)
    print("| Rows | Protocol | Bare scan | extract | Ratio | Peak memory |\n" + "|---" * 6 + "|")
    for protocol in ("benchmark", "corrected"):
        rows, seconds, peak = extract(data, protocol)
        print(
            f"| {rows:,} | {protocol} | {bare:.1f} s | {seconds:.1f} s "
            f"| {seconds / bare:.2f} | {peak:.1f} GiB |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), float(sys.argv[2]))
