"""The training loop and the refit."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sklearn.linear_model import LogisticRegression
from test_networks import build, stays

from protodoctor.core.errors import InputError
from protodoctor.metrics.ranking import auroc
from protodoctor.models.nn.checkpoint import Checkpoint
from protodoctor.models.nn.training import Schedule, fit, seed_epoch
from protodoctor.models.prototype import refit


def train(path, name="pahnet", seed=0, key="key", spoil=False, **changes):
    network, training, validation = build(name), stays(name=name), stays(30, name)
    training.grid[0, 0, 0] = torch.nan if spoil else 0
    schedule = {
        "epochs": 5,
        "patience": None,
        "monitor": "loss",
        "batch_size": 32,
        "learning_rate": 0.01,
    }
    seed_epoch(seed, 0)
    progress = fit(
        network, training, validation, Schedule(**schedule | changes), seed, Checkpoint(path, key)
    )
    return network.logits(validation), progress, validation


@pytest.mark.parametrize("name", ["protodoctor", "protodoctor-plus", "concare", "protorynet"])
def test_the_same_seed_repeats_and_another_differs(tmp_path, name):
    first, again, other = (
        train(tmp_path / f"{n}", name, seed)[0] for n, seed in enumerate([0, 0, 1])
    )
    assert torch.equal(first, again)
    assert not torch.allclose(first, other)


@pytest.mark.parametrize("name", ["pahnet", "protodoctor", "protodoctor-plus"])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, name):
    _, unbroken, _ = train(tmp_path / "whole", name)
    train(tmp_path / "broken", name, epochs=2)
    _, resumed, _ = train(tmp_path / "broken", name)
    assert resumed.best_score == unbroken.best_score
    torch.testing.assert_close(
        *(load_file(tmp_path / run) for run in ("whole", "broken")), atol=0, rtol=0
    )


def test_another_runs_checkpoint_or_a_damaged_one_is_ignored(tmp_path):
    fresh = train(tmp_path / "fresh")[0]
    train(tmp_path / "stale", seed=1, key="other")
    (tmp_path / "damaged").write_bytes(b"half a file")
    assert all(torch.equal(train(tmp_path / name)[0], fresh) for name in ("stale", "damaged"))


def test_early_stopping_keeps_the_best_epoch(tmp_path):
    logits, progress, validation = train(tmp_path / "c", "lstm", epochs=200, patience=3)
    assert progress.epoch == progress.best_epoch + 3
    kept = torch.nn.functional.binary_cross_entropy_with_logits(logits, validation.labels)
    assert float(kept) == progress.best_score


@pytest.mark.parametrize("name", ["protodoctor", "aicare", "concare"])
def test_a_nan_loss_stops_the_run(tmp_path, name):
    with pytest.raises(InputError, match=r"NaN .* epoch 1"):
        train(tmp_path / "c", name, spoil=True)


NETWORKS = ["protodoctor", "concare", "aicare", "protorynet", "pahnet", "lstm", "channelwise-lstm"]


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_planted_signal_is_learnt_and_shuffled_labels_give_chance(tmp_path, name, shuffled):
    network, everyone = build(name), stays(800)
    everyone.grid[:, :, :4] += 1.5 * everyone.labels[:, None, None]
    if shuffled:
        everyone.labels.copy_(everyone.labels[torch.randperm(800)])
    training, validation, test = everyone[:150], everyone[150:200], everyone[200:]
    schedule = Schedule(epochs=3, patience=None, monitor="loss", batch_size=32, learning_rate=0.01)
    fit(network, training, validation, schedule, 0, Checkpoint(tmp_path / "checkpoint", "key"))
    network.project(training)
    area = auroc(test.labels.numpy(), network.logits(test).numpy())
    assert area == pytest.approx(0.5, abs=0.08) if shuffled else area > 0.9


def test_refit_recovers_a_planted_interaction_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    state, member = rng.random((20_000, 3)), np.eye(2)[rng.integers(0, 2, 20_000)]
    labels = rng.random(20_000) < 1 / (
        1 + np.exp(2 - 2 * state[:, 0] - 2 * state[:, 1] * member[:, 0])
    )
    tensors = [torch.tensor(array) for array in (state, member, labels)]
    course, cohort, interaction = refit.refit(*tensors, interacts=True)
    assert interaction[:, 0] - interaction[:, 1] == pytest.approx([0, 2, 0], abs=0.45)
    ours = ((state @ (course[:, None] + interaction) + cohort) * member).sum(axis=1)
    design = np.hstack([state, member, state * member[:, :1]])
    assert (
        np.abs(ours - LogisticRegression().fit(design, labels).decision_function(design)).mean()
        < 0.1
    )
    assert not refit.refit(*tensors, interacts=False)[2].any()
