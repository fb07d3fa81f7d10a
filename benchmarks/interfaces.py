"""Time each feature through the commands and the API, on a small input and a tenfold one.

python benchmarks/interfaces.py RUN SCRATCH_FOLDER

RUN is a finished `extract` of PhysioNet 2012 at 48 hours. The inputs are its first 790 stays and
its first 7,900, as a user's own tables, and the figures are processor time.
"""

import shutil
import sys
import time
from pathlib import Path

import polars as pl
from extraction import measure, processor_seconds, snakemake
from prediction import COMMAND

from protodoctor import api

SIZES = (790, 7900)
MODEL = "protodoctor-organs"
EXPLAINED = 8  # one stay in so many
DATASET = """
stays: {file: stays.csv, stay_id: stay_id, age: age, sex: sex}
outcomes: {mortality: mortality}
events:
  - {file: events.csv, time: {column: hours, unit: hours}, variable: variable, value: value}
"""


def own_tables(whole, count, folder):
    sex = pl.col("sex").replace_strict({1: "female", 2: "male"}, default=None)
    stays = whole.stays.head(count).select("stay_id", "mortality", "age", sex)
    is_measurement = ~pl.col("variable").is_in(["icu_type", "height"])
    events = whole.events.join(stays, on="stay_id", how="semi", maintain_order="left")
    events = events.filter(is_measurement)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "export").mkdir(parents=True)
    stays.write_csv(folder / "export/stays.csv")
    events.write_csv(folder / "export/events.csv")
    return stays, events


def through_commands(folder):
    """Yield the name and the seconds of each command."""
    settings = "source=tables", "data=export", "out=run", "hours=48", f"models={MODEL}", "seeds=0"
    model, events = f"run/restricted/corrected/48h/models/{MODEL}/seed0", "export/events.csv"
    stay = pl.read_csv(folder / events, n_rows=1)["stay_id"][0]
    commands = {
        "inspect": [COMMAND, "inspect", "export"],
        "workflow: extract": snakemake("extract", *settings),
        "workflow: neural": snakemake("neural", *settings),
        "predict": [COMMAND, "predict", model, events],
        "explain one stay": [COMMAND, "explain", model, events, f"--stay={stay}", "--out=a.html"],
        "evaluate": [COMMAND, "evaluate", model, "run", "--out=evaluation"],
    }
    for name, arguments in commands.items():
        before = processor_seconds()
        measure(arguments, folder)
        yield name, processor_seconds() - before
        (folder / "export/dataset.yaml").write_text(DATASET)


def through_api(stays, events):
    """Yield the name and the seconds of each call."""
    seconds = {}

    def timed(name, function, *arguments, **options):
        started = time.process_time()
        result = function(*arguments, **options)
        seconds[f"API: {name}"] = time.process_time() - started
        return result

    data = timed("data_from_frames", api.data_from_frames, stays, events, hours=48)
    model = timed("fit", api.fit, data, MODEL)
    timed("predict", api.predict, model, events)
    some = stays["stay_id"].gather_every(EXPLAINED).to_list()
    timed("explain_many", list, api.explain_many(model, events, some))
    timed("evaluate", lambda: api.evaluate(model, data).metrics)
    yield from seconds.items()


def main(run, scratch):
    whole, table = api.load_data(run, 48), {}
    for count in SIZES:
        stays, events = own_tables(whole, count, scratch / str(count))
        for name, seconds in (*through_commands(scratch / str(count)), *through_api(stays, events)):
            table.setdefault(name, []).append(f"{seconds:.1f} s")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:3]))
