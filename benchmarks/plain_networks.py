"""The plain formulation: one torch.nn layer per channel, eager.

Each network copies its weights from one of ours. The benchmarks time these, and the tests
take them as an independent answer.
"""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "plain": nn.RNN}


def copy(tensor):
    return nn.Parameter(tensor.detach().clone())


def linear(ours):
    layer = nn.Linear(*ours.weight.shape, bias=ours.bias is not None)
    layer.weight = copy(ours.weight.T.contiguous())
    layer.bias = None if ours.bias is None else copy(ours.bias)
    return layer


def dense(ours):
    layer = nn.Linear(ours.in_features, ours.out_features)
    layer.load_state_dict(ours.state_dict())
    return layer


def layer_weights(ours, channel):
    """Return one channel's weights under the names that torch's recurrent layers use."""
    start, stop = ours.starts[channel : channel + 2]
    weights = {}
    for d, suffix in enumerate(["", "_reverse"][: len(ours.state_weight)]):
        weights[f"weight_ih_l0{suffix}"] = ours.input_weight[d, start:stop].T
        weights[f"weight_hh_l0{suffix}"] = ours.state_weight[d, channel].T
        weights[f"bias_ih_l0{suffix}"] = ours.input_bias[d, channel, 0]
        weights[f"bias_hh_l0{suffix}"] = ours.state_bias[d, channel, 0]
    return {name: weight.contiguous() for name, weight in weights.items()}


def per_channel(ours):
    directions, _, units, _ = ours.state_weight.shape
    layers = nn.ModuleList()
    for channel, (start, stop) in enumerate(pairwise(ours.starts)):
        width = stop - start
        layer = LAYERS[ours.cell](width, units, batch_first=True, bidirectional=directions == 2)
        layer.load_state_dict(layer_weights(ours, channel))
        layers.append(layer)
    return layers


class Encoder(nn.Module):
    def __init__(self, ours):
        super().__init__()
        self.channels = ours.shape.channels
        self.first, self.second = per_channel(ours.first), per_channel(ours.second)
        self.hour_maps = linear(ours.hour_maps)
        self.variable_query = linear(ours.variable_query)
        self.dropout = nn.Dropout(ours.dropout.rate)

    def recur(self, grid):
        outputs = []
        for columns, first, second in zip(self.channels, self.first, self.second, strict=True):
            states = first(grid[..., columns])[0]
            outputs.append(states + second(states)[0])
        return torch.cat(outputs, dim=2)

    def forward(self, grid):
        h = self.recur(grid)
        query, key = self.hour_maps(h).chunk(2, dim=2)
        scores = query @ key.mT / 32**0.5
        h = (h + self.dropout(scores.softmax(dim=2) @ h)).unflatten(2, (-1, 16))
        scores = self.variable_query(h) @ h.mT / 16**0.5
        return (h + self.dropout(scores.softmax(dim=3) @ h)).flatten(2)


class ProtoDoctor(nn.Module):
    def __init__(self, ours):
        super().__init__()
        self.encoder, self.forecast = Encoder(ours.encoder), per_channel(ours.forecast)[0]
        self.courses, self.cohorts = copy(ours.courses), copy(ours.cohorts.prototypes)
        self.course_weight, self.cohort_weight = copy(ours.course_weight), copy(ours.cohorts.weight)
        self.interaction, self.embed = copy(ours.interaction), dense(ours.cohorts.embed[0])

    def forward(self, grid, statics):
        def likeness(vectors, prototypes):
            unit = functional.normalize
            return (5 * unit(vectors, dim=-1) @ unit(prototypes, dim=-1).T).sigmoid()

        s = likeness(self.encoder(grid), self.courses)
        soft = (likeness(self.embed(statics).tanh(), self.cohorts) / 0.02).softmax(dim=1)
        c = functional.one_hot(soft.argmax(dim=1), len(self.cohorts)) + (soft - soft.detach())
        weights = self.course_weight + c @ self.interaction.T
        logits = (weights * s[:, -1]).sum(dim=1) + c @ self.cohort_weight
        if not self.training:
            return logits, 0.0
        ideal = (torch.arange(len(self.courses)) >= 0.9 * len(self.courses)).float()
        apart = torch.cat([torch.pdist(self.courses), torch.pdist(self.cohorts)])
        return logits, (
            0.001 * (3 - apart).relu().square().sum()
            + 0.5 * (s[:, -1].sort(dim=1).values - ideal).square().mean()
            + 0.05 * (self.forecast(s[:, :-1])[0] - s[:, 1:]).square().sum(dim=2).mean()
            + 0.001 * self.interaction.abs().sum()
        )


