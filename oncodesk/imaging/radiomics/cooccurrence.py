"""The grey level co-occurrence matrix."""

import numpy as np

from oncodesk.imaging.grid import Floats
from oncodesk.imaging.radiomics.intensity import entropy
from oncodesk.imaging.radiomics.region import Features, Integers, Region
from oncodesk.imaging.radiomics.settings import Dimensions
from oncodesk.imaging.radiomics.texture import DIRECTIONS, Direction, aggregate, count, stride


def cooccurrence(region: Region, dimensions: Dimensions) -> Features:
    return aggregate(
        "cm", dimensions, pair_counts(region, dimensions, DIRECTIONS[dimensions]), describe_pairs
    )


def pair_counts(
    region: Region, dimensions: Dimensions, directions: list[Direction], distance: int = 1
) -> Integers:
    """Symmetric matrices, by slice and direction."""
    levels, positions = region.levels, region.positions
    if distance > 1:
        levels = np.pad(levels, distance - 1)
        positions = np.flatnonzero(levels)
    others = (levels.ravel()[distance * stride(levels.shape, step) :].take(positions) for step in directions)
    width = region.level_count + 1
    rows = (region.grey * width).astype(np.min_scalar_type(-(width**2)))
    counts = [count(region, dimensions, region.positions, rows + other, width) for other in others]
    pairs = np.stack(counts, axis=1)[..., 1:, 1:]
    return pairs + pairs.swapaxes(-1, -2)


def describe_pairs(pairs: Floats) -> dict[str, Floats]:
    level_count = pairs.shape[-1]
    joint = pairs / pairs.sum(axis=(1, 2), keepdims=True)
    marginal = joint.sum(axis=2)
    levels, gaps, sums = (
        np.arange(1.0, level_count + 1),
        np.arange(level_count),
        np.arange(2 * level_count + 1),
    )
    by_gap = _totals(joint, np.abs(gaps[:, None] - gaps), len(gaps))
    by_sum = _totals(joint, gaps[:, None] + gaps + 2, len(sums))

    mean, mean_gap = marginal @ levels, by_gap @ gaps
    variance = (marginal * (levels - mean[:, None]) ** 2).sum(axis=1)
    sum_away = sums - 2 * mean[:, None]
    sum_spread = by_sum * sum_away**2
    product = joint @ levels @ levels
    joint_entropy, marginal_entropy = entropy(joint, (1, 2)), entropy(marginal)
    information = (2 * marginal_entropy - joint_entropy).clip(0)
    varies = marginal.max(axis=1) < 1
    return {
        "joint_max": joint.max(axis=(1, 2)),
        "joint_avg": mean,
        "joint_var": variance,
        "joint_entr": joint_entropy,
        "diff_avg": mean_gap,
        "diff_var": by_gap @ gaps**2 - mean_gap**2,
        "diff_entr": entropy(by_gap),
        "sum_avg": 2 * mean,
        "sum_var": sum_spread.sum(axis=1),
        "sum_entr": entropy(by_sum),
        "energy": np.einsum("mij,mij->m", joint, joint),
        "contrast": by_gap @ gaps**2,
        "dissimilarity": mean_gap,
        "inv_diff": by_gap @ (1 / (1 + gaps)),
        "inv_diff_norm": by_gap @ (1 / (1 + gaps / level_count)),
        "inv_diff_mom": by_gap @ (1 / (1 + gaps**2)),
        "inv_diff_mom_norm": by_gap @ (1 / (1 + (gaps / level_count) ** 2)),
        "inv_var": by_gap[:, 1:] @ (1 / gaps[1:] ** 2),
        "corr": np.where(varies, (product - mean**2) / variance, 1),
        "auto_corr": product,
        "clust_tend": sum_spread.sum(axis=1),
        "clust_shade": (sum_spread * sum_away).sum(axis=1),
        "clust_prom": (sum_spread * sum_away**2).sum(axis=1),
        "info_corr1": np.where(varies, -information / marginal_entropy, 0),
        "info_corr2": np.sqrt(1 - np.exp(-2 * information)),
    }


def _totals(matrices: Floats, groups: np.ndarray, size: int) -> Floats:
    """Each matrix summed by the group that its cells belong to."""
    cells = np.arange(len(matrices))[:, None] * size + groups.ravel()
    return np.bincount(cells.ravel(), matrices.ravel(), len(matrices) * size).reshape(-1, size).astype(float)
