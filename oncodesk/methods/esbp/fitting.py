"""Fine-tuning on slices; then the calibration and the threshold, from patients the network had not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import affine_grid, binary_cross_entropy_with_logits, grid_sample

from oncodesk.evidence.logistic import logit
from oncodesk.evidence.outcome import Floats, Outcome
from oncodesk.evidence.splits import splits, stratified_folds
from oncodesk.evidence.survival import best_cut_point, cut_positions
from oncodesk.imaging.volume import Volume
from oncodesk.methods.contract import Cohort, Fitted, Job
from oncodesk.methods.esbp.efficientnet import SliceNetwork, Weights, pretrained_weights
from oncodesk.methods.esbp.patients import per_patient
from oncodesk.methods.esbp.scorer import NETWORK, Reading
from oncodesk.methods.esbp.settings import BATCH, Parameters, Settings
from oncodesk.methods.esbp.slices import slices_of
from oncodesk.methods.lesions.fusion import Fusion
from oncodesk.methods.networks.export import to_onnx
from oncodesk.methods.networks.loop import Schedule, as_tensor
from oncodesk.methods.networks.loop import fit as fit_network
from oncodesk.methods.networks.targets import balanced_chances
from oncodesk.methods.resuming import checkpoint_for
from oncodesk.packs.inputs import describe
from oncodesk.packs.onnx_runtime import Network
from oncodesk.packs.pack import Model

_SMALLEST_SIDE = 0.2
"""The share of the patients that each side of the threshold must keep."""


def fit(job: Job) -> Fitted:
    settings, cohort = job.settings(Settings), job.cohort
    weights = pretrained_weights(settings.weights)
    slices = [slices_of(case, settings.region, settings.pixels) for case in cohort.cases]
    scores = np.empty(len(cohort))
    shares = stratified_folds(cohort.patients, cohort.outcome, job.recipe.seed, settings.inner_folds)
    for training, unseen in splits(shares):
        network = Network(
            _train(replace(job, cohort=cohort[training]), [slices[r] for r in training], weights)
        )
        scores[unseen] = [Reading.of(network, slices[row]).score for row in unseen]
    inputs = describe(job.recipe.inputs, cohort.cases)
    parameters = Parameters(
        limits=settings.limits,
        region=settings.region,
        pixels=settings.pixels,
        fusion=Fusion.fit(inputs, cohort, -logit(scores)),
        threshold=search_threshold(*per_patient(cohort, scores)),
    )
    return Fitted(Model(inputs, parameters.model_dump(mode="json"), {NETWORK: _train(job, slices, weights)}))


def search_threshold(patients: Cohort, scores: Floats) -> float:
    """As X-tile does it: the cut with the largest log-rank statistic."""
    if len(cut_positions(np.sort(scores), _SMALLEST_SIDE)) == 0:
        return float(np.median(scores))
    outcome = patients.outcome
    if not outcome.is_timed:
        outcome = Outcome.timed(np.where(outcome.event, 1, 2), outcome.event, horizon=1)
    return best_cut_point(outcome, scores, _SMALLEST_SIDE, shuffles=1).value


def _train(job: Job, slices: Sequence[Volume], weights: Weights) -> bytes:
    settings, outcome = job.settings(Settings), job.cohort.outcome
    network, chances = SliceNetwork(weights), balanced_chances(outcome)
    network.freeze(settings.frozen_stages)

    def batch_loss(rng: np.random.Generator) -> torch.Tensor:
        rows = rng.choice(len(slices), BATCH, p=chances)
        pictures = as_tensor([rng.choice(slices[row].voxels)[None] for row in rows])
        log_odds = network(_augmented(pictures, rng)).mean(dim=(1, 2))
        return binary_cross_entropy_with_logits(log_odds, as_tensor(outcome.happened[rows]))

    schedule = Schedule(settings.steps(len(slices)), settings.learning_rate)
    fit_network(network, batch_loss, schedule, job.recipe.seed, checkpoint_for(job, "slices"), job.progress)
    return to_onnx(network, (1, settings.pixels, settings.pixels))


def _augmented(pictures: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """The paper's four: translation, flipping, rotation and zoom."""
    angle, zoom = rng.uniform(-np.pi, np.pi, BATCH), np.exp(rng.uniform(-0.15, 0.15, BATCH))
    flip, (right, down) = rng.choice([-1, 1], BATCH), rng.uniform(-0.1, 0.1, (2, BATCH))
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    moves = as_tensor(np.array([[flip * cos, -sin, right], [flip * sin, cos, down]]).transpose(2, 0, 1))
    grid = affine_grid(moves, list(pictures.shape), align_corners=False)
    return grid_sample(pictures, grid, padding_mode="reflection", align_corners=False)
