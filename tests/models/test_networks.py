"""Each network, against its plain formulation and its published size."""

import subprocess
import sys

import plain_networks as plain
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from protodoctor.core.files import read_config, resolve
from protodoctor.features.grid import channel_columns
from protodoctor.features.trends import TRENDS
from protodoctor.models.nn import layers
from protodoctor.models.nn.dropout import Dropout
from protodoctor.models.nn.network import Shape, Stays
from protodoctor.models.nn.training import Schedule
from protodoctor.models.sequence import concare
from protodoctor.sources.catalog import load_protocol

ENTRIES = {n: e for n, e in read_config("models").items() if e["kind"] == "network"}
SMALL = Shape([[0, 4], [1, 2, 5], [3, 6]], statics=5, training_stays=70)


def build(name, shape=SMALL):
    torch.manual_seed(0)
    sizes = {k: v for k, v in ENTRIES[name]["settings"].items() if k not in Schedule.model_fields}
    sizes.pop("without", None)
    return resolve(ENTRIES[name]["code"])(shape, **sizes)


def stays(count=70, name=""):
    labels, ids = (torch.arange(count) % 3 == 0).float(), 100 + torch.arange(count)
    size = (3, len(TRENDS)) if name == "protodoctor-plus" else (7, 7)
    return Stays(torch.randn(count, *size), torch.randn(count, 5), labels, ids, ids)


def loss(network, batch):
    logits, penalty = network(batch.grid, batch.statics)
    return binary_cross_entropy_with_logits(logits, batch.labels) + penalty


@torch.no_grad()
def stir(network):
    """Move every weight, as training would: some start at zero, and others as copies."""
    for parameter in network.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return network


def without_dropout(network):
    for module in network.modules():
        if isinstance(module, Dropout):
            module.rate = 0
    return network


@pytest.mark.parametrize("name", ENTRIES)
@pytest.mark.parametrize("count", [1, 37])
def test_every_parameter_gets_a_gradient(name, count):
    network = stir(build(name))
    network.prepare(stays(name=name))
    loss(network.train(), stays(count, name)).backward()
    largest = {name: p.grad.abs().max() for name, p in network.named_parameters()}
    assert [name for name, size in largest.items() if not 1e-9 < size < torch.inf] == []


@pytest.mark.parametrize("name", ENTRIES)
def test_a_risk_is_the_same_alone_and_in_any_batch(name):
    network, batch = stir(build(name)), stays(name=name)
    network.prepare(batch)
    loss(network.train(), batch)
    network.project(batch)
    together, order = network.logits(batch), torch.randperm(len(batch))
    alone = torch.cat([network.logits(batch[n : n + 1]) for n in range(0, 70, 9)])
    torch.testing.assert_close(alone, together[::9], atol=1e-5, rtol=0)
    torch.testing.assert_close(network.logits(batch[order]), together[order], atol=1e-5, rtol=0)
    assert together.std() > 1e-4


def no_kernels():
    raise AssertionError("a kernel ran")


@pytest.mark.parametrize("name", ENTRIES)
def test_the_gpu_path_gives_the_same_gradients(name, monkeypatch):
    network, batch = stir(build(name)), stays(19, name)

    def gradients():
        torch.manual_seed(1)
        return torch.autograd.grad(loss(network, batch), list(network.parameters()))

    compiled = gradients()
    for module in (layers, concare):
        monkeypatch.setattr(module, "has_kernels", lambda tensor: False)
    monkeypatch.setattr(layers, "_kernels", no_kernels)
    torch.testing.assert_close(gradients(), compiled, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("count", [1, 17, 300])
def test_concare_gives_the_same_where_stays_share_a_columns_course(count, monkeypatch):
    network, batch = without_dropout(stir(build("concare"))), stays(count)
    batch.grid[..., 0] = 0
    batch.grid[..., 1:4] = (batch.grid[..., 1:4] > 1.5).float()

    def results():
        total = loss(network, batch)
        return total, *torch.autograd.grad(total, list(network.parameters()))

    shared = results()
    monkeypatch.setattr(concare, "has_kernels", lambda tensor: False)
    torch.testing.assert_close(results(), shared, atol=1e-4, rtol=1e-3)


def test_concare_gives_the_same_for_a_whole_batch_as_for_its_pieces(monkeypatch):
    network, batch = without_dropout(stir(build("concare"))), stays(37)
    in_pieces = network(batch.grid, batch.statics)
    monkeypatch.setattr("protodoctor.models.sequence.concare.split_for_cache", lambda x: [x])
    torch.testing.assert_close(network(batch.grid, batch.statics), in_pieces)


@pytest.mark.parametrize("name", ENTRIES)
def test_no_tensor_is_made_on_the_wrong_device(name):
    network, batch = build(name).to("meta"), stays(19, name)
    batch = Stays(*(tensor.to("meta") for tensor in vars(batch).values()))
    loss(network, batch).backward()
    assert {parameter.grad.device.type for parameter in network.parameters()} == {"meta"}


def test_a_network_imports_the_kernels_only_when_it_runs_on_a_cpu():
    program = """
import sys
from protodoctor.models.prototype import pahnet, protodoctor, protorynet
from protodoctor.models.sequence import aicare, concare, lstm
print([name for name in sys.modules if name.startswith("protodoctor.models.nn._kernels")])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("name", "twin"),
    [("protodoctor", plain.ProtoDoctor), ("concare", plain.ConCare), ("aicare", plain.AICare)],
)
def test_logits_and_penalties_match_the_plain_formulation(name, twin):
    network, batch = without_dropout(stir(build(name))), stays(37)
    ours, theirs = (n(batch.grid, batch.statics) for n in (network, twin(network)))
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)


# The published sizes, less the biases that a softmax cancels.
SIZES = {
    "concare": 320_077 - 76 - 2 * 32,
    "aicare": 13_713 - 8,
    "pahnet": 89_607,
    "lstm": 7_697,
    "channelwise-lstm": 27_489,
}


@pytest.mark.parametrize("name", SIZES)
def test_size(name):
    channels = channel_columns(load_protocol("mimic", "benchmark").description)
    assert (
        sum(p.numel() for p in build(name, Shape(channels, 12, 1000)).parameters()) == SIZES[name]
    )


@pytest.mark.parametrize("name", ["protodoctor", "pahnet", "protorynet"])
def test_projected_prototypes_are_training_stays(name):
    network, batch = stir(build(name)), stays()
    network.project(batch)
    embedded = network.embed(batch[network.prototype_stays() - 100])
    if name == "protorynet":
        embedded = torch.nn.functional.normalize(embedded[torch.arange(50), network.hours])
    torch.testing.assert_close(
        embedded, network.courses if name == "protodoctor" else network.prototypes
    )
    cohorts = network.cohorts
    torch.testing.assert_close(
        cohorts.embed(batch.statics[cohorts.stays - 100]), cohorts.prototypes
    )


@pytest.mark.parametrize("name", ["protodoctor", "concare", "protorynet", "channelwise-lstm"])
def test_a_window_of_one_hour_trains(name):
    network, batch = build(name), stays()
    logits, penalty = network(batch.grid[:, :1], batch.statics)
    assert (logits + penalty).isfinite().all()


def test_a_small_cohort_caps_the_prototypes():
    network = build("protodoctor", Shape(SMALL.channels, 5, training_stays=6))
    assert network.interaction.shape == (6, 6)
