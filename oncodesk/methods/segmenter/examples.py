"""Training examples: tumours seen at random zooms, off centre, with simulated clicks.

Public crops end where their outline ends, which would tell the network the answer. So each is split into
the tumour and its surroundings, and the surroundings alone are mirrored outwards to fill any view.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from oncodesk.imaging.grid import Floats, Grid
from oncodesk.imaging.measure import size_of
from oncodesk.imaging.resample import axial_grid_over, resample
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.methods.segmenter.organs import against_organ
from oncodesk.methods.segmenter.view import SIZE, Clicks, view_grid

_HALO_MM = 2.0
_CLICK_DEPTH = 0.4
"""A click lands anywhere that is at least this fraction as deep as the tumour's deepest point."""
_CLEAR_LUNG_HU, _DENSE_HU = -830, -550
_MASS_MM = (65, 135)
_ORGANS, _ORGANS_BY_MASS = (0.7, 0.23, 0.07), (0.2, 0.45, 0.35)
"""The share of examples that lie against none, one and two."""


@dataclass(frozen=True)
class Tumour:
    image: Volume
    mask: Mask
    surroundings: Volume
    excess: Volume
    """What the tumour adds to its surroundings."""
    clickable_lps: Floats
    diameter_lps: Floats

    @classmethod
    def of(cls, image: Volume, mask: Mask) -> Tumour:
        image = image.upright()
        image = Volume(image.voxels.astype(np.float32), image.grid)
        mask = mask.on(image.grid).tight()
        surroundings = _painted_over(image, mask)
        box = image.grid.box_around(mask.grid.corners_lps(), _HALO_MM)
        excess = Volume(image.voxels - surroundings.voxels, image.grid).cropped(box)
        diameter = np.array(size_of(mask).long_axis_lps)
        return cls(image, mask, surroundings, excess, clickable_points(mask), diameter)

    @cached_property
    def extent_mm(self) -> float:
        return float(np.ptp(self.mask.grid.corners_lps(), axis=0).max())

    @cached_property
    def is_solid(self) -> bool:
        """And shown in enough detail to stand in for a large mass."""
        dense = self.image.on(self.mask.grid).voxels[self.mask.voxels] > _DENSE_HU
        return bool(self.extent_mm > 15 and dense.mean() > 0.7)

    def continued(self, grid: Grid) -> Volume:
        """The crop on any grid, as if the scan went on beyond it."""
        around = resample(self.surroundings, grid, "mirror")
        return Volume(around.voxels + resample(self.excess, grid, "zero").voxels, grid)


@dataclass(frozen=True)
class Example:
    view: Volume
    truth: NDArray[np.float32]
    clicks: Clicks

    def corrected(self, predicted: NDArray[np.bool_], rng: np.random.Generator) -> Example:
        """With one more click, in the thick of the prediction's mistakes."""
        wrong = ndimage.uniform_filter((predicted != (self.truth > 0.5)).astype(np.float32), 3)
        index = np.unravel_index(np.argmax(wrong + 0.1 * rng.random(wrong.shape)), wrong.shape)
        point = self.view.grid.to_lps(index)
        inside = self.truth[index] > 0.5
        return replace(self, clicks=self.clicks.adding(point) if inside else self.clicks.adding((), point))


def clickable_points(mask: Mask) -> Floats:
    depth = ndimage.distance_transform_edt(np.pad(mask.voxels, 1), mask.grid.spacing)
    return mask.grid.to_lps(np.argwhere(depth >= _CLICK_DEPTH * depth.max()) - 1)


