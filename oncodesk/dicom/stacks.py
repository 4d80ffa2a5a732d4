"""From the files of one DICOM series to the stacks of images that it really holds."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oncodesk.dicom.geometry import Geometry
from oncodesk.dicom.instance import Instance
from oncodesk.dicom.pixels import real_frames
from oncodesk.dicom.sorting import Slice, sorted_slices
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import AIR_HU, Volume
from oncodesk.records.imaging import Series
from oncodesk.records.problems import Problem, Refusal

MIN_SLICES = 3
MAX_STEP_MM = 10.5
MAX_VOXELS = 2**31
SLAB_SLICES = 64


class Undecodable(Refusal):
    def __init__(self, reasons: dict[Instance, str]) -> None:
        instance, reason = next(iter(reasons.items()))
        super().__init__(f"{instance.path} is {reason}.")
        self.reasons = reasons


@dataclass(frozen=True, eq=False)
class Stack:
    """Images in order, or a document with none."""

    uid: str
    instances: Sequence[Instance]
    slices: Sequence[Slice] = ()

    @cached_property
    def geometry(self) -> Geometry | None:
        placements = [image.frame.placement for image in self.slices if image.frame.placement]
        geometry = Geometry(placements, self.instances[0].shape) if placements else None
        return geometry if geometry and geometry.is_one_scan else None

    @cached_property
    def members(self) -> list[str]:
        """A name for each image that stays the same however the series is split."""
        images = [f"{image.instance.uid}#{image.number}" for image in self.slices]
        return images or [instance.uid for instance in self.instances]

    @cached_property
    def series(self) -> Series:
        first, geometry = self.instances[0], self.geometry
        unfit = self._unfit_for_models()
        problems = [unfit] if unfit else []
        if any(instance.lossy for instance in self.instances):
            problems.append(Problem("lossy", "These images were compressed with loss of detail."))
        placement = self.slices[0].frame.placement if self.slices else None
        return Series(
            uid=self.uid,
            study_uid=first.study_uid,
            frame_of_reference=first.frame_of_reference,
            modality=first.modality,
            description=first.description,
            date=first.date,
            files=len(self.instances),
            shape_zyx=self._shape if self.slices else None,
            spacing_zyx_mm=(geometry.step_mm, *placement.spacing) if geometry and placement else None,
            usable=unfit is None,
            problems=(*problems, *(geometry.problems if geometry else ())),
            gaps=geometry.gaps if geometry else (),
        )

    def _unfit_for_models(self) -> Problem | None:
        first = self.instances[0]
        if first.modality != "CT" or not self.slices:
            return Problem("not-ct", f"This is {first.modality}, not CT.")
        if "LOCALIZER" in first.image_type:
            return Problem("localiser", "This is a localiser, not a CT volume.")
        if self.geometry is None:
            return Problem("no-position", "These images have no usable position in the patient.")
        if not first.in_hounsfield_units or {"MIP", "MINIP"} & set(first.image_type):
            return Problem("not-hounsfield", "These images are not slices in Hounsfield units.")
        if len(self.slices) < MIN_SLICES:
            return Problem("too-few-slices", f"A CT volume needs at least {MIN_SLICES} slices.")
        if self.geometry.step_mm > MAX_STEP_MM:
            return Problem("too-coarse", f"The slices are {self.geometry.step_mm:.0f} mm apart.")
        return None

    def acquired(self, padding_as: int | None = None) -> NDArray[Any]:
        """The slices as the scanner made them, decoded in parallel."""
        self._check_size()
        places: dict[Instance, list[tuple[int, int]]] = defaultdict(list)
        for place, image in enumerate(self.slices):
            places[image.instance].append((place, image.number))

        voxels: NDArray[Any] = np.empty(self._shape, np.int16)
        fractional: dict[int, NDArray[Any]] = {}

        def decode(instance: Instance) -> str:
            """Returns why it could not be, if so."""
            try:
                frames = real_frames(instance, padding_as)
            except Refusal as refusal:
                return str(refusal)
            for place, number in places[instance]:
                (voxels if frames[number].dtype == np.int16 else fractional)[place] = frames[number]
            return ""

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            reasons = zip(places, pool.map(decode, places), strict=True)
            if failures := {instance: reason for instance, reason in reasons if reason}:
                raise Undecodable(failures)
        if fractional:
            voxels = voxels.astype(np.float32)
            for place, frame in fractional.items():
                voxels[place] = frame
        return voxels

    def volume(self) -> Volume:
        voxels = self.acquired(self._padding)
        return Volume(
            self.geometry.regularise(voxels, self._padding or 0) if self.geometry else voxels, self.grid
        )

    def slabs(self) -> Iterator[Volume]:
        """`volume` in parts, so that a long series need not fit in memory. Their number types may differ."""
        geometry = self.geometry
        if len(self.instances) < len(self.slices) or (geometry and not geometry.is_regular):
            yield self.volume()
            return
        self._check_size()
        failures: dict[Instance, str] = {}
        for start in range(0, len(self.slices), SLAB_SLICES):
            part = Stack(self.uid, self.instances, self.slices[start : start + SLAB_SLICES])
            try:
                voxels = part.acquired(self._padding)
            except Undecodable as failure:
                failures |= failure.reasons
                continue
            count, rows, columns = voxels.shape
            yield Volume(voxels, self.grid.cropped(np.s_[start : start + count, 0:rows, 0:columns]))
        if failures:
            raise Undecodable(failures)

    @cached_property
    def grid(self) -> Grid:
        return self.geometry.grid if self.geometry else Grid.axial(self._shape, (1, 1, 1))

    @property
    def _shape(self) -> tuple[int, int, int]:
        return len(self.slices), *self.instances[0].shape

    def _check_size(self) -> None:
        if math.prod(self._shape) > MAX_VOXELS:
            reason = f"part of a series that claims more than the limit of {MAX_VOXELS:,} voxels"
            raise Undecodable(dict.fromkeys(self.instances, reason))

    @property
    def _padding(self) -> int | None:
        return AIR_HU if self.instances[0].in_hounsfield_units else None


def stacks_of(instances: Iterable[Instance]) -> list[Stack]:
    """Split localisers and phases that share a series. The largest part keeps the series' own UID."""
    by_series: dict[str, list[Instance]] = defaultdict(list)
    for instance in instances:
        by_series[instance.series_uid].append(instance)
    stacks = []
    for uid, members in by_series.items():
        members.sort(key=lambda instance: instance.number)
        found = [(list(dict.fromkeys(s.instance for s in part)), part) for part in sorted_slices(members)]
        if documents := [instance for instance in members if not instance.frames]:
            found.append((documents, []))
        stacks += [Stack(f"{uid}/{n}" if n > 1 else uid, *part) for n, part in enumerate(found, 1)]
    return stacks
