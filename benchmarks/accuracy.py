"""Train models on several splits of one source, on one core, and compare them with XGBoost.

python benchmarks/accuracy.py OUT MODEL... [--splits 5] [--hours 48] [--benchmark-variables]

OUT is the folder of a finished `extract` run. Fits go to OUT/restricted/accuracy, and are reused.
Choose settings with `--part val`. `--audit` also measures the explanations, with `--seeds` seeds.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl
import torch

from protodoctor.cohorts.splits import Split
from protodoctor.evaluation.scores import score
from protodoctor.explain.audit import audit
from protodoctor.features.cohort import StoredCohort
from protodoctor.features.extract import build_cohort
from protodoctor.models.card import Recipe
from protodoctor.models.fitting import fit_model
from protodoctor.models.interface import Workspace
from protodoctor.models.registry import built_in_models
from protodoctor.models.storage import load_model, save_model
from protodoctor.sources.catalog import Protocol

# PhysioNet 2012's twins of the benchmark's variables.
BENCHMARK = {"NIDiasABP", "FiO2", "GCS", "Glucose", "HR", "MAP", "SaO2", "RespRate", "NISysABP"}
BENCHMARK |= {"Temp", "Weight", "pH"}
PAIRED = ["auroc", "auprc"]


def cohort_for(out, split, hours=48, few=False):
    work = out / "restricted/work/corrected"
    identity = StoredCohort(next(out.glob("restricted/corrected/*h"))).identity
    protocol = Protocol.read(work / "protocol.json")
    schema = protocol.description
    if few:
        schema.variables = [v for v in schema.variables if v.name in BENCHMARK]
        schema.statics = [s for s in schema.statics if s.name != "icu_type"]
    variable = pl.col("variable").cast(pl.String).cast(pl.Enum(schema.names), strict=False)
    events = pl.read_parquet(work / "events.parquet").with_columns(variable).drop_nulls("variable")
    identity.hours, stays = hours, pl.read_parquet(work / "stays.parquet")
    return build_cohort(stays, events, protocol, identity, Split(method="hash", seed=split), [])


def fitted(folder, cohort, name, seed=0):
    """Return a model whose card also says how many seconds of processor time it took."""
    folder = folder / name / f"seed{seed}"
    if not (folder / "model.json").exists():
        entry, started = built_in_models()[name], time.process_time()
        recipe = Recipe(name=name, algorithm=name, seed=seed, settings=entry.settings)
        workspace = Workspace(folder / "unfinished", own_process=True)
        model = fit_model(entry, recipe, cohort.part("train"), cohort.part("val"), workspace)
        model.card.fitted["seconds"] = time.process_time() - started
        save_model(model, folder)
    return load_model(folder)


def measure(given, split):
    """Return each model's measures on one split."""
    cohort = cohort_for(given.out, split, given.hours, given.benchmark_variables)
    variables = "few" if given.benchmark_variables else "all"
    folder = given.out / f"restricted/accuracy/{given.hours}h-{variables}/split{split}"
    scored, results = cohort.part(given.part), {}
    for name in ["xgboost", *given.models]:
        model = fitted(folder, cohort, name)
        scores = score(scored.labels, model.risks(scored))
        results[name] = {key: scores[key] for key in [*PAIRED, "calibration_slope"]}
        results[name]["seconds"] = model.card.fitted["seconds"]
        if given.audit and model.card.cited:
            seeds = [fitted(folder, cohort, name, seed) for seed in range(given.seeds)]
            results[name] |= audit(seeds, cohort.part("train"), scored)
    return results


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--hours", type=int, default=48)
    parser.add_argument("--benchmark-variables", action="store_true")
    parser.add_argument("--part", choices=["val", "test"], default="test")
    parser.add_argument("--audit", action="store_true")
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    torch.set_num_threads(1)
    splits = [measure(given, split) for split in range(given.splits)]
    for name in splits[0]:
        print(name)
        for key in splits[0][name]:
            values = np.array([results[name].get(key, np.nan) for results in splits])
            line = f"  {key}: {values.mean():.4f}, by split {values.round(4).tolist()}"
            if key in PAIRED and name != "xgboost":
                gaps = values - [results["xgboost"][key] for results in splits]
                line += f"; less XGBoost {gaps.mean():+.4f}, by split {gaps.round(4).tolist()}"
            print(line)


if __name__ == "__main__":
    main()
