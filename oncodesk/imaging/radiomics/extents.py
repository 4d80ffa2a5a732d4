"""The four families that count something of one grey level by its extent, and so share their formulae.

The extent is a run's length, a zone's size, a zone's depth, or the number of equal neighbours.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from skimage.measure import label

from oncodesk.imaging.grid import Floats
from oncodesk.imaging.radiomics.intensity import entropy
from oncodesk.imaging.radiomics.region import Features, Integers, Region
from oncodesk.imaging.radiomics.settings import Dimensions
from oncodesk.imaging.radiomics.texture import DIRECTIONS, Direction, aggregate, count, stride

# IBSI's tags, in the order that `describe_extents` computes them.
_TAGS = {
    "rlm": "sre lre lgre hgre srlge srhge lrlge lrhge "
    "glnu glnu_norm rlnu rlnu_norm r_perc gl_var rl_var rl_entr",
    "szm": "sze lze lgze hgze szlge szhge lzlge lzhge "
    "glnu glnu_norm zsnu zsnu_norm z_perc gl_var zs_var zs_entr",
    "dzm": "sde lde lgze hgze sdlge sdhge ldlge ldhge "
    "glnu glnu_norm zdnu zdnu_norm z_perc gl_var zd_var zd_entr",
    "ngl": "lde hde lgce hgce ldlge ldhge hdlge hdhge "
    "glnu glnu_norm dcnu dcnu_norm dc_perc gl_var dc_var dc_entr dc_energy",
}

Tally = tuple[Integers, Integers, Integers]
"""Of each thing counted: where it lies in the flattened box, its grey level and its extent."""


def run_lengths(region: Region, dimensions: Dimensions) -> Features:
    return _features("rlm", dimensions, *run_counts(region, dimensions, DIRECTIONS[dimensions]))


def zone_sizes(region: Region, dimensions: Dimensions) -> Features:
    zone, at = _zones(region, dimensions)
    return _tallied("szm", region, dimensions, (at, region.levels.take(at), np.bincount(zone)))


def zone_distances(region: Region, dimensions: Dimensions) -> Features:
    zone, at = _zones(region, dimensions)
    steps = ndimage.generate_binary_structure(3, 1)
    steps[[0, 2]] &= dimensions == "3D"
    depth = ndimage.distance_transform_cdt(region.shape.voxels, steps).take(region.positions)
    shallowest = np.full(len(at), depth.max())
    np.minimum.at(shallowest, zone, depth)
    return _tallied("dzm", region, dimensions, (at, region.levels.take(at), shallowest))


def dependence(region: Region, dimensions: Dimensions) -> Features:
    flat = region.levels.ravel()
    equals = np.ones(flat.size, np.uint8)
    for direction in DIRECTIONS[dimensions]:
        step = stride(region.levels.shape, direction)
        same = (flat[step:] == flat[:-step]).view(np.uint8)
        equals[step:] += same
        equals[:-step] += same
    return _tallied("ngl", region, dimensions, (region.positions, region.grey, equals.take(region.positions)))


def run_counts(
    region: Region, dimensions: Dimensions, directions: Sequence[Direction]
) -> tuple[Floats, Floats]:
    """Most runs are one voxel long. Those are not looked for: they are the voxels that no other run has."""
    matrices, lengths = _extent_counts(
        region, dimensions, [_longer_runs(region, step) for step in directions]
    )
    voxels = count(region, dimensions, region.positions, region.grey, 1)[:, None, 1:, 0]
    matrices[:, :, 1:, 0] = voxels - matrices[:, :, 1:] @ lengths
    return matrices, lengths


def _longer_runs(region: Region, direction: Direction) -> Tally:
    flat, step = region.levels.ravel(), stride(region.levels.shape, direction)
    goes_on = (flat[:-step] == flat[step:]) & region.inside.ravel()[:-step]
    starts = np.flatnonzero(goes_on[step:] > goes_on[:-step]) + step
    lengths, growing = np.empty(len(starts), np.intp), np.arange(len(starts))
    heads, length = starts, 1
    while len(growing):
        heads, length = heads + step, length + 1
        lengths[growing] = length
        still = np.flatnonzero(goes_on.take(heads))
        heads, growing = heads.take(still), growing.take(still)
    return starts, flat.take(starts), lengths


def _extent_counts(region: Region, dimensions: Dimensions, tallies: Sequence[Tally]) -> tuple[Floats, Floats]:
    """Matrices by slice and direction, and the extent of each column. Only 1 and those that occur get one.

    Row zero, which no grey level uses, carries the number of voxels that the matrix was counted over.
    """
    occurs = np.zeros(max(int(extent.max(initial=1)) for _, _, extent in tallies) + 1, bool)
    occurs[1] = True
    for _, _, extent in tallies:
        occurs[extent] = True
    column, width = occurs.cumsum() - 1, int(occurs.sum())
    counts = [
        count(region, dimensions, at, g * np.intp(width) + column.take(e), width) for at, g, e in tallies
    ]
    matrices = np.stack(counts, axis=1, dtype=float)
    matrices[:, :, 0, 0] = region.inside.sum(axis=(1, 2))[:, None] if dimensions == "2D" else len(region.grey)
    return matrices, np.flatnonzero(occurs).astype(float)


def describe_extents(family: str, matrices: Floats, extents: Floats) -> dict[str, Floats]:
    voxels, counts = matrices[:, 0, 0], matrices[:, 1:]
    total = counts.sum(axis=(1, 2))
    shares = counts / total[:, None, None]
    by_level, by_extent = shares.sum(axis=2), shares.sum(axis=1)
    levels = np.arange(1.0, counts.shape[1] + 1)
    low, high, small, large = levels**-2, levels**2, extents**-2, extents**2
    level_uniformity, extent_uniformity = (by_level**2).sum(axis=1), (by_extent**2).sum(axis=1)
    values = [
        *(by_extent @ emphasis for emphasis in (small, large)),
        *(by_level @ emphasis for emphasis in (low, high)),
        *(shares @ size @ level for size in (small, large) for level in (low, high)),
        level_uniformity * total,
        level_uniformity,
        extent_uniformity * total,
        extent_uniformity,
        total / voxels,
        by_level @ high - (by_level @ levels) ** 2,
        by_extent @ large - (by_extent @ extents) ** 2,
        entropy(shares, (1, 2)),
        (shares**2).sum(axis=(1, 2)),
    ]
    return dict(zip(_TAGS[family].split(), values, strict=False))  # only one family has the last


def _tallied(family: str, region: Region, dimensions: Dimensions, tally: Tally) -> Features:
    return _features(family, dimensions, *_extent_counts(region, dimensions, [tally]))


def _features(family: str, dimensions: Dimensions, matrices: Floats, extents: Floats) -> Features:
    return aggregate(family, dimensions, matrices, lambda stack: describe_extents(family, stack, extents))


def _zones(region: Region, dimensions: Dimensions) -> tuple[Integers, Integers]:
    """Which zone each voxel is in, and the position of one voxel of each zone."""
    levels = region.levels
    # The box has an empty border, so its slices can be labelled as one tall picture without touching.
    labels = label(levels if dimensions == "3D" else levels.reshape(-1, levels.shape[2]))
    zone = labels.take(region.positions) - 1
    at = np.empty(zone.max() + 1, np.intp)
    at[zone] = region.positions
    return zone, at
