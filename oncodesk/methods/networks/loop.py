"""The training loop: on a GPU when there is one, and resumed where it was interrupted."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from oncodesk.methods.contract import Progress, silent
from oncodesk.methods.networks.optimiser import Muon

CHECKPOINT_EVERY_S = 30
_REPORT_EVERY_S = 5
_WARM_UP, _COOL_DOWN = 0.03, 0.6

BatchLoss = Callable[[np.random.Generator], torch.Tensor]


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    weight_decay: float = 0.05
    from_scratch: bool = False
    """Muon moves the kernels of a new network; Adam is gentler on one that has already learnt."""

    def rate_at(self, step: int) -> float:
        done = (step + 0.5) / self.steps
        return self.learning_rate * min(done / _WARM_UP, 1, (1 - done) / _COOL_DOWN)


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def as_tensor(batch: ArrayLike) -> torch.Tensor:
    tensor = torch.as_tensor(np.asarray(batch, np.float32), device=training_device())
    layout = {4: torch.channels_last, 5: torch.channels_last_3d}.get(tensor.ndim, torch.contiguous_format)
    return tensor.contiguous(memory_format=layout)


def fit(
    network: nn.Module,
    batch_loss: BatchLoss,
    schedule: Schedule,
    seed: int,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Trains the parameters that ask for gradients, in whichever mode the caller has left the network.

    Each step draws from its own random stream, so a resumed run sees the batches that it would have seen.
    """
    network.to(training_device())
    optimisers = _optimisers(network, schedule)
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    first = _restore(checkpoint, parts) if checkpoint and checkpoint.exists() else 0
    saved = reported = time.monotonic()
    for step in range(first, schedule.steps):
        rng = np.random.default_rng([seed, step])
        torch.manual_seed(int(rng.integers(2**31)))
        network.zero_grad()
        loss = batch_loss(rng)
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
            optimiser.step()
        if checkpoint and (step + 1 == schedule.steps or time.monotonic() - saved > CHECKPOINT_EVERY_S):
            _save(checkpoint, parts, step + 1)
            saved = time.monotonic()
        if time.monotonic() - reported > _REPORT_EVERY_S:
            progress(f"Step {step + 1} of {schedule.steps}")
            reported = time.monotonic()
    network.eval()


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    def is_kernel(parameter: torch.Tensor) -> bool:
        return schedule.from_scratch and parameter.ndim > 2 and parameter.shape[-1] >= 3

    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    rate, decay = schedule.learning_rate, schedule.weight_decay
    return [
        Muon(filter(is_kernel, learning), rate, decay),
        torch.optim.AdamW([p for p in learning if not is_kernel(p)], rate, weight_decay=decay),
    ]


def _save(checkpoint: Path, parts: list[nn.Module | torch.optim.Optimizer], step: int) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    unfinished = checkpoint.with_suffix(".part")
    torch.save({"step": step, "states": [part.state_dict() for part in parts]}, unfinished)
    unfinished.replace(checkpoint)


def _restore(checkpoint: Path, parts: list[nn.Module | torch.optim.Optimizer]) -> int:
    saved = torch.load(checkpoint, map_location=training_device(), weights_only=True)
    for part, state in zip(parts, saved["states"], strict=True):
        part.load_state_dict(state)
    return saved["step"]
