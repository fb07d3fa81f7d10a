"""A user's own PyTorch module, trained and stored like our networks."""

from torch import Tensor, nn

from protodoctor.core.errors import InputError
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.nn.network import Network, Shape
from protodoctor.models.nn.training import Schedule


class OwnNetworkModel(NetworkModel):
    """The user's class is called with the numbers of columns and statics, and its own settings."""

    def new_network(self, shape: Shape) -> Network:
        sizes = {k: v for k, v in self.settings.items() if k not in Schedule.model_fields}
        name = self.card.recipe.name
        try:
            module = self.code(shape.columns, shape.statics, **sizes)
        except TypeError as error:
            raise InputError(
                f"{name} cannot be built: {error}. Its code must take the number of columns, the "
                "number of static values, and then its settings by name."
            ) from None
        if not isinstance(module, nn.Module):
            raise InputError(f"The code of {name} gives no torch.nn.Module. Mend its `kind`.")
        return _WithoutPenalty(module, name)


class _WithoutPenalty(Network):
    def __init__(self, module: nn.Module, name: str) -> None:
        super().__init__()
        self.module, self.name = module, name

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, float]:
        logits = self.module(grid, statics)
        if not isinstance(logits, Tensor) or logits.numel() != len(grid):
            raise InputError(f"The forward method of {self.name} must return one logit a stay.")
        return logits.reshape(-1), 0.0
