"""Outlines that came with the images: RT structure sets and DICOM segmentations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from oncodesk.dicom.encoding import Encoding
from oncodesk.dicom.frames import FrameGroups
from oncodesk.dicom.geometry import Geometry
from oncodesk.dicom.pixels import stored_frames
from oncodesk.dicom.stacks import MAX_STEP_MM
from oncodesk.imaging.grid import Floats, Grid
from oncodesk.imaging.raster import fill_polygons
from oncodesk.imaging.volume import Mask
from oncodesk.records.imaging import Series
from oncodesk.records.problems import Refusal

_CONTOUR_DATA = 0x30060050
_IN_PLANE_WITHIN_SLICES = 0.5


def outlines_on(series: Series, grid: Grid, datasets: Iterable[Dataset]) -> dict[str, Mask]:
    """By name, the outlines among `datasets` that were drawn on this series."""
    outlines: dict[str, Mask] = {}
    for dataset in datasets:
        read = _structures if dataset.Modality == "RTSTRUCT" else _segments
        try:
            found = [(name, mask.tight()) for name, mask in read(dataset, series, grid) if not mask.is_empty]
        except Exception as error:  # a damaged element can make pydicom raise nearly anything
            raise Refusal(
                f"The {dataset.Modality} outline file is damaged ({type(error).__name__})."
            ) from error
        for name, mask in found:
            spellings = (f"{name} ({number})" if number > 1 else name for number in count(1))
            outlines[next(spelling for spelling in spellings if spelling not in outlines)] = mask
    return outlines


def _is_for(series: Series, frame_of_reference: str, referenced_series: list[str]) -> bool:
    """Two phases of a scan share a frame of reference but not a breath, so a named series decides."""
    if referenced_series:
        return series.uid.partition("/")[0] in referenced_series
    return bool(frame_of_reference) and frame_of_reference == series.frame_of_reference


def _is_respaced(series: Series) -> bool:
    return any(problem.code == "uneven-spacing" for problem in series.problems)


def _structures(dataset: Dataset, series: Series, grid: Grid) -> Iterator[tuple[str, Mask]]:
    series_in = {
        frame.get("FrameOfReferenceUID"): [
            item.SeriesInstanceUID
            for study in frame.get("RTReferencedStudySequence", [])
            for item in study.get("RTReferencedSeriesSequence", [])
        ]
        for frame in dataset.get("ReferencedFrameOfReferenceSequence", [])
    }
    every_series = [uid for uids in series_in.values() for uid in uids]
    described = {roi.ROINumber: roi for roi in dataset.get("StructureSetROISequence", [])}
    for roi in dataset.get("ROIContourSequence", []):
        about = described[roi.ReferencedROINumber]
        contours = [
            # Read raw: converting each number through pydicom takes seconds for a pair of lungs.
            np.array(contour.get_item(_CONTOUR_DATA).value.rstrip(b"\0 ").split(b"\\"), float).reshape(-1, 3)
            for contour in roi.get("ContourSequence", [])
            if contour.ContourGeometricType.startswith("CLOSED")
        ]
        # One set may outline a CT and an MR, each in its own coordinates.
        frame = about.get("ReferencedFrameOfReferenceUID", "")
        if _is_for(series, frame, series_in.get(frame, every_series)) and _lie_in_slices(contours, grid):
            yield (
                str(about.get("ROIName") or f"Outline {about.ROINumber}"),
                _rasterise(contours, series, grid),
            )


def _lie_in_slices(contours: list[Floats], grid: Grid) -> bool:
    """A coronal reformat shares the axial scan's coordinates, but axial contours cannot be filled on it."""
    depths = (np.ptp(grid.to_index(contour)[:, 0]) for contour in contours)
    return bool(max(depths, default=np.inf) <= _IN_PLANE_WITHIN_SLICES)


