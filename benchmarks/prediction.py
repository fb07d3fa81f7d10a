"""Time `predict` on a large CSV against Polars' bare read of it, and the commands on one stay.

python benchmarks/prediction.py MODEL RUN SCRATCH_FOLDER [STAYS]

The large file repeats the stays of RUN under new ids, so use open data.
"""

import sys
from pathlib import Path

import polars as pl
from extraction import measure, processor_seconds

from protodoctor import api

COMMAND = Path(sys.executable).with_name("protodoctor")
BARE_READ = "import sys, polars; polars.read_csv(sys.argv[1])"


def repeated(events, stays):
    numbered = events.with_columns(pl.col("stay_id").rank("dense").cast(pl.Int64) - 1).lazy()
    count = events["stay_id"].n_unique()
    copies = (numbered.with_columns(pl.col("stay_id") + start) for start in range(0, stays, count))
    return pl.concat(copies).filter(pl.col("stay_id") < stays)


def command(name, arguments, scratch):
    before = processor_seconds()
    seconds, peak = measure(arguments, scratch)
    used = processor_seconds() - before
    print(f"{name}: {seconds:.1f} s, {used:.1f} s of processor time, {peak:.2f} GiB", flush=True)
    return seconds, used


def main(folder, run, scratch, stays):
    model = api.load_model(folder)
    data = api.load_data(run, model.card.hours)
    one, many = scratch / "one.csv", scratch / f"{stays}.csv"
    repeated(data.events, 1).sink_csv(one)
    if not many.exists():
        repeated(data.events, stays).sink_csv(many)

    # A first read pays for memory that the machine has not touched yet, which would flatter us.
    reading = [sys.executable, "-c", BARE_READ, many]
    bare = min(command("bare read", reading, scratch) for _ in range(3))
    ours = command(f"predict, {stays:,} stays", [COMMAND, "predict", folder, many], scratch)
    print(f"ratio: {ours[0] / bare[0]:.1f}, of processor time {ours[1] / bare[1]:.1f}")
    command("predict, one stay", [COMMAND, "predict", folder, one], scratch)
    command("explain to HTML", [COMMAND, "explain", folder, one, "--out", "case.html"], scratch)


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[1:4]]
    main(*paths, stays=int(sys.argv[4]) if sys.argv[4:] else 100_000)
