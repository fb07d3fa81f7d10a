"""Take each part out of ProtoDoctor+, and score the projected model on the validation stays.

python benchmarks/plus_ablation.py OUT [SPLITS]

OUT is the folder of a finished `extract` run.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch
from accuracy import cohort_for

from protodoctor.core.files import read_config
from protodoctor.evaluation.scores import score
from protodoctor.explain.audit import top_share
from protodoctor.explain.decomposition import decompose
from protodoctor.models.card import Card, Recipe, fit_scaling
from protodoctor.models.nn.checkpoint import Checkpoint
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.nn.training import Schedule, fit, seed_epoch
from protodoctor.models.prototype import evidence, plus
from protodoctor.report.stamp import Stamp

ENTRY = read_config("models")["protodoctor-plus"]
WHOLE = (plus, {"TILT": plus.TILT})
IN_TRAINING = {
    "The whole model": WHOLE,
    "No teacher": (plus, {"LESSON_WEIGHT": 0}),
    "No weight averaging": (evidence, {"AVERAGED_STEPS": 1}),
    "No dropout": (evidence, dict.fromkeys(["DROP_TRENDS", "DROP_VARIABLES", "DROP_JOINED"], 0)),
}
IN_PROJECTION = {
    "No tilt towards severe stays": (plus, {"TILT": 0}),
    "No dropping of rare courses": (plus, {"LEAST_LEAD": 0}),
    "The nearest course alone": (plus, {"REACH": 1e-3}),
    "Severity counts half as much": (plus, {"SEVERITY_WEIGHT": 1}),
}


def fresh(cohort):
    recipe = Recipe(name="plus", code=ENTRY["code"], seed=0, settings=ENTRY["settings"])
    stamp = Stamp(source="", title="", credit="", credentialed=False, preset="", split="")
    card = Card.begin(recipe, stamp, cohort)
    card.scaling = fit_scaling(cohort)
    seed_epoch(0, 0)
    return NetworkModel(card)


def measure(network, training, validation):
    network.project(training)
    scores = score(validation.labels.numpy(), network.logits(validation).sigmoid().numpy())
    shares = decompose(network, validation).course_shares
    leads = np.bincount(np.abs(shares).argmax(axis=1), minlength=shares.shape[1]) / len(shares)
    return scores["auroc"], scores["auprc"], len(leads), top_share(shares, 3), 100 * leads.min()


def main(out, splits):
    torch.set_num_threads(1)
    schedule = Schedule(**{name: ENTRY["settings"][name] for name in Schedule.model_fields})
    results = {name: [] for name in IN_TRAINING | IN_PROJECTION}
    for cohort in (cohort_for(out, split) for split in range(splits)):
        parts = [fresh(cohort).stays(cohort, cohort.rows(part)) for part in ("train", "val")]
        whole = None
        for name, (module, values) in (IN_TRAINING | IN_PROJECTION).items():
            with patch.multiple(module, **values), TemporaryDirectory() as scratch:
                network = fresh(cohort).network
                if name in IN_TRAINING:
                    network.teacher = whole and whole.teacher
                    fit(network, *parts, schedule, 0, Checkpoint(Path(scratch) / "state", ""))
                    whole = whole or network
                else:
                    network.encoder = whole.encoder
                results[name].append(measure(network, *parts))
    print("| Model | AUROC | AP | Courses | Top 3 | Rarest lead |\n" + "|---" * 6 + "|")
    for name, rows in results.items():
        print(
            name, "| {:.4f} | {:.3f} | {:.0f} | {:.0%} | {:.1f}% |".format(*np.mean(rows, axis=0))
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int([*sys.argv, 3][2]))
