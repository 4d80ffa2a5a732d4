"""Which parts of an image a score depends on. Nothing here needs gradients, so nothing needs torch."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Volume

_BLOCKS_PER_SIDE = 6
_BATCH = 8
"""More would not stay in the processor's cache."""


def occlusion(score: Callable[[NDArray], NDArray], cube: NDArray, channels: slice) -> NDArray[np.float32]:
    """How far the score moves, either way, when each block of the cube is blanked in these channels."""
    side = cube.shape[-1] // _BLOCKS_PER_SIDE
    spans = [slice(start, start + side) for start in range(0, cube.shape[-1], side)]
    blocks = [block for block in itertools.product(spans, repeat=3) if cube[channels, *block].any()]
    whole, moved = score(cube[None])[0], np.zeros(cube.shape[1:], np.float32)
    for first in range(0, len(blocks), _BATCH):
        batch = blocks[first : first + _BATCH]
        blanked = np.repeat(cube[None], len(batch), axis=0)
        for copy, block in zip(blanked, batch, strict=True):
            copy[channels, *block] = 0
        for without, block in zip(score(blanked), batch, strict=True):
            moved[block] = abs(without - whole)
    return ndimage.gaussian_filter(moved, side / 2)


def heat_volume(weights: NDArray, grid: Grid) -> Volume:
    """Scaled so that the hottest voxel is one."""
    return Volume((weights / (weights.max() or 1)).astype(np.float32), grid)
