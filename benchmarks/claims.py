"""Test the claims of ProtoDoctor's Tables 4 and 6 on a finished run.

python benchmarks/claims.py OUT

OUT is a `neural` run at 48 hours, under one protocol and with several seeds. An interval
resamples the test patients and each model's seeds, so it allows for both kinds of chance.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.core.files import CONFIG
from protodoctor.evaluation.bootstrap import interval, resample_patients, resampled_areas
from protodoctor.evaluation.risks import Risks
from protodoctor.models.storage import read_card

DRAWS = 2000
RIVALS = ["concare", "aicare", "protorynet", "pahnet", "protodoctor-d", "protodoctor-dp"]
CLAIMS = [*(("protodoctor", rival) for rival in RIVALS), ("protodoctor-d", "protodoctor-dp")]
METRICS = ["auroc", "auprc"]


def resampled(risks, weights, rng):
    """Return each model's mean scores: as they are, and then for each draw."""
    scores = {}
    for model, runs in risks.by_model.items():
        by_seed = [resampled_areas(risks.labels, [run], weights) for run in runs]
        shares = rng.multinomial(len(runs), [1 / len(runs)] * len(runs), len(weights)) / len(runs)
        shares[0] = 1 / len(runs)
        for metric in METRICS:
            table = np.column_stack([own[metric] for own in by_seed])
            scores[model, metric] = (table * shares).sum(axis=1)
        spreads = [[own[metric][0] for own in by_seed] for metric in METRICS]
        cells = [f"{np.mean(own):.3f} ± {np.std(own, ddof=1):.3f}" for own in spreads]
        print(f"| {model} | {len(runs)} seeds | {' | '.join(cells)} |")
    return scores


def verdict(low, high):
    return "holds" if low > 0 else "does not hold" if high < 0 else "cannot tell"


def print_claims(scores):
    published = pl.read_csv(CONFIG / "published/protodoctor.csv").filter(hours=48)
    papers = {(row["model"], row["metric"]): row["mean"] for row in published.iter_rows(named=True)}
    for model, rival in CLAIMS:
        for metric in METRICS:
            if (rival, metric) in scores:
                lead, low, high = interval(scores[model, metric] - scores[rival, metric])
                claimed = papers[model, metric] - papers[rival, metric]
                ours = f"{lead:+.3f} ({low:+.3f}, {high:+.3f})"
                print(f"| {model} over {rival} | {metric} | {claimed:+.3f} | {ours} |", end="")
                print(f" {verdict(low, high)} |")


def print_validation(out):
    """What projection costs on the validation stays, and how many stays the prototypes become."""
    names = ["validation_auroc_unprojected", "validation_auroc", "different_stays", "best_epoch"]
    for folder in sorted(out.glob("restricted/*/48h/models/*")):
        fitted = [read_card(seed).fitted for seed in folder.glob("seed*")]
        found = {name: [own[name] for own in fitted if name in own] for name in names}
        print(folder.name, {name: np.round(own, 3).tolist() for name, own in found.items() if own})


def main(out):
    print_validation(out)
    risks = Risks.of(pl.read_parquet(out / "restricted/predictions.parquet").filter(hours=48))
    weights = resample_patients(risks.samples["subject_id"].to_numpy(), risks.labels, DRAWS)
    print(f"{len(risks.labels):,} test stays, {risks.labels.sum():,} with the outcome")
    print_claims(resampled(risks, weights, np.random.default_rng(0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
