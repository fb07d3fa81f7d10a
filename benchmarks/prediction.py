"""Time `predict` and `explain` with a saved ProtoDoctor, against imports and plain PyTorch.

python benchmarks/prediction.py MODEL SCRATCH_FOLDER [STAYS]

The large file repeats the stays of the model's own run, so use open or simulated data.
"""

import statistics
import sys
import time
from pathlib import Path

import plain_networks as plain
import polars as pl
import torch
from extraction import measure

from protodoctor.api import explain, load_model, predict
from protodoctor.features.cohort import StoredCohort

COMMAND = Path(sys.executable).with_name("protodoctor")
LIBRARIES = "import torch, numba, polars, pyarrow.csv, pyarrow.parquet, pydantic, safetensors"
PLAIN_SAMPLE = 4096  # stays; the plain network's time is scaled up from these


def seconds(function, rounds=5):
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def repeated(events, stays):
    numbered = events.with_columns(pl.col("stay_id").rank("dense").cast(pl.Int64) - 1).lazy()
    count = events["stay_id"].n_unique()
    copies = (numbered.with_columns(pl.col("stay_id") + start) for start in range(0, stays, count))
    return pl.concat(copies).filter(pl.col("stay_id") < stays)


def main(folder, scratch, stays):
    cohort, model = StoredCohort(folder.parents[2]), load_model(folder)
    events = pl.read_parquet(cohort.folder / "events.parquet")
    one, many = scratch / "one.csv", scratch / "many.parquet"
    repeated(events, 1).sink_csv(one)
    repeated(events, stays).sink_parquet(many)

    def command(*arguments):
        return statistics.median(measure(arguments, scratch)[0] for _ in range(3))

    imports = command(sys.executable, "-c", LIBRARIES)
    drawing = command(sys.executable, "-c", f"{LIBRARIES}, jinja2, matplotlib.figure")
    for work, arguments, floor in (
        ("predict", [], imports),
        ("explain", ["--out", "case.json"], imports),
        ("explain", ["--out", "case.html"], drawing),
    ):
        took = command(COMMAND, work, folder, one, *arguments)
        print(f"{work} {arguments}: {took:.2f} s, imports {floor:.2f} s, ratio {took / floor:.2f}")
    print(f"API, one stay: predict {1000 * seconds(lambda: predict(model, one)):.0f} ms", end=", ")
    print(f"explain {1000 * seconds(lambda: explain(folder, one)):.0f} ms")

    twin, sample = plain.ProtoDoctor(model.network).eval(), model.stays(cohort)[:PLAIN_SAMPLE]
    with torch.no_grad():
        slow = min(
            seconds(
                lambda n=size: list(map(twin, sample.grid.split(n), sample.statics.split(n))), 1
            )
            for size in (64, 256)
        )
    slow *= stays / len(sample)
    took, peak = measure([COMMAND, "predict", folder, many], scratch)
    print(f"{stays:,} stays, file to risks: {took:.1f} s in {peak:.2f} GiB")
    print(f"plain network alone, on ready tensors: {slow:.1f} s, ratio {slow / took:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), int([*sys.argv, 100_000][3]))
