"""Telling apart the localisers, maps and phases that share one DICOM series."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncodesk.dicom.frames import Frame
from oncodesk.dicom.geometry import normal_of
from oncodesk.dicom.instance import Instance

SAME_DEPTH_MM = 0.01
SAME_ORIENTATION = 1e-3


class Slice(NamedTuple):
    instance: Instance
    number: int

    @property
    def frame(self) -> Frame:
        return self.instance.frames[self.number]


def sorted_slices(instances: list[Instance]) -> list[list[Slice]]:
    """A list for each stack, the largest first."""
    parts = (phase for alike in _alike(instances) for phase in _phases(alike))
    return sorted(parts, key=len, reverse=True)


def _alike(instances: list[Instance]) -> list[list[Slice]]:
    groups: list[list[Slice]] = []
    for instance in instances:
        for image in (Slice(instance, number) for number in range(len(instance.frames))):
            group = next((group for group in groups if _stackable(group[0], image)), None)
            if group is None:
                groups.append([image])
            else:
                group.append(image)
    return groups


def _stackable(a: Slice, b: Slice) -> bool:
    if _kind(a.instance) != _kind(b.instance):
        return False
    p, q = a.frame.placement, b.frame.placement
    if p is None or q is None:
        return p is q
    pairs = zip(p.orientation + p.spacing, q.orientation + q.spacing, strict=True)
    return all(abs(x - y) < SAME_ORIENTATION for x, y in pairs)


def _kind(instance: Instance) -> tuple[object, ...]:
    return (
        instance.shape,
        instance.modality,
        instance.in_hounsfield_units,
        instance.frame_of_reference,
        "LOCALIZER" in instance.image_type,
    )


def _phases(images: list[Slice]) -> list[list[Slice]]:
    """Slices in order of position. Where positions repeat, the scanner passed more than once."""
    placements = [image.frame.placement for image in images if image.frame.placement]
    if not placements:
        return [images]
    depths = np.array([placement.position for placement in placements]) @ normal_of(placements[0])
    order = np.argsort(depths, kind="stable")
    levels = np.empty(len(images), int)
    levels[order] = np.cumsum(np.diff(depths[order], prepend=-np.inf) > SAME_DEPTH_MM)
    # An acquisition number alone does not split: some scanners count every rotation.
    split_by_phase = _phases_overlap(images, depths)
    passes: dict[object, list[int]] = defaultdict(list)
    visits: Counter[object] = Counter()
    for index, image in enumerate(images):
        phase = image.frame.phase if split_by_phase else ()
        visits[phase, levels[index]] += 1
        passes[phase, visits[phase, levels[index]]].append(index)
    return [[images[i] for i in sorted(indices, key=depths.__getitem__)] for indices in passes.values()]


def _phases_overlap(images: list[Slice], depths: NDArray[np.float64]) -> bool:
    spans: dict[object, list[float]] = defaultdict(list)
    for image, depth in zip(images, depths, strict=True):
        spans[image.frame.phase].append(depth)
    ranges = sorted((min(span), max(span)) for span in spans.values())
    return any(end - start > SAME_DEPTH_MM for (_, end), (start, _) in pairwise(ranges))
