"""Train models on several splits of one source, on one core, and compare them with XGBoost.

python benchmarks/accuracy.py OUT MODEL... [--splits 5] [--hours 48] [--benchmark-variables]

OUT is the folder of a finished `extract` run. Fits go to OUT/restricted/accuracy, and are reused.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl
import torch

from protodoctor.cohorts.splits import Split
from protodoctor.core.files import read_config, read_json, resolve, write_json
from protodoctor.evaluation.scores import score
from protodoctor.explain.audit import audit
from protodoctor.features.cohort import StoredCohort, write_summaries
from protodoctor.features.extract import extract_cohort
from protodoctor.models.card import Card, Recipe
from protodoctor.report.stamp import Stamp
from protodoctor.sources.catalog import load_protocol, load_source

# PhysioNet 2012's twins of the benchmark's variables.
BENCHMARK = {"DBP", "FiO2", "GCST", "GLU", "HR", "MBP", "OS", "RR", "SBP", "Temp", "Weight", "pH"}
FILES = {"stays": "stays.parquet", "events": "events.parquet", "hourly": "hourly.npy"}
FILES |= {"columns": "columns.json", "cohort": "cohort.json"}
SHOWN = ["auroc", "auprc", "calibration_slope"]
AUDITED = ["Prototypes", "Different stays", "Share of the top 5"]
AUDITED += ["Percent of stays led by the rarest course"]


def cohort_for(out, split, hours=48, few=False):
    name = f"split{split}{'-few' * few}/corrected/{hours}h"
    folder, work = out / "restricted/accuracy" / name, out / "restricted/work"
    if not (folder / "summaries.parquet").exists():
        folder.mkdir(parents=True, exist_ok=True)
        source = read_json(out / "shareable/provenance.json")["settings"]["source"]
        protocol = load_protocol(load_source(source).variables, "corrected")
        schema = protocol.description
        schema.variables = [v for v in schema.variables if v.code in BENCHMARK or not few]
        schema.statics = [s for s in schema.statics if s.name != "icu_type" or not few]
        variable = pl.col("variable").cast(pl.String).cast(pl.Enum(schema.names), strict=False)
        events = pl.read_parquet(work / "corrected/events.parquet").with_columns(variable)
        events.drop_nulls("variable").write_parquet(folder / "all.parquet")
        outputs = {key: folder / file for key, file in FILES.items()}
        inputs = work / "stays.parquet", folder / "all.parquet", protocol
        extract_cohort(*inputs, hours, 48, Split(method="hash", seed=split), [], **outputs)
        write_summaries(folder / "cohort.json", folder / "summaries.parquet")
    return StoredCohort(folder)


def fitted(out, cohort, name):
    """Return a model's test scores, its seconds and the audit of its explanations."""
    entry, folder = read_config("models")[name], cohort.folder / "models" / name / "seed0"
    if not (folder / "scores.json").exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        kind, started = "tabular" if ".tabular." in entry["code"] else "nn", time.perf_counter()
        resolve(f"models.{kind}.job:train")(
            cohort=cohort.folder / "cohort.json",
            recipe=Recipe(name=name, code=entry["code"], seed=0, settings=entry["settings"]),
            stamp=Stamp(source="", title="", credit="", credentialed=False, preset="", split=""),
            facts=out / "restricted/work/source.json",
            folder=folder,
            predictions=folder / "risks.parquet",
            **({"device": "cpu", "digest": ""} if kind == "nn" else {}),
        )
        scores = {"seconds": time.perf_counter() - started}
        scores |= score(*pl.read_parquet(folder / "risks.parquet")["label", "risk"].to_numpy().T)
        scores |= audit([folder], cohort) if "prototypes" in Card.read(folder).fitted else {}
        write_json(folder / "scores.json", scores)
    return read_json(folder / "scores.json")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--hours", type=int, default=48)
    parser.add_argument("--benchmark-variables", action="store_true")
    given = parser.parse_args()
    torch.set_num_threads(1)
    cohorts = [
        cohort_for(given.out, n, given.hours, given.benchmark_variables)
        for n in range(given.splits)
    ]
    trees = [fitted(given.out, cohort, "xgboost") for cohort in cohorts]
    for name in ["xgboost", *given.models]:
        runs = [fitted(given.out, cohort, name) for cohort in cohorts]
        print(name)
        for key in (key for key in [*SHOWN, "seconds", *AUDITED] if key in runs[0]):
            values = np.array([run[key] for run in runs])
            line = f"  {key}: {values.mean():.4f}, by split {values.round(4).tolist()}"
            if key in SHOWN[:2]:
                gaps = values - [run[key] for run in trees]
                line += f"; less XGBoost {gaps.mean():+.4f}, sd {gaps.std():.4f}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
