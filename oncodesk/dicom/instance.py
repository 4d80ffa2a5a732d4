"""One DICOM file: whose it is, and where its frames lie."""

from __future__ import annotations

import io
import re
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset, uid

from oncodesk.dicom.elements import date_of, items_of, numbers_of, text_of
from oncodesk.records.imaging import Point
from oncodesk.records.patient import Identity
from oncodesk.records.problems import Refusal

MAX_SIDE_PIXELS = 16_384
MAX_FILE_PIXELS = 2**30
MAX_INFLATED_BYTES = 512 * 2**20
_PIXEL_DATA = 0x7FE00010
_LOSSY_SYNTAXES = {uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLSNearLossless}

# pydicom's warnings about non-conforming values quote them, and they may be names.
warnings.filterwarnings("ignore", module="pydicom")
pydicom.config.logger.disabled = True


class NotDicom(Refusal):
    """One of the many other files on a disc, as opposed to a damaged one."""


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


@dataclass(frozen=True)
class Encoding:
    """How the pixels are stored. Kept from the header, since parsing it again costs as much as decoding."""

    syntax: uid.UID
    options: dict[str, Any]
    """For pydicom's decoders."""
    padding: tuple[int, int] | None
    place: slice | None
    """In the file, unless that is deflated."""

    @classmethod
    def of(cls, dataset: Dataset) -> Encoding:
        syntax, element = dataset.file_meta.TransferSyntaxUID, dataset[_PIXEL_DATA]
        options = pydicom.pixels.as_pixel_options(dataset, pixel_keyword="PixelData", pixel_vr=element.VR)
        start = None if syntax.is_deflated else element.file_tell
        return cls(
            syntax, options, _padding(dataset), slice(start, start + len(element.value)) if start else None
        )


@dataclass(frozen=True, eq=False)
class Instance:
    path: str
    uid: str
    sop_class: str
    series_uid: str
    study_uid: str
    frame_of_reference: str
    identity: Identity
    age_years: int | None
    modality: str
    description: str
    date: date | None
    number: int
    image_type: tuple[str, ...]
    in_hounsfield_units: bool
    lossy: bool
    has_annotation: bool
    """Text may have been drawn into its pixels."""
    shape: tuple[int, int]
    frames: tuple[Frame, ...]
    encoding: Encoding | None
    read: Callable[[], bytes]
    """The original file, byte for byte."""

    def dataset(self) -> Dataset:
        return parse(self.read())


def has_preamble(data: bytes) -> bool:
    return data[128:132] == b"DICM"


