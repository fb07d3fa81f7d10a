"""What gives each organ its score: the mean of several networks and of boosted trees."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from protodoctor.core.progress import log
from protodoctor.core.schema import Record
from protodoctor.models.interface import Arrays
from protodoctor.models.prototype.organs_network import Examples, Layout, Terms, mean_terms
from protodoctor.models.prototype.organs_trees import Forest, Parts, grow_forests

SAMPLES_AT_A_TIME = 256  # keeps the working arrays in the processor's cache


class Effort(Record, extra="ignore"):
    """The settings that say how long the scorer is fitted. config/models.yaml describes them."""

    networks: int
    passes: int
    epochs: int
    batch_size: int
    noise: float
    bags: int
    depth: int
    rate: float
    rounds: int
    leaf_weight: int
    bins: int


@dataclass
class Scorer:
    layout: Layout
    networks: Arrays  # each weight, stacked over the networks
    forests: list[Forest] = field(default_factory=list)  # of each organ, then of the statics

    @classmethod
    def fit(
        cls,
        training: Examples,
        watched: Examples,
        layout: Layout,
        blank: np.ndarray,
        effort: Effort,
        seed: int,
    ) -> Self:
        """Train the networks, then grow trees under their scales for as long as `watched` gains."""
        from protodoctor.models.prototype.organs_training import train_network

        random, trained = np.random.default_rng(seed), []
        for number, own_seed in enumerate(random.integers(2**30, size=effort.networks), start=1):
            length = min(effort.passes, effort.epochs), effort.batch_size
            trained.append(train_network(training, layout, blank, *length, effort.noise, own_seed))
            log.info(f"network {number}/{effort.networks}")
        scorer = cls(
            layout, {name: np.stack([own[name] for own in trained]) for name in trained[0]}
        )
        parts = [
            Parts(
                scorer._split(own.trends, own.statics),
                scorer.terms(own.trends, own.statics),
                own.labels,
            )
            for own in (training, watched)
        ]
        growth = effort.bags, effort.depth, effort.rate, effort.rounds
        scorer.forests = grow_forests(
            parts[0], parts[1], *growth, effort.leaf_weight, effort.bins, seed
        )
        log.info(f"{len(scorer.forests[0].leaves)} trees for each organ")
        return scorer

    def groups(self) -> dict[str, Arrays]:
        """Return all its arrays, in named groups."""
        forests = {f"forest {part}": own._asdict() for part, own in enumerate(self.forests)}
        return {"layout": self.layout._asdict(), "networks": self.networks} | forests

    @classmethod
    def from_groups(cls, groups: dict[str, Arrays]) -> Self:
        layout = Layout(**groups["layout"])
        forests = [Forest(**groups[f"forest {part}"]) for part in range(len(layout.members) + 1)]
        return cls(layout, groups["networks"], forests)

    def terms(self, trends: np.ndarray, statics: np.ndarray) -> Terms:
        """Score ranked samples. The logits are right but for a constant."""
        blocks = [
            self._terms(trends[at : at + SAMPLES_AT_A_TIME], statics[at : at + SAMPLES_AT_A_TIME])
            for at in range(0, len(trends), SAMPLES_AT_A_TIME)
        ]
        return Terms(*map(np.concatenate, zip(*blocks, strict=True)))

    def _terms(self, trends: np.ndarray, statics: np.ndarray) -> Terms:
        terms = mean_terms(self.networks, self.layout, trends, statics)
        if not self.forests:
            return terms
        parts = zip(self.forests, self._split(trends, statics), strict=True)
        *organs, cohort = (forest.scores(ranks) for forest, ranks in parts)
        scores = (terms.scores + np.stack(organs, axis=1)) / 2
        return Terms(scores, terms.scales, (terms.cohort + cohort) / 2)

    def _split(self, trends: np.ndarray, statics: np.ndarray) -> list[np.ndarray]:
        organs = [trends[:, own > 0].reshape(len(trends), -1) for own in self.layout.members]
        return [*organs, statics]
