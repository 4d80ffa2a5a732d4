"""The EGFR paper's textures that IBSI lacks: axial matrices kept apart by direction and distance, and the
co-occurrence of grey level with gradient."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy import ndimage

from oncodesk.imaging.grid import Floats
from oncodesk.imaging.radiomics.cooccurrence import describe_pairs, pair_counts
from oncodesk.imaging.radiomics.extents import describe_extents, run_counts
from oncodesk.imaging.radiomics.intensity import entropy
from oncodesk.imaging.radiomics.region import Features, Region
from oncodesk.imaging.radiomics.texture import DIRECTIONS

# Of `DIRECTIONS["2D"]` as they look on screen, anticlockwise from the patient's left, and of their sum.
_ANGLES = ("0deg", "45deg", "90deg", "135deg", "all")
_DISTANCES = (1, 4, 7)
_GRADIENT_STEP_HU_PER_MM, _GRADIENT_LEVELS = 20, 32


def directional(region: Region) -> Features:
    axial = DIRECTIONS["2D"]
    matrices, lengths = run_counts(region, "3D", axial)
    found = _named("rlm", describe_extents("rlm", _with_sum(matrices), lengths), _ANGLES)
    for distance in _DISTANCES:
        pairs = _with_sum(pair_counts(region, "3D", axial, distance))
        found |= _named("cm", describe_pairs(pairs), [f"{angle}_d{distance}" for angle in _ANGLES])
    return found


def gradient_cooccurrence(region: Region) -> Features:
    """The gradient is Sobel's, within the slice."""
    image = region.intensities
    slopes = [
        ndimage.correlate1d(np.gradient(image, region.spacing[axis], axis=axis), [0.25, 0.5, 0.25], 3 - axis)
        for axis in (1, 2)
    ]
    steepness = (np.hypot(*slopes)[region.inside] / _GRADIENT_STEP_HU_PER_MM).astype(int)
    cells = (region.grey - 1) * _GRADIENT_LEVELS + np.minimum(steepness, _GRADIENT_LEVELS - 1)
    counts = np.bincount(cells, minlength=region.level_count * _GRADIENT_LEVELS)
    joint = counts.reshape(-1, _GRADIENT_LEVELS) / len(cells)
    by_grey, by_gradient = joint.sum(axis=1), joint.sum(axis=0)
    grey, gradient = np.arange(1.0, len(by_grey) + 1), np.arange(1.0, _GRADIENT_LEVELS + 1)
    grey_away, gradient_away = grey - by_grey @ grey, gradient - by_gradient @ gradient
    grey_sd, gradient_sd = np.sqrt(by_grey @ grey_away**2), np.sqrt(by_gradient @ gradient_away**2)
    gap = (grey[:, None] - gradient) ** 2
    found = {
        "small_grad": by_gradient @ gradient**-2,
        "large_grad": by_gradient @ gradient**2,
        "grey_nu": by_grey @ by_grey * len(cells),
        "grad_nu": by_gradient @ by_gradient * len(cells),
        "energy": (joint**2).sum(),
        "grey_mean": by_grey @ grey,
        "grad_mean": by_gradient @ gradient,
        "grey_sd": grey_sd,
        "grad_sd": gradient_sd,
        "corr": grey_away @ joint @ gradient_away / (grey_sd * gradient_sd),
        "grey_entr": entropy(by_grey),
        "grad_entr": entropy(by_gradient),
        "joint_entr": entropy(joint, (0, 1)),
        "inertia": (joint * gap).sum(),
        "inv_diff_mom": (joint / (1 + gap)).sum(),
    }
    return {f"ggcm_{name}": value for name, value in found.items()}


def _with_sum(matrices: np.ndarray) -> Floats:
    return np.concatenate([matrices[0], matrices.sum(axis=1)]).astype(float)


def _named(family: str, described: Mapping[str, Floats], suffixes: Iterable[str]) -> Features:
    return {
        f"{family}_{name}_{suffix}": values[index]
        for index, suffix in enumerate(suffixes)
        for name, values in described.items()
    }