def parse(data: bytes) -> Dataset:
    # Without a preamble, a file starts with the group number of its first element.
    if not has_preamble(data) and data[:2] not in (b"\x02\x00", b"\x08\x00"):
        raise NotDicom("not a DICOM file")
    dataset = pydicom.dcmread(io.BytesIO(data), force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, _ = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    return dataset


def item(**attributes: Any) -> Dataset:
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def encoded(dataset: Dataset) -> bytes:
    file = io.BytesIO()
    pydicom.dcmwrite(file, dataset, enforce_file_format=True)
    return file.getvalue()


def read_instance(path: str, data: bytes, keep: Callable[[bytes], Callable[[], bytes]]) -> Instance:
    """`keep` holds on to the bytes of a good file, so that the disc is not read again."""
    try:
        _check_inflation(data)
        dataset = parse(data)
        if dataset.file_meta.get("MediaStorageSOPClassUID") == uid.MediaStorageDirectoryStorage:
            raise NotDicom("the disc's index, not an image")
        header = _header(dataset)
    except Refusal:
        raise
    except Exception as error:  # a damaged element can make pydicom raise nearly anything
        raise Refusal(f"damaged: its header cannot be read ({type(error).__name__})") from error
    return Instance(path=path, read=keep(data), **header)


def _check_inflation(data: bytes) -> None:
    """pydicom inflates a deflated file whole, however large it turns out to be."""
    start = 132 * has_preamble(data)
    body = start + 12 + int.from_bytes(data[start + 8 : start + 12], "little")
    if (
        data[start : start + 2] != b"\x02\x00"
        or uid.DeflatedExplicitVRLittleEndian.encode() not in data[:body]
    ):
        return
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    pieces = (data[offset : offset + 4096] for offset in range(body, len(data), 4096))
    if any(size > MAX_INFLATED_BYTES for size in accumulate(len(inflater.decompress(p)) for p in pieces)):
        raise Refusal(f"deflated from more than the limit of {MAX_INFLATED_BYTES >> 20} MiB")


def _header(dataset: Dataset) -> dict[str, Any]:
    if not (text_of(dataset, "SOPInstanceUID") and text_of(dataset, "SeriesInstanceUID")):
        raise Refusal("damaged or incomplete: it names no series")
    modality = text_of(dataset, "Modality") or "OT"
    shape, count = _pixel_layout(dataset)
    groups = [_Groups(dataset, index) for index in range(count)]
    age = re.fullmatch(r"(\d+)Y", text_of(dataset, "PatientAge"))
    rescale = groups[0].of("PixelValueTransformationSequence") if groups else dataset
    image_type = tuple(re.findall(r"[A-Z_]+", text_of(dataset, "ImageType").upper()))
    return {
        "uid": text_of(dataset, "SOPInstanceUID"),
        "sop_class": text_of(dataset, "SOPClassUID"),
        "series_uid": text_of(dataset, "SeriesInstanceUID"),
        "study_uid": text_of(dataset, "StudyInstanceUID"),
        "frame_of_reference": text_of(dataset, "FrameOfReferenceUID"),
        "identity": Identity(
            id=text_of(dataset, "PatientID"),
            name=text_of(dataset, "PatientName").rstrip("^="),
            birth_date=date_of(dataset, "PatientBirthDate"),
            sex={"F": "female", "M": "male"}.get(text_of(dataset, "PatientSex").upper()),
        ),
        "age_years": int(age[1]) or None if age else None,
        "modality": modality,
        "description": text_of(dataset, "SeriesDescription") or text_of(dataset, "StudyDescription"),
        "date": date_of(dataset, "StudyDate") or date_of(dataset, "SeriesDate"),
        "number": int(float(text_of(dataset, "InstanceNumber") or 0)),
        "image_type": image_type,
        "in_hounsfield_units": modality == "CT"
        and "RescaleIntercept" in rescale
        and text_of(rescale, "RescaleType").upper() in ("", "HU"),
        "lossy": text_of(dataset, "LossyImageCompression") == "01"
        or dataset.file_meta.TransferSyntaxUID in _LOSSY_SYNTAXES,
        "has_annotation": text_of(dataset, "BurnedInAnnotation").upper() == "YES"
        or "SCREEN" in image_type
        or dataset.get("SamplesPerPixel") == 3,
        "shape": shape,
        "encoding": Encoding.of(dataset) if count else None,
        "frames": () if modality == "SEG" else tuple(group.frame() for group in groups),
    }


def _pixel_layout(dataset: Dataset) -> tuple[tuple[int, int], int]:
    if _PIXEL_DATA not in dataset:
        if "Rows" in dataset or "Image Storage" in uid.UID(text_of(dataset, "SOPClassUID")).name:
            raise Refusal("cut short: it ends before its image")
        return (0, 0), 0
    rows, columns, count = int(dataset.Rows), int(dataset.Columns), int(dataset.get("NumberOfFrames") or 1)
    if (
        min(rows, columns, count) < 1
        or max(rows, columns) > MAX_SIDE_PIXELS
        or rows * columns * count > MAX_FILE_PIXELS
    ):
        raise Refusal(f"damaged: it claims {count} images of {columns} × {rows} pixels")
    stored = len(dataset.PixelData)
    if dataset.file_meta.TransferSyntaxUID.is_encapsulated:
        needed = 8 * count  # an item header for each frame
    else:
        needed = pydicom.pixels.utils.get_expected_length(dataset)
    if stored < needed:
        raise Refusal(f"cut short: it has {stored:,} of its image's {needed:,} bytes")
    return (rows, columns), count


def _padding(dataset: Dataset) -> tuple[int, int] | None:
    if (value := dataset.get("PixelPaddingValue")) is None:
        return None
    limit = dataset.get("PixelPaddingRangeLimit", value)
    # Scanners often write a signed padding value with the unsigned value representation.
    ends = [end - 2**16 if dataset.PixelRepresentation and end >= 2**15 else end for end in (value, limit)]
    return min(ends), max(ends)


class _Groups:
    """Where a frame's attributes are: in its own functional group, the shared one, or the file itself."""

    def __init__(self, dataset: Dataset, index: int) -> None:
        self._dataset = dataset
        self._index = index
        own = items_of(dataset, "PerFrameFunctionalGroupsSequence")
        self._own = [own[index]] if own else []
        self._shared = list(items_of(dataset, "SharedFunctionalGroupsSequence"))

    def of(self, sequence: str) -> Dataset:
        return next((g[sequence][0] for g in self._own + self._shared if g.get(sequence)), self._dataset)

    def frame(self) -> Frame:
        rescale, content = self.of("PixelValueTransformationSequence"), self.of("FrameContentSequence")
        return Frame(
            placement=self._placement(),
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

    def _placement(self) -> Placement | None:
        measures = self.of("PixelMeasuresSequence")
        position = numbers_of(self.of("PlanePositionSequence"), "ImagePositionPatient")
        orientation = numbers_of(self.of("PlaneOrientationSequence"), "ImageOrientationPatient")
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


def frame_placement(dataset: Dataset, index: int) -> Placement | None:
    return _Groups(dataset, index).frame().placement
