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
from accuracy import cohort_for, fitted

from protodoctor.evaluation.scores import score
from protodoctor.explain.audit import top_share
from protodoctor.explain.survey import survey
from protodoctor.models.nn.model import UNPROJECTED
from protodoctor.models.prototype import evidence, plus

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


def unprojected(weights):
    kept = [name for name in weights if name.startswith(UNPROJECTED)]
    return {name.removeprefix(UNPROJECTED): weights[name] for name in kept}


def measure(model, training, validation):
    model.network.project(model.stays(training))
    scores = score(validation.labels, model.risks(validation))
    shares = survey(model, validation).blends[0].contributions
    leads = np.bincount(np.abs(shares).argmax(axis=1), minlength=shares.shape[1]) / len(shares)
    return scores["auroc"], scores["auprc"], len(leads), top_share(shares, 3), 100 * leads.min()


def main(out, splits):
    torch.set_num_threads(1)
    results = {name: [] for name in IN_TRAINING | IN_PROJECTION}
    for cohort in (cohort_for(out, split) for split in range(splits)):
        with TemporaryDirectory() as scratch:
            for name, (module, values) in (IN_TRAINING | IN_PROJECTION).items():
                trained_as = name if name in IN_TRAINING else "The whole model"
                with patch.multiple(module, **values):
                    model = fitted(Path(scratch) / trained_as, cohort, "protodoctor-plus")
                    model.restore(unprojected(model.weights()))
                    results[name].append(measure(model, cohort.part("train"), cohort.part("val")))
    print("| Model | AUROC | AP | Courses | Top 3 | Rarest lead |\n" + "|---" * 6 + "|")
    for name, rows in results.items():
        print(
            name, "| {:.4f} | {:.3f} | {:.0f} | {:.0%} | {:.1f}% |".format(*np.mean(rows, axis=0))
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int([*sys.argv, 3][2]))