def draw(tumour: Tumour, rng: np.random.Generator) -> Example:
    clicks = _clicks(tumour, rng)
    is_mass = tumour.is_solid and rng.random() < 0.35
    zoom = rng.uniform(*_MASS_MM) / tumour.extent_mm if is_mass else np.exp(rng.uniform(-0.25, 0.35))
    grid = _framing(tumour, clicks, zoom if is_mass else 1, rng)
    if rng.random() < 0.08:  # a scan that really does end at the tumour
        view = resample(tumour.image, grid)
        truth = resample(tumour.mask.on(tumour.image.grid), grid).voxels
    else:
        is_thick = not is_mass and rng.random() < 0.35
        view = _thick_slices(tumour, grid, rng) if is_thick else tumour.continued(grid)
        truth = resample(tumour.mask, grid, "zero").voxels
    if is_mass:  # a generous outline's rim of lung must not be enlarged with it
        dense = view.voxels > _DENSE_HU
        truth = truth * (dense | ndimage.binary_erosion(ndimage.binary_fill_holes(dense)))

    # Claiming a coarser grid makes a larger tumour, of which the cohorts have few.
    claimed = view_grid((0, 0, 0), SIZE * grid.spacing.mean() * zoom)
    clicks = Clicks(*(claimed.to_lps(grid.to_index(points)) for points in (clicks.include, clicks.exclude)))
    view = Volume(view.voxels, claimed)
    for _ in range(rng.choice(3, p=_ORGANS_BY_MASS if is_mass else _ORGANS)):
        view, truth = against_organ(view, truth, clicks.include, rng)
    noise = rng.standard_normal(grid.shape, np.float32) * rng.uniform(0, 25)
    view = Volume(view.voxels * rng.uniform(0.95, 1.05) + rng.normal(0, 15) + noise, claimed)
    example = Example(view, truth, clicks)
    return _missed(example, rng) if rng.random() < 0.03 else example


def _clicks(tumour: Tumour, rng: np.random.Generator) -> Clicks:
    if rng.random() < 0.12:
        ends = tumour.diameter_lps
        slip = rng.normal(0, 0.04 * np.linalg.norm(ends[1] - ends[0]), (2, 3)) * (1, 1, 0)
        return Clicks.along_diameter(ends + slip)
    return Clicks().adding(rng.choice(tumour.clickable_lps) + rng.normal(0, 0.3, 3))


def _framing(tumour: Tumour, clicks: Clicks, zoom: float, rng: np.random.Generator) -> Grid:
    """Either a first look, around the click and blind to size, or a later one that roughly frames it."""
    corners = tumour.mask.grid.corners_lps()
    if rng.random() < 0.3:
        centre, width = clicks.include[0], np.exp(rng.uniform(np.log(32), np.log(110))) / zoom
    else:
        width = tumour.extent_mm * np.exp(rng.uniform(np.log(1.05), np.log(2.8)))
        centre = corners.mean(axis=0) + rng.normal(0, 0.06 * width, 3)
    spacing = view_grid(centre, width).spacing * np.exp(rng.uniform(-0.15, 0.15, 3))
    return Grid.axial((SIZE,) * 3, spacing, centre - (SIZE - 1) / 2 * spacing[::-1])


def _thick_slices(tumour: Tumour, grid: Grid, rng: np.random.Generator) -> Volume:
    thickness = rng.uniform(2, 5)
    corners = grid.corners_lps()
    corners[:, 2] += (
        np.sign(corners[:, 2] - corners[:, 2].mean()) * thickness + rng.uniform(-1, 1) * thickness / 2
    )
    return resample(tumour.continued(axial_grid_over(corners, np.r_[thickness, grid.spacing[1:]])), grid)


def _missed(example: Example, rng: np.random.Generator) -> Example:
    """A click on clear lung, where the right answer is nothing."""
    clear = ndimage.uniform_filter(example.view.voxels, 3) < _CLEAR_LUNG_HU
    candidates = np.argwhere(clear & (ndimage.maximum_filter(example.truth, 7) == 0))
    if len(candidates) == 0:
        return example
    click = Clicks().adding(example.view.grid.to_lps(rng.choice(candidates)))
    return Example(example.view, np.zeros_like(example.truth), click)


def _painted_over(image: Volume, mask: Mask) -> Volume:
    """Each slice with the tumour and its halo replaced by the tissue just outside, reflected inwards."""
    spacing = image.grid.spacing
    hole = ndimage.distance_transform_edt(~mask.on(image.grid).voxels, spacing) <= _HALO_MM
    voxels = image.voxels.copy()
    for plane, gap in zip(voxels, hole, strict=True):
        if gap.any() and not gap.all():
            rim = ndimage.distance_transform_edt(gap, return_distances=False, return_indices=True)
            across = (2 * rim - np.indices(gap.shape)).clip(0, np.array(gap.shape)[:, None, None] - 1)
            plane[:] = plane[tuple(np.where(gap[tuple(across)], rim, across))]
    return Volume(voxels, image.grid)
