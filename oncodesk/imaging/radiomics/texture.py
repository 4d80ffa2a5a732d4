"""What the texture families share: neighbours, counting, and IBSI's ways of combining matrices.

Every family counts into an array of matrices, indexed by slice and by direction. In 3D there is one
"slice", and a family without directions has one "direction".
"""

import itertools
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from oncodesk.imaging.grid import Floats
from oncodesk.imaging.radiomics.region import Features, Integers, Region
from oncodesk.imaging.radiomics.settings import Dimensions

Direction = tuple[int, ...]
Describe = Callable[[Floats], Mapping[str, Floats]]
"""From a stack of matrices to each feature's value for each matrix."""

_FORWARD = [step for step in itertools.product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]
DIRECTIONS: dict[Dimensions, list[Direction]] = {"2D": _FORWARD[:4], "3D": _FORWARD}

_SLICE, _DIRECTION = 0, 1
# Each aggregation's tag, and the axes that it merges; features are averaged over the rest.
_Ways = dict[Dimensions, dict[str, tuple[int, ...]]]
_DIRECTED: _Ways = {
    "2D": {"2D_avg": (), "2D_comb": (_DIRECTION,), "2_5D_avg": (_SLICE,), "2_5D_comb": (_SLICE, _DIRECTION)},
    "3D": {"3D_avg": (), "3D_comb": (_DIRECTION,)},
}
_UNDIRECTED: _Ways = {"2D": {"2D": (), "2_5D": (_SLICE,)}, "3D": {"3D": ()}}


def stride(shape: Sequence[int], direction: Direction) -> int:
    """How far a step in this direction moves along the flattened box."""
    z, y, x = direction
    return (z * shape[1] + y) * shape[2] + x


def count(region: Region, dimensions: Dimensions, at: Integers, cells: Integers, width: int) -> Integers:
    """One matrix for each slice, with a row for each grey level from zero.

    `at` is a position in the flattened box, and `cells` one in the flattened matrix.
    """
    height = region.level_count + 1
    if dimensions == "3D":
        return np.bincount(cells, minlength=height * width).reshape(1, height, width)
    slices = len(region.levels)
    cells = cells + at // region.levels[0].size * (height * width)
    return np.bincount(cells, minlength=slices * height * width).reshape(slices, height, width)


def aggregate(family: str, dimensions: Dimensions, matrices: np.ndarray, describe: Describe) -> Features:
    ways = (_DIRECTED if matrices.shape[_DIRECTION] > 1 else _UNDIRECTED)[dimensions]
    merged = (matrices.sum(axis=axes, dtype=float).reshape(-1, *matrices.shape[2:]) for axes in ways.values())
    stacks = [stack[stack.any(axis=(1, 2))] for stack in merged]
    described = describe(np.concatenate(stacks))
    table = np.array(list(described.values()))
    parts = np.split(table, np.cumsum([len(stack) for stack in stacks[:-1]], dtype=int), axis=1)
    return {
        f"{family}_{name}_{way}": value
        for way, part in zip(ways, parts, strict=True)
        for name, value in zip(described, part.sum(axis=1) / part.shape[1], strict=True)
    }