class ConCare(nn.Module):
    def __init__(self, ours):
        super().__init__()
        self.recurrent, self.tokens = per_channel(ours.recurrent), ours.decorrelated_tokens
        self.hour_key = nn.ParameterList(copy(weight) for weight in ours.hour_key)
        self.hour_query = nn.ParameterList(copy(weight[0]) for weight in ours.hour_query)
        self.demographics, self.output = dense(ours.demographics), dense(ours.output)
        for name in ("query", "key", "value", "merge", "final_query", "final_key", "final_value"):
            setattr(self, name, linear(getattr(ours, name)))
        first, _, drop, second = ours.feed_forward
        self.feed_forward = nn.Sequential(
            linear(first), nn.ReLU(), nn.Dropout(drop.rate), linear(second)
        )
        self.dropout = nn.Dropout(ours.dropout.rate)

    def forward(self, grid, statics):
        stays, hours, _ = grid.shape
        ago = torch.arange(hours - 1.0, -1, -1).view(1, -1, 1).expand(stays, -1, -1)
        tokens = []
        for n, layer in enumerate(self.recurrent):
            h = layer(grid[..., n, None])[0]
            keys = (torch.cat([h[:, -1:].expand_as(h), h, ago], dim=2) @ self.hour_key[n]).tanh()
            tokens.append(((keys @ self.hour_query[n]).softmax(dim=1)[:, None] @ h)[:, 0])
        f = self.dropout(torch.stack([*tokens, self.demographics(statics).tanh()], dim=1))
        q, k, v = (
            m(f).unflatten(2, (4, 8)).transpose(1, 2) for m in (self.query, self.key, self.value)
        )
        u = (self.dropout((q @ k.mT / 8**0.5).softmax(dim=3)) @ v).transpose(1, 2).flatten(2)
        g = f + self.dropout(self.merge(u))
        z = g + self.dropout(self.feed_forward(g))
        beta = self.dropout((self.final_query(z[:, -1:]) @ self.final_key(z).mT).softmax(dim=2))
        logits = self.output(beta @ self.final_value(z)).flatten()
        if not self.training:
            return logits, 0.0
        covariances = (torch.cov(u[:, n].T) for n in range(min(self.tokens, u.shape[1])))
        return logits, 1000 * sum(
            (c.square().sum() - c.diag().square().sum()) / 2 for c in covariances
        )


class AICare(nn.Module):
    def __init__(self, ours):
        super().__init__()
        self.recurrent = per_channel(ours.recurrent)
        self.demographics, self.output = dense(ours.demographics), dense(ours.output)
        self.query, self.key, self.value = map(linear, (ours.query, ours.key, ours.value))
        self.dropout = nn.Dropout(ours.dropout.rate)

    def forward(self, grid, statics):
        finals = [layer(grid[..., n, None])[1].sum(dim=0) for n, layer in enumerate(self.recurrent)]
        g = self.demographics(statics).tanh()
        f = self.dropout(torch.stack([*finals, g], dim=1))
        beta = (self.query(f.mean(dim=1, keepdim=True)) @ self.key(f[:, :-1]).mT).softmax(dim=2)
        context = (self.dropout(beta) @ self.value(f[:, :-1]))[:, 0]
        return self.output(self.dropout(torch.cat([context, g], dim=1))).flatten(), 0.0
