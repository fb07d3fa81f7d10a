"""Time the networks against the plain formulation, side by side, on one core.

python benchmarks/engine.py [SETTING ...]

The epoch runs on simulated stays, unless settings such as `source=` and `data=` name others.
"""

import re
import statistics
import sys
import time
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import plain_networks as plain
import torch
from extraction import measure, snakemake

from protodoctor.features.cohort import StoredCohort
from protodoctor.features.grid import channel_columns
from protodoctor.models.nn.network import Shape, Stays
from protodoctor.models.nn.training import step, tune_process
from protodoctor.models.prototype.protodoctor import ProtoDoctor
from protodoctor.models.sequence.aicare import AICare
from protodoctor.models.sequence.concare import ConCare
from protodoctor.models.storage import load_model
from protodoctor.sources.catalog import load_protocol

HOURS, STATICS = 48, 12


def shape_of(variables, protocol):
    return Shape(channel_columns(load_protocol(variables, protocol).description), STATICS, 10_000)


def batch_of(shape, stays):
    grid, statics = torch.randn(stays, HOURS, shape.columns), torch.randn(stays, STATICS)
    ids = torch.arange(stays)
    return Stays(grid, statics, (torch.rand(stays) < 0.14).float(), ids, ids)


def race(work, ours, theirs, rounds):
    """Alternate the two, so that both meet the same machine, and print their medians."""
    times = {ours: [], theirs: []}
    for _ in range(rounds):
        for function, seconds in times.items():
            function()  # warms the caches that the other has just used
            started = time.process_time()
            function()
            seconds.append(time.process_time() - started)
    fast, slow = (1000 * statistics.median(seconds) for seconds in times.values())
    print(f"| {work} | {slow:.1f} ms | {fast:.1f} ms | {slow / fast:.1f}x |", flush=True)


def race_steps(work, ours, theirs, batch, rounds):
    fast = torch.optim.Adam(ours.parameters(), fused=True)
    slow = torch.optim.Adam(theirs.parameters())
    race(work, lambda: step(ours, fast, batch), lambda: step(theirs, slow, batch), rounds)


def race_encoders(work, ours, theirs, grid):
    race(
        work,
        lambda: ours(grid).square().sum().backward(),
        lambda: theirs(grid).square().sum().backward(),
        15,
    )


def race_epochs(out, source):
    """Set an epoch as the workflow logs it against a plain one over the same stays."""
    settings = *source, "models=protodoctor", "hours=48", "seeds=0", f"out={out}"
    measure(snakemake("neural", *settings), out)
    log = min(out.glob("logs/train_model/*/48h/protodoctor/seed0.log")).read_text()
    fast = statistics.median(map(float, re.findall(r"\(([\d.]+) s\)", log)))
    cohort = StoredCohort(min(out.glob("restricted/*/48h")))
    model = load_model(cohort.folder / "models/protodoctor/seed0")
    training, validation = (model.stays(cohort.part(part)) for part in ("train", "val"))
    batches = [training[rows] for rows in torch.randperm(len(training)).split(32)]
    theirs = plain.ProtoDoctor(model.network).train()
    optimiser = torch.optim.Adam(theirs.parameters())

    def epoch():
        for batch in batches:
            step(theirs, optimiser, batch)
        with torch.no_grad():
            theirs.eval()(validation.grid, validation.statics)
        theirs.train()

    def encoder():
        for batch in batches:
            theirs.encoder(batch.grid).square().sum().backward()

    for work, function in {"a plain epoch": epoch, "the plain encoder alone": encoder}.items():
        slow = min(timeit.repeat(function, number=1, repeat=2))
        print(
            f"| Workflow epoch against {work} | {slow:.2f} s | {fast:.2f} s | {slow / fast:.1f}x |"
        )


def main():
    torch.set_num_threads(1)
    tune_process()
    print("| Work | Plain | Ours | Ratio |\n|---|---|---|---|")
    mimic, challenge = shape_of("mimic", "benchmark"), shape_of("physionet2012", "corrected")
    for shape in (mimic, challenge):
        ours, batch = ProtoDoctor(shape, 50, 20, True, True), batch_of(shape, 32)
        theirs, size = plain.ProtoDoctor(ours), f"{len(shape.channels)} channels"
        race_encoders(
            f"Encoder's LSTMs, {size}", ours.encoder.recur, theirs.encoder.recur, batch.grid
        )
        race_encoders(f"Encoder with attention, {size}", ours.encoder, theirs.encoder, batch.grid)
        race_steps(f"ProtoDoctor step, {size}", ours, theirs, batch, 15)
    batch = batch_of(mimic, 256)
    for ours, kind in ((ConCare(mimic, 33), plain.ConCare), (AICare(mimic), plain.AICare)):
        race_steps(f"{kind.__name__} step, 76 channels", ours, kind(ours), batch, 3)
    with TemporaryDirectory() as out:
        race_epochs(Path(out), sys.argv[1:] or ["protocols=benchmark"])


if __name__ == "__main__":
    main()