def _rasterise(contours: list[Floats], series: Series, grid: Grid) -> Mask:
    box = grid.cropped(grid.box_around(np.concatenate(contours), margin_mm=grid.spacing.max()))
    planes: dict[float, list[Floats]] = defaultdict(list)
    for contour in map(box.to_index, contours):
        planes[round(float(contour[:, 0].mean()), 2)].append(contour[:, 1:])
    voxels = np.zeros(box.shape, bool)
    for index, depth in _nearest_planes(planes, series, box):
        voxels[index] = fill_polygons(planes[depth], box.shape[1:])
    return Mask(voxels, box)


def _nearest_planes(planes: Iterable[float], series: Series, grid: Grid) -> Iterator[tuple[int, float]]:
    """Each outlined slice of the grid, with the depth of the plane that it takes its outline from.

    On a respaced scan the planes lie between the grid's slices, and may be further apart than they are.
    """
    depths = np.array([-np.inf, *sorted(planes), np.inf])
    widest_step = MAX_STEP_MM / grid.spacing[0] if _is_respaced(series) else 0
    for index in range(grid.shape[0]):
        after = np.searchsorted(depths, index)
        below, above = depths[after - 1 : after + 1]
        nearest = below if index - below <= above - index else above
        if abs(nearest - index) <= 0.5 or above - below <= widest_step:
            yield index, nearest


def _segments(dataset: Dataset, series: Series, grid: Grid) -> Iterator[tuple[str, Mask]]:
    referenced = [item.SeriesInstanceUID for item in dataset.get("ReferencedSeriesSequence", [])]
    if not _is_for(series, dataset.get("FrameOfReferenceUID", ""), referenced):
        return
    frames = stored_frames(Encoding.of(dataset), dataset.PixelData)
    for segment in dataset.SegmentSequence:
        planes = list(_planes_of(dataset, frames, segment.SegmentNumber, grid))
        voxels = np.zeros(grid.shape, bool)
        is_between = _is_respaced(series) and any(plane.grid.offset_in(grid) is None for plane in planes)
        for plane in _moved_onto_slices(planes, series, grid) if is_between else planes:
            box = grid.box_around(plane.grid.corners_lps())
            voxels[box] |= plane.on(grid.cropped(box)).voxels
        yield str(segment.get("SegmentLabel") or f"Segment {segment.SegmentNumber}"), Mask(voxels, grid)


def _planes_of(dataset: Dataset, frames: NDArray[Any], segment: int, grid: Grid) -> Iterator[Mask]:
    threshold = dataset.get("MaximumFractionalValue", 1) / 2
    shared = dataset.SharedFunctionalGroupsSequence[0]
    thickness = max(grid.spacing[0], _own_step(shared))
    for index, own in enumerate(dataset.PerFrameFunctionalGroupsSequence):
        if dataset.SegmentationType == "LABELMAP":
            inside = (frames[index] == segment) & (segment > 0)
        else:
            identified = own.get("SegmentIdentificationSequence") or shared.SegmentIdentificationSequence
            if identified[0].ReferencedSegmentNumber != segment:
                continue
            inside = frames[index] >= threshold
        placement = FrameGroups(dataset, index).placement()
        assert placement
        yield Mask(inside[None], Geometry([replace(placement, thickness=thickness)], inside.shape).grid)


def _own_step(shared: Dataset) -> float:
    """A segmentation may be sampled more coarsely than its image. Zero unless its frames adjoin."""
    measures = (shared.get("PixelMeasuresSequence") or [Dataset()])[0]
    thickness, step = (float(measures.get(name) or 0) for name in ("SliceThickness", "SpacingBetweenSlices"))
    return step if step <= 1.01 * thickness else 0


def _moved_onto_slices(planes: list[Mask], series: Series, grid: Grid) -> Iterator[Mask]:
    by_depth = {float(grid.to_index(plane.grid.affine[:3, 3])[0]): plane for plane in planes}
    for index, depth in _nearest_planes(by_depth, series, grid):
        plane = by_depth[depth]
        affine = plane.grid.affine.copy()
        affine[:, 3] += (index - depth) * grid.affine[:, 0]
        yield Mask(plane.voxels, Grid(plane.grid.shape, affine))
