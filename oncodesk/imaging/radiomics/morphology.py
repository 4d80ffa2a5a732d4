"""The shape of the outline."""

import numpy as np
from scipy import special
from scipy.spatial import ConvexHull, distance

from oncodesk.imaging.grid import Floats
from oncodesk.imaging.radiomics.mesh import volume_and_area
from oncodesk.imaging.radiomics.region import Features, Region

_BREADTH_DIRECTIONS = 500


def morphology(region: Region) -> Features:
    voxels = region.shape.voxels
    (volume, area), hull = volume_and_area(voxels, region.spacing), _hull(voxels, region.spacing)
    count, centre, scatter = _moments(voxels)
    weighted_centre = _centre(region.intensities * region.inside)
    covariance = scatter * np.outer(region.spacing, region.spacing) / max(count - 1, 1)
    least, minor, major = 4 * np.sqrt(np.linalg.eigvalsh(covariance).clip(0))
    box = hull.max_bound - hull.min_bound
    sphericity = (36 * np.pi * volume**2) ** (1 / 3) / area
    found = {
        "volume": volume,
        "vol_approx": count * region.spacing.prod(),
        "area_mesh": area,
        "av": area / volume,
        "comp_1": volume / np.sqrt(np.pi * area**3),
        "comp_2": sphericity**3,
        "sph_dispr": 1 / sphericity,
        "sphericity": sphericity,
        "asphericity": 1 / sphericity - 1,
        "com": np.linalg.norm((weighted_centre - centre) * region.spacing),
        "diam": distance.pdist(hull.points[hull.vertices]).max(),
        "pca_maj_axis": major,
        "pca_min_axis": minor,
        "pca_least_axis": least,
        "pca_elongation": minor / major,
        "pca_flatness": least / major,
        "vol_dens_aabb": volume / box.prod(),
        "area_dens_aabb": area / (2 * box @ np.roll(box, 1)),
        "vol_dens_aee": volume / (np.pi / 6 * major * minor * least),
        "area_dens_aee": area / _ellipsoid_area(major / 2, minor / 2, least / 2),
        "vol_dens_conv_hull": volume / hull.volume,
        "area_dens_conv_hull": area / hull.area,
        "integ_int": region.values.mean() * volume,
    }
    return {f"morph_{name}": value for name, value in found.items()}


def outline(region: Region) -> Features:
    """The three shape features that the EGFR paper chose and IBSI lacks."""
    voxels, spacing = region.shape.voxels, region.spacing
    planes = [plane for plane in voxels if plane.any()]
    hull = _hull(voxels, spacing)
    in_plane = np.argwhere(voxels)[:, 1:] * spacing[1:]
    in_plane -= in_plane.mean(axis=0)
    down, across = np.abs(np.linalg.eigh(in_plane.T @ in_plane).eigenvectors[:, -1])
    return {
        "outline_convexity": voxels.sum() / sum(_hull(plane, np.ones(2)).volume for plane in planes),
        "outline_mean_breadth": np.ptp(hull.points[hull.vertices] @ _hemisphere(), axis=0).mean(),
        "outline_orientation": np.degrees(np.arctan2(down, across)),
    }


def _centre(weights: np.ndarray) -> Floats:
    planes = weights.sum(axis=0)
    profiles = weights.sum(axis=(1, 2)), planes.sum(axis=1), planes.sum(axis=0)
    return np.array([profile @ np.arange(len(profile)) for profile in profiles]) / planes.sum()


def _moments(voxels: np.ndarray) -> tuple[int, Floats, Floats]:
    """The voxels' number, centre and scatter matrix, from their shadow along each axis."""
    count, centre, scatter = np.count_nonzero(voxels), _centre(voxels), np.empty((3, 3))
    away = [np.arange(size) - middle for size, middle in zip(voxels.shape, centre, strict=True)]
    for axis, (a, b) in enumerate([(1, 2), (0, 2), (0, 1)]):
        shadow = voxels.sum(axis, dtype=np.uint16)
        scatter[a, b] = scatter[b, a] = away[a] @ shadow @ away[b]
        scatter[a, a], scatter[b, b] = away[a] ** 2 @ shadow.sum(axis=1), away[b] ** 2 @ shadow.sum(axis=0)
    return int(count), centre, scatter


def _hull(voxels: np.ndarray, spacing: Floats) -> ConvexHull:
    """The hull of the mesh. Only a voxel that ends its row along every axis can give it a corner."""
    ends = [
        (voxels.argmax(axis), size - 1 - np.flip(voxels, axis).argmax(axis))
        for axis, size in enumerate(voxels.shape)
    ]
    rows = np.argwhere(voxels.any(axis=-1))
    points = np.concatenate([np.column_stack([rows, end[*rows.T]]) for end in ends[-1]])
    # For each axis, whether each point is the first of its row, and whether the last.
    sides = np.array(
        [
            [end[*np.delete(points, axis, 1).T] == points[:, axis] for end in pair]
            for axis, pair in enumerate(ends)
        ]
    )
    axes, side, which = np.nonzero(sides & sides.any(axis=1).all(axis=0))
    return ConvexHull((points[which] + np.eye(voxels.ndim)[axes] * (side[:, None] - 0.5)) * spacing)


def _ellipsoid_area(a: float, b: float, c: float) -> float:
    """IBSI's series, which its reference values follow although it is a few percent off the true area."""
    alpha, beta = (np.sqrt(max(1 - (axis / a) ** 2, 1e-12)) for axis in (b, c))
    order = np.arange(21)
    legendre = special.eval_legendre(order, (alpha**2 + beta**2) / (2 * alpha * beta))
    return 4 * np.pi * a * b * np.sum((alpha * beta) ** order / (1 - 4 * order**2) * legendre)


def _hemisphere() -> Floats:
    """Evenly spread unit vectors, as columns."""
    turn = np.arange(_BREADTH_DIRECTIONS)
    height, angle = (turn + 0.5) / _BREADTH_DIRECTIONS, turn * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.stack([height, radius * np.sin(angle), radius * np.cos(angle)])
