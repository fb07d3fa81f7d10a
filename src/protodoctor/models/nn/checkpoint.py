"""What an interrupted training run needs in order to go on from its last epoch."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.optim import Optimizer


@dataclass
class Progress:
    epoch: int = 0
    best_epoch: int = 0
    best_score: float = math.inf  # lower is better
    best_auroc: float = math.nan
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def record(self, score: float, auroc: float, network: nn.Module) -> None:
        self.epoch += 1
        if score < self.best_score:
            self.best_epoch, self.best_score, self.best_auroc = self.epoch, score, auroc
            self.best_weights = {k: v.clone() for k, v in network.state_dict().items()}


@dataclass(frozen=True)
class Checkpoint:
    """One file, replaced by renaming. `key` names the data, settings and code that it is for."""

    path: Path
    key: str

    def save(self, network: nn.Module, optimiser: Optimizer, progress: Progress) -> None:
        # The optimiser's groups are named by the numbers of their parameters.
        groups = {"now": network.state_dict(), "best": progress.best_weights}
        groups |= optimiser.state_dict()["state"]
        tensors = {
            f"{group}/{name}": tensor.cpu().contiguous().clone()  # tied weights are saved twice
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        numbers = {k: v for k, v in vars(progress).items() if k != "best_weights"}
        partial = self.path.with_suffix(".partial")
        partial.write_bytes(save(tensors, {"key": self.key, "progress": json.dumps(numbers)}))
        partial.replace(self.path)

    def restore(self, network: nn.Module, optimiser: Optimizer) -> Progress:
        """Load the saved state. A file that is absent, damaged or another run's starts afresh."""
        try:
            with safe_open(self.path, "pt") as file:
                notes = file.metadata()
        except (FileNotFoundError, SafetensorError):
            return Progress()
        if notes["key"] != self.key:
            return Progress()
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for path, tensor in load_file(self.path).items():
            group, name = path.split("/", 1)
            groups[group][name] = tensor.clone()  # the next epoch replaces the file
        network.load_state_dict(groups.pop("now"))
        best = groups.pop("best")
        state = {int(number): tensors for number, tensors in groups.items()}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return Progress(**json.loads(notes["progress"]), best_weights=best)
