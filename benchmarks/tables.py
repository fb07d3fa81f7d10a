"""Time the target `extract` on a hospital's own tables against a bare Polars scan of them.

python benchmarks/tables.py FOLDER MILLIONS_OF_ROWS [SHARE_OF_MAPPED_ROWS]

The export is written to FOLDER on the first call and reused after that. It has text ids, day-first
clock times, semicolons and decimal commas. Its stays last four days, of which two are extracted.
"""

import resource
import shutil
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
from extraction import measure, snakemake

ROWS_A_STAY, STAYS_AT_A_TIME, STAY_MINUTES = 5000, 200, 4 * 24 * 60
MAPPED = {"Pulse": 86, "SBP": 118, "DBP": 60, "MAP": 77, "Resp": 19, "SpO2": 92, "Temp F": 98}
MAPPED |= {"Krea": 90, "Glucose": 130, "Sodium": 139, "Potassium": 4.1, "Urine": 80}
UNMAPPED = [f"Nursing item {number}" for number in range(500)]
CSV = {"separator": ";", "decimal_comma": True, "datetime_format": "%d.%m.%Y %H:%M"}
DATASET = """
stays: {file: stays.csv, stay_id: Case, subject_id: Case, admitted: In, discharged: Out}
outcomes: {mortality: Died}
events: [{file: events.csv, time: Taken, variable: Name, value: Result}]
variables:
  Krea: {concept: creatinine, unit: µmol/L}
  Temp F: {concept: temperature, unit: °F}
"""
# It splits the text and keeps the mapped rows, but reads no time or number.
BARE_SCAN = f"""
import sys, polars as pl
pl.scan_csv(sys.argv[1], separator=";", infer_schema=False).filter(
    pl.col("Name").is_in({list(MAPPED)})
).collect(engine="streaming")
"""


def write_export(data, rows, share):
    data.mkdir(parents=True, exist_ok=True)
    rng, count = np.random.default_rng(0), rows // ROWS_A_STAY
    start = pl.lit(datetime(2019, 1, 1)) + pl.duration(minutes="minute")
    stays = pl.DataFrame({"minute": rng.integers(0, 2_600_000, count)}).select(
        Case=pl.format("ENC-{}", pl.int_range(pl.len()) + 10**6),
        In=start,
        Out=start + pl.duration(minutes=STAY_MINUTES),
        Died=pl.Series(rng.binomial(1, 0.12, count)),
    )
    stays.write_csv(data / "stays.csv", **CSV)
    names, usual = pl.Series([*MAPPED, *UNMAPPED]), np.array([*MAPPED.values(), *[50] * 500])
    with (data / "events.csv").open("wb") as file:
        for block in stays.iter_slices(STAYS_AT_A_TIME):
            shape = block.height, ROWS_A_STAY
            size = block.height * ROWS_A_STAY
            mapped, unmapped = rng.integers(0, 12, size), rng.integers(12, len(names), size)
            name = np.where(rng.random(size) < share, mapped, unmapped)
            minutes = np.sort(rng.integers(0, STAY_MINUTES, shape)).ravel()
            block[np.arange(size) // ROWS_A_STAY].select(
                "Case",
                Taken=pl.col("In") + pl.duration(minutes=pl.Series(minutes)),
                Name=names.gather(name),
                Result=pl.Series(usual[name] * rng.normal(1, 0.03, size)).round(1),
            ).write_csv(file, include_header=file.tell() == 0, **CSV)
    (data / "dataset.yaml").write_text(DATASET, encoding="utf-8")


def measure_with_cpu(command, folder):
    """Return a command's seconds, its processor seconds and its peak GiB."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, peak = measure(command, folder)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


def main(folder, millions, share):
    data, out = folder / f"{millions:g}m-{share:g}", folder / "out"
    if not (data / "dataset.yaml").exists():
        write_export(data, round(millions * 1e6), share)
    shutil.rmtree(out, ignore_errors=True)
    commands = {
        "Bare scan": [sys.executable, "-c", BARE_SCAN, data / "events.csv"],
        "extract": snakemake("extract", "source=tables", f"data={data}", f"out={out}", "hours=48"),
    }
    print("| | Seconds | Processor seconds | Peak memory |\n" + "|---" * 4 + "|")
    for name, command in commands.items():
        seconds, processor, peak = measure_with_cpu(command, folder)
        print(f"| {name} | {seconds:.1f} | {processor:.1f} | {peak:.2f} GiB |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), float(sys.argv[2]), float((sys.argv[3:] or [0.2])[0]))
