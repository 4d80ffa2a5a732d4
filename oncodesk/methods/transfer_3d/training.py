"""Training one network: from scratch, or frozen and then fine-tuned as the paper does."""

import copy
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from oncodesk.evidence.outcome import Floats
from oncodesk.imaging.grid import Grid
from oncodesk.methods.contract import Cohort, Job
from oncodesk.methods.lesions.robustness import in_slices_of, one_voxel_wider
from oncodesk.methods.networks.loop import BatchLoss, Schedule, as_tensor, fit
from oncodesk.methods.networks.poses import Pose
from oncodesk.methods.networks.targets import balanced_chances
from oncodesk.methods.resuming import checkpoint_for
from oncodesk.methods.transfer_3d.network import DEEP_FEATURES, LesionNetwork
from oncodesk.methods.transfer_3d.patch import SIZE, Patch
from oncodesk.methods.transfer_3d.settings import Settings
from oncodesk.packs.case import Case

BATCH = 16
_SCRATCH_RATE, _FROZEN_RATE, _TUNING_RATE = 3e-3, 1e-2, 1e-4


def from_scratch(job: Job, seed: int) -> LesionNetwork:
    settings = job.settings(Settings)
    torch.manual_seed(seed)
    network = LesionNetwork()
    extras = _standardised(job.cohort, settings.also_learn)
    extra_head = nn.Linear(DEEP_FEATURES, extras.shape[1]) if extras.size else None
    both = nn.ModuleList([network, extra_head] if extra_head else [network])
    schedule = Schedule(_steps(job, settings.scratch_epochs), _SCRATCH_RATE, 0.1, from_scratch=True)
    loss = _loss(network, job.cohort, extra_head, extras)
    fit(both, loss, schedule, seed, checkpoint_for(job, "scratch"), job.progress)
    return network


def transferred(source: LesionNetwork, job: Job, seed: int, stage: str) -> LesionNetwork:
    """The body's batch statistics stay those of the source, which saw many more lesions."""
    settings = job.settings(Settings)
    torch.manual_seed(seed)
    network = copy.deepcopy(source)
    nn.init.zeros_(network.output.weight)
    nn.init.zeros_(network.output.bias)
    phases = {
        "frozen": (settings.frozen_epochs, _FROZEN_RATE),
        "tuning": (settings.tuning_epochs, _TUNING_RATE),
    }
    for number, (phase, (epochs, rate)) in enumerate(phases.items()):
        network.train()
        network.body.eval().requires_grad_(phase == "tuning")
        checkpoint = checkpoint_for(job, f"{stage}, {phase}")
        schedule = Schedule(_steps(job, epochs), rate)
        fit(network, _loss(network, job.cohort), schedule, 2 * seed + number, checkpoint, job.progress)
    return network


def _steps(job: Job, epochs: int) -> int:
    return -(-epochs * int(job.cohort.outcome.known.sum()) // BATCH)


def _loss(
    network: LesionNetwork, cohort: Cohort, extra_head: nn.Module | None = None, extras: Floats | None = None
) -> BatchLoss:
    chances = balanced_chances(cohort.outcome)
    variants = cache(lambda row: _variants(cohort.cases[row]))

    def batch_loss(rng: np.random.Generator) -> torch.Tensor:
        rows = rng.choice(len(cohort), BATCH, p=chances)
        log_odds, features = network(as_tensor([_jittered(variants(row), rng) for row in rows]))
        loss = binary_cross_entropy_with_logits(log_odds, as_tensor(cohort.outcome.happened[rows]))
        if extra_head is not None and extras is not None:
            loss = loss + 2 * mse_loss(extra_head(features), as_tensor(extras[rows]))
        return loss

    return batch_loss


def _variants(case: Case) -> list[Patch]:
    """The lesion as another hand or another scanner might have given it; most often, as it is."""
    patch = Patch.of(case)
    near = replace(case, image=patch.image, mask=patch.mask)
    others = [one_voxel_wider(case), in_slices_of(2.5)(near), in_slices_of(5)(near)]
    return [patch] * 5 + [Patch.of(other) for other in others]


def _jittered(variants: list[Patch], rng: np.random.Generator) -> NDArray[np.float32]:
    patch = variants[rng.integers(len(variants))]
    grid = patch.grid
    spacing = grid.spacing * np.exp(rng.uniform(-0.12, 0.12, 3))
    centre = grid.corners_lps().mean(axis=0) + rng.normal(0, 0.7, 3) * spacing
    jittered = Grid.axial(grid.shape, spacing, centre - (SIZE - 1) / 2 * spacing[::-1])
    return Pose.random(rng)(patch.network_input(jittered))


def _standardised(cohort: Cohort, columns: list[str]) -> Floats:
    """An unknown value counts as average."""
    values = np.array([[case.values.get(name, np.nan) for name in columns] for case in cohort.cases], float)
    masked = np.ma.masked_invalid(values)
    return np.ma.filled((masked - masked.mean(axis=0)) / masked.std(axis=0), 0) if columns else values
