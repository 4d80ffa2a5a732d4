"""Where voxels lie in the patient."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Box = tuple[slice, ...]
Floats = NDArray[np.floating]

SAME_POSITION_VOXELS = 1e-3


@dataclass(frozen=True, eq=False)
class Grid:
    """`affine` takes a voxel index (z, y, x) to patient millimetres (left, posterior, superior).

    It must not change once the grid has it.
    """

    shape: tuple[int, ...]
    affine: Floats

    @classmethod
    def axial(cls, shape: tuple[int, ...], spacing_zyx: ArrayLike, origin_lps: ArrayLike = (0, 0, 0)) -> Grid:
        """An unrotated grid: z runs to the head, y to the back, x to the patient's left."""
        affine = np.eye(4)
        affine[:3, :3] = np.diag(np.asarray(spacing_zyx, float))[::-1]
        affine[:3, 3] = origin_lps
        return cls(tuple(shape), affine)

    @classmethod
    def cube(cls, centre_lps: ArrayLike, size: int, spacing_mm: float) -> Grid:
        origin = np.asarray(centre_lps, float) - (size - 1) / 2 * spacing_mm
        return cls.axial((size,) * 3, (spacing_mm,) * 3, origin)

    @cached_property
    def spacing(self) -> Floats:
        """Millimetres between voxel centres along z, y and x."""
        spacing = np.linalg.norm(self.affine[:3, :3], axis=0)
        spacing.flags.writeable = False
        return spacing

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.inv(self.affine[:3, :3])

    @property
    def voxel_ml(self) -> float:
        return float(abs(np.linalg.det(self.affine[:3, :3]))) / 1000

    def to_lps(self, index_zyx: ArrayLike) -> Floats:
        return np.asarray(index_zyx, float) @ self.affine[:3, :3].T + self.affine[:3, 3]

    def to_index(self, point_lps: ArrayLike) -> Floats:
        return (np.asarray(point_lps, float) - self.affine[:3, 3]) @ self._inverse.T

    def contains(self, point_lps: ArrayLike) -> bool:
        index = self.to_index(point_lps)
        return bool(np.all((index >= -0.5) & (index < np.array(self.shape) - 0.5)))

    def corners_lps(self) -> Floats:
        """The eight outer corners of the outermost voxels."""
        return self.to_lps(list(itertools.product(*((-0.5, size - 0.5) for size in self.shape))))

    def box_around(self, points_lps: ArrayLike, margin_mm: float = 0) -> Box:
        """The voxels of this grid whose centres lie within the points' bounds and a margin."""
        index = self.to_index(np.atleast_2d(points_lps))
        margin = margin_mm / self.spacing + SAME_POSITION_VOXELS
        start = np.clip(np.ceil(index.min(axis=0) - margin), 0, self.shape)
        stop = np.clip(np.floor(index.max(axis=0) + margin) + 1, start, self.shape)
        return tuple(slice(int(a), int(b)) for a, b in zip(start, stop, strict=True))

    def cropped(self, box: Box) -> Grid:
        affine = self.affine.copy()
        affine[:3, 3] = self.to_lps([part.start for part in box])
        return Grid(tuple(part.stop - part.start for part in box), affine)

    def offset_in(self, other: Grid, within_voxels: float = SAME_POSITION_VOXELS) -> NDArray[np.int64] | None:
        """This grid's first voxel as an index of `other`, or None unless their voxels coincide."""
        mapping = np.linalg.solve(other.affine, self.affine)
        offset = np.rint(mapping[:3, 3])
        drift = np.abs(mapping[:3, :3] - np.eye(3)) @ self.shape + np.abs(mapping[:3, 3] - offset)
        return offset.astype(np.int64) if drift.max() < within_voxels else None

    def upright_axes(self) -> tuple[tuple[int, ...], tuple[bool, ...]]:
        """The axis order and flips that bring this grid nearest to `Grid.axial`'s directions."""
        directions = (self.affine[:3, :3] / self.spacing)[::-1]
        order = max(itertools.permutations(range(3)), key=lambda o: np.abs(directions[range(3), o]).sum())
        return order, tuple(bool(directions[row, axis] < 0) for row, axis in enumerate(order))
