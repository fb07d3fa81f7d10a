"""The one training loop. It never receives the test stays."""

import ctypes
import platform
import time
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim import Adam, Optimizer

from protodoctor.core.errors import InputError
from protodoctor.core.progress import log
from protodoctor.core.schema import Record
from protodoctor.metrics.ranking import auroc
from protodoctor.models.nn.checkpoint import Checkpoint, Progress
from protodoctor.models.nn.network import Network, Stays

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # options of glibc's malloc, as malloc.h numbers them


class Schedule(Record):
    epochs: int = Field(ge=1)
    patience: int | None = Field(ge=1)
    monitor: Literal["loss", "auroc"]
    batch_size: int = Field(ge=1)
    learning_rate: float = Field(gt=0)


def tune_process() -> None:
    """Set up a process whose only work is to train."""
    torch.set_flush_denormal(True)  # fading gradients would otherwise slow many processors
    if platform.libc_ver()[0] == "glibc":
        # Keep freed tensors' memory. Mapping it afresh at every step costs a third of the time.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(M_MMAP_MAX, 0)


def seed_epoch(seed: int, epoch: int) -> None:
    """Give each epoch its own random stream, so that a resumed run repeats an unbroken one."""
    torch.manual_seed(int(np.random.SeedSequence([seed, epoch]).generate_state(1)[0]))


def step(network: Network, optimiser: Optimizer, batch: Stays) -> Tensor:
    """Take one step down the loss: the mean cross-entropy plus the network's own penalty."""
    logits, penalty = network(batch.grid, batch.statics)
    loss = binary_cross_entropy_with_logits(logits, batch.labels) + penalty
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.detach()


def fit(
    network: Network,
    training: Stays,
    validation: Stays,
    schedule: Schedule,
    seed: int,
    checkpoint: Checkpoint,
) -> Progress:
    """Train from the checkpoint, if there is one, and leave the best epoch's weights in place."""
    optimiser = Adam(network.parameters(), schedule.learning_rate, fused=True)
    progress = checkpoint.restore(network, optimiser)
    if progress.epoch:
        log.info(f"resuming after epoch {progress.epoch}")
    else:
        network.prepare(training)
    patience = schedule.patience or schedule.epochs
    while progress.epoch < min(schedule.epochs, progress.best_epoch + patience):
        epoch, started = progress.epoch + 1, time.monotonic()
        seed_epoch(seed, epoch)
        network.before_epoch(training)
        network.train()
        batches = torch.randperm(len(training)).split(schedule.batch_size)
        total = torch.stack([step(network, optimiser, training[rows]) for rows in batches]).sum()
        _require_finite(total, epoch)
        network.after_epoch(epoch, training)
        logits = network.logits(validation)
        loss = binary_cross_entropy_with_logits(logits.float(), validation.labels)
        _require_finite(loss, epoch)
        area = float(auroc(validation.labels.cpu().numpy(), logits.cpu().numpy()))
        progress.record(float(loss) if schedule.monitor == "loss" else -area, area, network)
        checkpoint.save(network, optimiser, progress)
        log.info(
            f"epoch {epoch}/{schedule.epochs}: validation loss {loss:.4f}, AUROC {area:.4f}, "
            f"best epoch {progress.best_epoch} ({time.monotonic() - started:.2f} s)"
        )
    network.load_state_dict(progress.best_weights)
    return progress


def _require_finite(loss: Tensor, epoch: int) -> None:
    if not loss.isfinite():
        raise InputError(
            f"The loss turned NaN or infinite in epoch {epoch}. Lower this model's learning_rate "
            "under the setting tuning, or use protocols=corrected, which drops impossible values."
        )
