"""Drawn organs for a tumour to lie against.

In a small crop the tumour is nearly always the only large body of soft tissue. On a whole scan it may touch
the chest wall, the heart or the liver, which look the same.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from oncodesk.imaging.grid import Floats
from oncodesk.imaging.volume import Volume

_AERATED_HU = -200
_FAT_HU = -100
_CURVATURE_PER_MM = (-1 / 150, 1 / 40)
"""From the inside of the chest wall to the outside of the heart."""
_CLEAR_OF_CLICKS_MM = 2


def against_organ(
    image: Volume, truth: NDArray[np.float32], clicks_lps: Floats, rng: np.random.Generator
) -> tuple[Volume, NDArray[np.float32]]:
    """The tumour's solid part stays as it is. Aerated lung in its outline gives way to the organ."""
    inside = truth > 0.5
    if not inside.any():
        return image, truth
    depth = _depth_mm(image, inside, clicks_lps, rng)
    blur_mm = 0.3 * image.grid.spacing.mean()
    organ = special.expit(depth / blur_mm)
    tissue = rng.uniform(10, 110) + rng.uniform(0, 15) * _smooth_noise(depth.shape, 12, rng)
    if rng.random() < 0.4:  # a wall, with fat behind it
        tissue += (_FAT_HU - tissue) * special.expit((depth - rng.uniform(8, 30)) / blur_mm)
    solid = truth * special.expit((image.voxels - _AERATED_HU) / 50)
    covered = organ * (1 - solid)
    voxels = image.voxels + covered * (tissue - image.voxels)
    return Volume(voxels.astype(np.float32), image.grid), (truth - organ * (truth - solid)).astype(np.float32)


def _depth_mm(
    image: Volume, inside: NDArray[np.bool_], clicks_lps: Floats, rng: np.random.Generator
) -> Floats:
    """How far each voxel lies beyond a gently curved, uneven surface that cuts off one side of the tumour."""
    points = image.grid.to_lps(np.moveaxis(np.indices(inside.shape), 0, -1))
    centre, outward = points[inside].mean(axis=0), rng.standard_normal(3)
    outward /= np.linalg.norm(outward)
    offsets = points - centre
    along = offsets @ outward
    across_squared = np.einsum("...i,...i", offsets, offsets) - along**2
    reach = along[inside].max()
    surface = max(
        reach * rng.uniform(0.2, 0.9), ((clicks_lps - centre) @ outward).max() + _CLEAR_OF_CLICKS_MM
    )
    uneven = 0.08 * reach * _smooth_noise(inside.shape, 4, rng)
    return along - surface - rng.uniform(*_CURVATURE_PER_MM) / 2 * across_squared + uneven


def _smooth_noise(shape: tuple[int, ...], waves: int, rng: np.random.Generator) -> Floats:
    return ndimage.zoom(rng.standard_normal((waves,) * 3), np.divide(shape, waves), order=1)
