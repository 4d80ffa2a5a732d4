"""One DICOM file: whose it is, and what it holds."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from pydicom import Dataset, uid

from oncodesk.dicom.elements import date_of, identity_of, text_of
from oncodesk.dicom.encoding import Encoding, pixel_layout
from oncodesk.dicom.files import NotDicom, check_inflation, parse
from oncodesk.dicom.frames import Frame, FrameGroups
from oncodesk.records.patient import Identity
from oncodesk.records.problems import Refusal

Keep = Callable[[bytes], Callable[[], bytes]]
"""Holds on to the bytes of a good file, so that the disc is not read again."""

_LOSSY_SYNTAXES = {uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLSNearLossless}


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

    def kept(self, keep: Keep) -> Instance:
        return replace(self, read=keep(self.read()))


def read_instance(path: str, data: bytes) -> Instance:
    try:
        return _instance(path, data)
    except Refusal:
        raise
    except Exception as error:  # a damaged element can make pydicom raise nearly anything
        raise Refusal(f"damaged: its header cannot be read ({type(error).__name__})") from error


def _instance(path: str, data: bytes) -> Instance:
    check_inflation(data)
    dataset = parse(data)
    if dataset.file_meta.get("MediaStorageSOPClassUID") == uid.MediaStorageDirectoryStorage:
        raise NotDicom("the disc's index, not an image")
    if not (text_of(dataset, "SOPInstanceUID") and text_of(dataset, "SeriesInstanceUID")):
        raise Refusal("damaged or incomplete: it names no series")
    modality = text_of(dataset, "Modality") or "OT"
    shape, count = pixel_layout(dataset)
    groups = [FrameGroups(dataset, index) for index in range(count)]
    age = re.fullmatch(r"(\d+)Y", text_of(dataset, "PatientAge"))
    image_type = tuple(re.findall(r"[A-Z_]+", text_of(dataset, "ImageType").upper()))
    return Instance(
        path=path,
        uid=text_of(dataset, "SOPInstanceUID"),
        sop_class=text_of(dataset, "SOPClassUID"),
        series_uid=text_of(dataset, "SeriesInstanceUID"),
        study_uid=text_of(dataset, "StudyInstanceUID"),
        frame_of_reference=text_of(dataset, "FrameOfReferenceUID"),
        identity=identity_of(dataset),
        age_years=int(age[1]) or None if age else None,
        modality=modality,
        description=text_of(dataset, "SeriesDescription") or text_of(dataset, "StudyDescription"),
        date=date_of(dataset, "StudyDate") or date_of(dataset, "SeriesDate"),
        number=int(float(text_of(dataset, "InstanceNumber") or 0)),
        image_type=image_type,
        in_hounsfield_units=modality == "CT" and count > 0 and groups[0].is_in_hounsfield_units(),
        lossy=text_of(dataset, "LossyImageCompression") == "01"
        or dataset.file_meta.TransferSyntaxUID in _LOSSY_SYNTAXES,
        has_annotation=text_of(dataset, "BurnedInAnnotation").upper() == "YES"
        or "SCREEN" in image_type
        or dataset.get("SamplesPerPixel") == 3,
        shape=shape,
        encoding=Encoding.of(dataset) if count else None,
        frames=() if modality == "SEG" else tuple(group.frame() for group in groups),
        read=lambda: data,
    )
