"""What an interrupted training run needs in order to go on from its last epoch."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from protodoctor.models.nn.adam import Adam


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

    def save(self, network: nn.Module, optimiser: Adam, progress: Progress) -> None:
        groups = {
            "now": network.state_dict(),
            "best": progress.best_weights,
            "adam": optimiser.state(),
        }
        tensors = {f"{g}/{k}": v.cpu() for g, group in groups.items() for k, v in group.items()}
        numbers = {k: v for k, v in vars(progress).items() if k != "best_weights"}
        partial = self.path.with_suffix(".partial")
        partial.write_bytes(save(tensors, {"key": self.key, "progress": json.dumps(numbers)}))
        partial.replace(self.path)

    def restore(self, network: nn.Module, optimiser: Adam) -> Progress:
        """Load the saved state. A file that is absent, damaged or another run's starts afresh."""
        try:
            with safe_open(self.path, "pt") as file:
                notes = file.metadata()
        except (FileNotFoundError, SafetensorError):
            return Progress()
        if notes["key"] != self.key:
            return Progress()
        tensors = load_file(self.path)
        for group, targets in (("now", network.state_dict()), ("adam", optimiser.state())):
            for name, target in targets.items():
                target.copy_(tensors[f"{group}/{name}"])
        best = {name: tensors[f"best/{name}"].clone() for name in network.state_dict()}
        return Progress(**json.loads(notes["progress"]), best_weights=best)
