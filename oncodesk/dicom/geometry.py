"""Where a stack of parallel slices lies, and how to put it on an even, square grid."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oncodesk.dicom.frames import Placement
from oncodesk.imaging.grid import Floats, Grid
from oncodesk.records.imaging import Gap
from oncodesk.records.problems import Problem

EVEN_WITHIN = 0.05
"""A slice this close to its even place, as a share of the spacing, was only rounded by the scanner."""
ALIGNED_WITHIN_PIXELS = 0.1
MISSING_BEYOND = 1.5
"""Slices are missing where a step is this many times both the usual step and the slice thickness."""
MAX_GROWTH = 5
SMALL_VOXELS = 2**26


def normal_of(placement: Placement) -> Floats:
    normal = np.cross(placement.orientation[:3], placement.orientation[3:])
    return normal / np.linalg.norm(normal)


class Geometry:
    """Of slices that share orientation and pixel size, ordered along their normal."""

    def __init__(self, placements: Sequence[Placement], shape: tuple[int, int]) -> None:
        first = placements[0]
        self._normal = normal_of(first)
        self._in_plane = (
            np.array([first.orientation[3:], first.orientation[:3]]) * np.array(first.spacing)[:, None]
        )
        self._positions = np.array([placement.position for placement in placements])
        self._depths = self._positions @ self._normal
        self._steps = np.diff(self._depths)
        self._thickness = np.array([placement.thickness or 0 for placement in placements])
        self._shifts = (self._positions - self._positions[0]) @ np.linalg.pinv(self._in_plane)
        self._shape = shape

        self.step_mm = float(np.median(self._steps)) if len(self._steps) else first.thickness or 1.0
        even_depths = np.linspace(self._depths[0], self._depths[-1], len(placements))
        self.is_even = bool(np.abs(self._depths - even_depths).max() <= EVEN_WITHIN * self.step_mm)
        self.is_aligned = bool(np.abs(self._shifts).max() <= ALIGNED_WITHIN_PIXELS)

    @property
    def is_regular(self) -> bool:
        return self.is_even and self.is_aligned

    @property
    def grid(self) -> Grid:
        span = self._depths[-1] - self._depths[0]
        count = len(self._depths) if self.is_even else round(span / self.step_mm) + 1
        low, high = self._margins()
        affine = np.eye(4)
        affine[:3, 0] = self._normal * (span / (count - 1) if count > 1 else self.step_mm)
        affine[:3, 1:3] = self._in_plane.T
        affine[:3, 3] = self._positions[0] + low @ self._in_plane
        return Grid((count, *(int(size) for size in self._shape + high - low)), affine)

    @property
    def is_one_scan(self) -> bool:
        """False where the slices are so scattered that their grid would be nearly all empty space."""
        acquired = len(self._depths) * math.prod(self._shape)
        return math.prod(self.grid.shape) <= max(MAX_GROWTH * acquired, SMALL_VOXELS)

    def _margins(self) -> tuple[Floats, Floats]:
        if self.is_aligned:
            return np.zeros(2), np.zeros(2)
        shifts = self._shifts.round(3)
        return np.floor(shifts.min(axis=0)), np.ceil(shifts.max(axis=0))

    @property
    def gaps(self) -> tuple[Gap, ...]:
        usual = np.maximum(self.step_mm, np.maximum(self._thickness[:-1], self._thickness[1:]))
        x, y, z = map(float, self._normal)
        missing = np.flatnonzero(self._steps > MISSING_BEYOND * usual)
        return tuple(Gap((x, y, z), float(self._depths[i]), float(self._depths[i + 1])) for i in missing)

    @property
    def problems(self) -> list[Problem]:
        problems = []
        if not self.is_aligned:
            travel = self._positions[-1] - self._positions[0]
            tilt = np.degrees(np.arccos(min(1, travel @ self._normal / np.linalg.norm(travel))))
            problems.append(
                Problem("gantry-tilt", f"The gantry was tilted by {tilt:.0f}°; this is corrected.")
            )
        if gaps := self.gaps:
            widest = max(gap.end_mm - gap.start_mm for gap in gaps)
            places = "one place" if len(gaps) == 1 else f"{len(gaps)} places"
            message = (
                f"Slices are missing in {places}, over up to {widest:.1f} mm; the space is interpolated."
            )
            problems.append(Problem("missing-slices", message))
        elif not self.is_even:
            message = (
                f"Slices are {self._steps.min():.1f} to {self._steps.max():.1f} mm apart; they are respaced."
            )
            problems.append(Problem("uneven-spacing", message))
        return problems

    def regularise(self, slices: NDArray[Any], outside: float) -> NDArray[Any]:
        """The acquired slices on `grid`; an even, square stack is returned untouched."""
        if self.is_regular:
            return slices
        grid = self.grid
        voxels = np.empty(grid.shape, slices.dtype)
        depths = np.linspace(self._depths[0], self._depths[-1], grid.shape[0])
        for index, place in enumerate(np.interp(depths, self._depths, np.arange(len(slices))).round(3)):
            below, weight = int(place), place % 1
            plane = self._aligned(slices, below, grid, outside)
            if weight:
                plane = (1 - weight) * plane + weight * self._aligned(slices, below + 1, grid, outside)
            voxels[index] = np.rint(plane) if slices.dtype.kind == "i" else plane
        return voxels

    def _aligned(self, slices: NDArray[Any], index: int, grid: Grid, outside: float) -> NDArray[np.float32]:
        plane = slices[index].astype(np.float32)
        if self.is_aligned:
            return plane
        from scipy import ndimage

        offset = self._margins()[0] - self._shifts[index]
        return ndimage.affine_transform(plane, [1, 1], offset, grid.shape[1:], order=1, cval=outside)
