"""Where each frame of a file lies, and how its values are scaled."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pydicom import Dataset

from oncodesk.dicom.elements import items_of, numbers_of, text_of
from oncodesk.records.imaging import Point


@dataclass(frozen=True)
class Placement:
    position: Point
    orientation: tuple[float, ...]
    """The directions of a row and of a column."""
    spacing: tuple[float, float]
    """Between rows and between columns."""
    thickness: float | None


@dataclass(frozen=True)
class Frame:
    placement: Placement | None
    slope: float
    intercept: float
    phase: tuple[str, ...]
    """What tells apart frames at one position: acquisition, time point, echo."""


class FrameGroups:
    """Where a frame's attributes are: in its own functional group, the shared one, or the file itself."""

    def __init__(self, dataset: Dataset, index: int) -> None:
        self._dataset = dataset
        self._index = index
        own = items_of(dataset, "PerFrameFunctionalGroupsSequence")
        self._own = [own[index]] if own else []
        self._shared = list(items_of(dataset, "SharedFunctionalGroupsSequence"))

    def _of(self, sequence: str) -> Dataset:
        return next((g[sequence][0] for g in self._own + self._shared if g.get(sequence)), self._dataset)

    def is_in_hounsfield_units(self) -> bool:
        """If the file is a CT."""
        rescale = self._of("PixelValueTransformationSequence")
        return "RescaleIntercept" in rescale and text_of(rescale, "RescaleType").upper() in ("", "HU")

    def frame(self) -> Frame:
        rescale, content = self._of("PixelValueTransformationSequence"), self._of("FrameContentSequence")
        return Frame(
            placement=self.placement(),
            slope=float(text_of(rescale, "RescaleSlope") or 1) or 1,
            intercept=float(text_of(rescale, "RescaleIntercept") or 0),
            phase=(
                text_of(self._dataset, "AcquisitionNumber"),
                text_of(self._dataset, "TemporalPositionIdentifier")
                or text_of(content, "TemporalPositionIndex"),
                text_of(self._dataset, "EchoNumbers"),
                text_of(content, "StackID"),
            ),
        )

    def placement(self) -> Placement | None:
        measures = self._of("PixelMeasuresSequence")
        position = numbers_of(self._of("PlanePositionSequence"), "ImagePositionPatient")
        orientation = numbers_of(self._of("PlaneOrientationSequence"), "ImageOrientationPatient")
        spacing = numbers_of(measures, "PixelSpacing")
        if (len(position), len(orientation), len(spacing)) != (3, 6, 2) or (self._index and not self._own):
            return None
        square = _is_orthonormal(orientation)
        if not (square and all(0 < step < 1000 for step in spacing) and all(abs(p) < 1e5 for p in position)):
            return None
        thickness = numbers_of(measures, "SliceThickness")
        x, y, z = position
        return Placement(
            (x, y, z), orientation, (spacing[0], spacing[1]), thickness[0] if thickness else None
        )


@lru_cache(16)
def _is_orthonormal(orientation: tuple[float, ...]) -> bool:
    axes = np.reshape(orientation, (2, 3))
    return bool(np.abs(axes @ axes.T - np.eye(2)).max() < 0.01)
