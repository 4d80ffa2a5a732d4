"""The size of an outline, as a radiologist reports it."""

import numpy as np

from oncodesk.imaging.grid import Floats
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.imaging import Point, Size

# Chords are searched every degree, which is within 0.004% of the true longest one.
_ANGLES = np.radians(np.arange(180))
_DIRECTIONS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)])
_CHORD_STEP_VOXELS = 0.1


def volume_ml(mask: Mask) -> float:
    return np.count_nonzero(mask.voxels) * mask.grid.voxel_ml


def centroid_lps(mask: Mask) -> Point:
    counts = (mask.voxels.sum(axis=others) for others in ((1, 2), (0, 2), (0, 1)))
    return _point(mask.grid.to_lps([np.average(np.arange(len(n)), weights=n) for n in counts]))


def dice(first: Mask, second: Mask) -> float:
    shared = np.count_nonzero(first.on(second.grid).voxels & second.voxels)
    return 2 * shared / (np.count_nonzero(first.voxels) + np.count_nonzero(second.voxels))


def mean_hu(image: Volume, mask: Mask) -> float:
    box = image.grid.box_around(mask.grid.corners_lps())
    return float(image.voxels[box][mask.on(image.grid.cropped(box)).voxels].mean())


def long_axis_mm(mask: Mask) -> float:
    """As `size_of` gives it, without the rest."""
    return _long_axis(mask.tight().upright())[2]


def size_of(mask: Mask) -> Size:
    """The mask must not be empty."""
    mask = mask.tight().upright()
    spacing, (z, chord, length) = mask.grid.spacing[1:], _long_axis(mask)
    across = _widest_crossing(mask.voxels[z], spacing, chord)

    def in_patient(ends_mm: Floats) -> tuple[Point, Point]:
        first, second = (_point(mask.grid.to_lps([z, *(end / spacing)])) for end in ends_mm)
        return first, second

    return Size(
        volume_ml=volume_ml(mask),
        long_axis_mm=length,
        short_axis_mm=min(float(np.linalg.norm(across[1] - across[0])), length),
        long_axis_lps=in_patient(chord),
        short_axis_lps=in_patient(across),
        centroid_lps=centroid_lps(mask),
    )


def _long_axis(upright: Mask) -> tuple[int, Floats, float]:
    """Its slice, its ends and its length."""
    planes, spacing = upright.voxels, upright.grid.spacing[1:]
    chords = {z: _longest_chord(plane, spacing) for z, plane in enumerate(planes) if plane.any()}
    lengths = {z: float(np.linalg.norm(ends[1] - ends[0])) for z, ends in chords.items()}
    z = max(lengths, key=lambda z: (round(lengths[z], 6), np.count_nonzero(planes[z])))
    return z, chords[z], lengths[z]


def _longest_chord(plane: np.ndarray, spacing: Floats) -> Floats:
    """Ends in plane millimetres. The edge lies halfway between a voxel inside and its neighbour outside."""
    padded = np.pad(plane, 1)
    edges = [np.argwhere(np.diff(padded, axis=axis)) + 0.5 * np.eye(2)[axis] - 1 for axis in (0, 1)]
    points = np.concatenate(edges) * spacing
    along = points @ _DIRECTIONS
    widest = along[:, np.ptp(along, axis=0).argmax()]
    return points[[widest.argmin(), widest.argmax()]]


def _widest_crossing(plane: np.ndarray, spacing: Floats, chord: Floats) -> Floats:
    from scipy import ndimage

    length = float(np.linalg.norm(chord[1] - chord[0]))
    along = (chord[1] - chord[0]) / length
    across = np.array([-along[1], along[0]])
    step = spacing.min() * _CHORD_STEP_VOXELS
    stations = chord[0] + np.linspace(0, length, 65)[:, None] * along
    offsets = np.arange(-length, length, step)
    points = stations[:, None] + offsets[:, None] * across
    index = np.moveaxis(points / spacing, -1, 0)
    inside = ndimage.map_coordinates(plane.astype(np.float32), index, order=1, mode="grid-constant") >= 0.5
    first, last = inside.argmax(axis=1), len(offsets) - 1 - inside[:, ::-1].argmax(axis=1)
    best = np.where(inside.any(axis=1), last - first, -1).argmax()
    return points[best, [first[best], last[best]]] + np.outer([-0.5, 0.5], across * step)


def _point(values: Floats) -> Point:
    x, y, z = map(float, values)
    return x, y, z
