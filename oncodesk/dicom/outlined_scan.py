"""Lesions as a DICOM segmentation, a structure set and a measurement report."""

from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import compress
from typing import Any

import highdicom as hd
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from skimage.measure import approximate_polygon, find_contours

from oncodesk.dicom.derived import as_source, new_file, new_series, uid_of
from oncodesk.dicom.elements import item
from oncodesk.dicom.geometry import Geometry
from oncodesk.dicom.lesion_terms import as_measurements, as_roi, as_segment
from oncodesk.dicom.stacks import Stack
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Mask
from oncodesk.records.imaging import Lesion


class OutlinedScan:
    """Lesions on the slices that the scanner made, which a tilted or uneven scan's own grid does not share.

    `prepare` sees each source file first, so that what is made from an anonymised scan refers to that.
    """

    def __init__(
        self, stack: Stack, lesions: Sequence[tuple[Lesion, Mask]], prepare: Callable[[Dataset], Dataset]
    ) -> None:
        self._planes: list[Grid] = []
        self._sources: list[Dataset] = []
        self._frame_numbers: list[int] = []
        cuts, headers = [], {}
        for image in stack.slices:
            assert image.frame.placement
            plane = Geometry([image.frame.placement], image.instance.shape).grid
            cut = _cut([mask for _, mask in lesions], plane)
            if cut.any():
                if image.instance not in headers:
                    headers[image.instance] = as_source(prepare(image.instance.dataset()))
                cuts.append(cut)
                self._planes.append(plane)
                self._sources.append(headers[image.instance])
                self._frame_numbers.append(image.number + 1)
        self._files = list(headers.values())
        is_cut = [any(cut[..., number].any() for cut in cuts) for number in range(len(lesions))]
        self._lesions = [lesion for lesion, _ in compress(lesions, is_cut)]
        self._voxels = np.array([cut[..., is_cut] for cut in cuts])
        """Slices, rows, columns, lesions."""
        self._masks = [mask for _, mask in compress(lesions, is_cut)]
        self._grid, self._is_respaced = stack.grid, bool(stack.geometry and not stack.geometry.is_even)
        self.between_slices = [lesion for lesion, _ in lesions if lesion not in self._lesions]

    def datasets(self) -> list[Dataset]:
        if not self._files:
            return []
        segmentation = self._segmentation()
        return [segmentation, self._structure_set(), self._measurements(segmentation)]

    def _segmentation(self) -> hd.seg.Segmentation:
        """On the even grid of a respaced scan: its acquired slices would give another volume."""
        grid, planes, voxels = self._grid, self._planes, self._voxels
        if self._is_respaced:
            slices, *_ = grid.box_around(np.concatenate([mask.grid.corners_lps() for mask in self._masks]))
            whole = [slice(0, size) for size in grid.shape[1:]]
            planes = [grid.cropped((slice(z, z + 1), *whole)) for z in range(slices.start, slices.stop)]
            voxels = np.array([_cut(self._masks, plane) for plane in planes])
        plane, is_multi_frame = planes[0], "PerFrameFunctionalGroupsSequence" in self._files[0]
        placing: dict[str, Any] = {}
        if self._is_respaced or is_multi_frame:
            # The frames are not those of the source, one for one, so each has to say where it lies.
            placing["plane_positions"] = [
                hd.PlanePositionSequence("PATIENT", each.to_lps([0, 0, 0]).tolist()) for each in planes
            ]
        segmentation = hd.seg.Segmentation(
            source_images=self._files[:1] if is_multi_frame else self._files,
            pixel_array=voxels,
            segmentation_type="BINARY",
            segment_descriptions=[as_segment(n, lesion) for n, lesion in enumerate(self._lesions, 1)],
            pixel_measures=hd.PixelMeasuresSequence(
                plane.spacing[1:].tolist(), plane.spacing[0], grid.spacing[0]
            ),
            device_serial_number="0",
            content_label="LESIONS",
            **placing,
            **new_series(901, "Lesion outlines"),
        )
        segmentation.ContentCreatorName = ""
        return segmentation

    def _structure_set(self) -> Dataset:
        first, now = self._files[0], datetime.now()
        dataset = new_file(first, uid.RTStructureSetStorage, "RTSTRUCT", 902, "Lesion outlines")
        series = item(
            SeriesInstanceUID=first.SeriesInstanceUID, ContourImageSequence=list(map(_reference, self._files))
        )
        study = item(
            ReferencedSOPClassUID="1.2.840.10008.3.1.2.3.1",
            ReferencedSOPInstanceUID=first.StudyInstanceUID,
            RTReferencedSeriesSequence=[series],
        )
        frame, numbered = first.FrameOfReferenceUID, list(enumerate(self._lesions, 1))
        content = item(
            OperatorsName="",
            FrameOfReferenceUID=frame,
            PositionReferenceIndicator="",
            StructureSetLabel="Lesions",
            StructureSetDate=f"{now:%Y%m%d}",
            StructureSetTime=f"{now:%H%M%S}",
            ReferencedFrameOfReferenceSequence=[
                item(FrameOfReferenceUID=frame, RTReferencedStudySequence=[study])
            ],
            StructureSetROISequence=[as_roi(number, lesion, frame) for number, lesion in numbered],
            ROIContourSequence=[
                item(
                    ReferencedROINumber=number,
                    ROIDisplayColor=list(bytes.fromhex(lesion.colour[1:])),
                    ContourSequence=self._contours(number - 1),
                )
                for number, lesion in numbered
            ],
            RTROIObservationsSequence=[
                item(ObservationNumber=n, ReferencedROINumber=n, RTROIInterpretedType="", ROIInterpreter="")
                for n, _ in numbered
            ],
        )
        dataset.update(content)
        return dataset

    def _contours(self, lesion: int) -> list[Dataset]:
        """Each runs halfway between the pixels inside and outside. One within another is a hole."""
        contours = []
        slices = zip(self._voxels[..., lesion], self._planes, self._sources, self._frame_numbers, strict=True)
        for pixels, plane, source, frame_number in slices:
            image = _reference(source)
            if "NumberOfFrames" in source:
                image.ReferencedFrameNumber = frame_number
            for line in find_contours(np.pad(pixels, 1), 0.5):
                corners = approximate_polygon(line, tolerance=0.01)[:-1] - 1
                points = plane.to_lps(np.insert(corners, 0, 0, axis=1))
                contours.append(
                    item(
                        ContourImageSequence=[image],
                        ContourGeometricType="CLOSED_PLANAR",
                        NumberOfContourPoints=len(points),
                        ContourData=[f"{value:.3f}" for value in points.flat],
                    )
                )
        return contours

    def _measurements(self, segmentation: hd.seg.Segmentation) -> Dataset:
        """TID 1500, with the numbers that the screen and the report show."""
        first = self._files[0]
        device = hd.sr.DeviceObserverIdentifyingAttributes(uid_of("OncoDesk"), name="OncoDesk")
        groups = [
            as_measurements(n, lesion, segmentation, first) for n, lesion in enumerate(self._lesions, 1)
        ]
        report = hd.sr.MeasurementReport(
            observation_context=hd.sr.ObservationContext(
                observer_device_context=hd.sr.ObserverContext(codes.DCM.Device, device)
            ),
            procedure_reported=Code("363679005", "SCT", "Imaging procedure"),
            imaging_measurements=groups,
        )
        return hd.sr.ComprehensiveSR(
            evidence=[*self._files, segmentation],
            content=report,
            is_complete=True,
            is_final=all(lesion.accepted for lesion in self._lesions),
            **new_series(903, "Lesion measurements"),
        )


def _cut(masks: Sequence[Mask], plane: Grid) -> NDArray[np.bool_]:
    """Rows, columns, masks."""
    cuts = np.zeros((len(masks), *plane.shape), bool)
    for pixels, mask in zip(cuts, masks, strict=True):
        if pixels[box := plane.box_around(mask.grid.corners_lps())].size:
            pixels[box] = mask.on(plane.cropped(box)).voxels
    return np.moveaxis(cuts[:, 0], 0, -1)


def _reference(source: Dataset) -> Dataset:
    return item(ReferencedSOPClassUID=source.SOPClassUID, ReferencedSOPInstanceUID=source.SOPInstanceUID)
