"""The marching-cubes surface of an outline, measured without building it.

The triangles within a cube of eight voxels depend only on which of them are inside, so it is enough to count
the cubes of each kind.
"""

from functools import cache

import numpy as np
from skimage.measure import marching_cubes

from oncodesk.imaging.grid import Floats

_KINDS = 256


def volume_and_area(voxels: np.ndarray, spacing: Floats) -> tuple[float, float]:
    """`voxels` must have an empty border."""
    kinds = voxels.astype(np.uint8)
    kinds = kinds[:-1] + kinds[1:] * np.uint8(16)
    kinds = kinds[:, :-1] + kinds[:, 1:] * np.uint8(4)
    kinds = kinds[:, :, :-1] + kinds[:, :, 1:] * np.uint8(2)
    on_surface = np.flatnonzero((kinds > 0) & (kinds < _KINDS - 1))
    met = kinds.take(on_surface)
    cubes, heights = np.bincount(met), np.bincount(met, on_surface // kinds[0].size)
    occurring = np.flatnonzero(cubes)
    triangles = [_triangles(kind) for kind in occurring.tolist()]
    kind = np.repeat(occurring, list(map(len, triangles)))
    a, b, c = np.concatenate(triangles).swapaxes(0, 1) * spacing
    normals = np.cross(b - a, c - a) / 2
    # The divergence theorem: each triangle's height, times its area as seen from above.
    summed_heights = cubes[kind] * (a + b + c)[:, 0] / 3 + heights[kind] * spacing[0]
    return abs(summed_heights @ normals[:, 0]), cubes[kind] @ np.linalg.norm(normals, axis=1)


@cache
def _triangles(kind: int) -> Floats:
    corners = (kind >> np.arange(8) & 1).reshape(2, 2, 2)
    vertices, faces, *_ = marching_cubes(corners, 0.5)
    return vertices.astype(float)[faces]
