"""New DICOM files: what they all share, and the signed report as one."""

import logging
import warnings
from typing import Any

import highdicom as hd
from pydicom import Dataset, uid

from oncodesk import __version__
from oncodesk.dicom.elements import UNICODE, item, patient_attributes
from oncodesk.records.documents import SignedReport
from oncodesk.records.patient import Identity

# highdicom's warnings quote the names that it finds odd.
warnings.filterwarnings("ignore", module="highdicom")
logging.getLogger("highdicom").setLevel(logging.CRITICAL)

_MAKER = {"manufacturer": "OncoDesk", "manufacturer_model_name": "OncoDesk", "software_versions": __version__}
_PATIENT_AND_STUDY = (
    "PatientID PatientName PatientBirthDate PatientSex StudyInstanceUID StudyID StudyDate StudyTime "
    "AccessionNumber ReferringPhysicianName"
)


def encapsulated_pdf(pdf: bytes, patient: Identity, report: SignedReport) -> Dataset:
    """In a study of its own, under the name printed in it. Every export gives it the same UIDs."""
    day, time = f"{report.signed_at:%Y%m%d}", f"{report.signed_at:%H%M%S}"
    title = f"OncoDesk risk report, version {report.version}"
    study = item(
        **patient_attributes(patient),
        StudyInstanceUID=uid_of(f"study {report.key}"),
        StudyID=str(report.version),
        StudyDate=day,
        StudyTime=time,
    )
    dataset = new_file(study, uid.EncapsulatedPDFStorage, "DOC", 1, title)
    dataset.update(
        item(
            SeriesInstanceUID=uid_of(f"series {report.key}"),
            SOPInstanceUID=uid_of(report.key),
            ContentDate=day,
            ContentTime=time,
            AcquisitionDateTime=day + time,
            ConversionType="WSD",
            BurnedInAnnotation="YES",
            DocumentTitle=title,
            ConceptNameCodeSequence=[],
            MIMETypeOfEncapsulatedDocument="application/pdf",
            EncapsulatedDocument=pdf,
            EncapsulatedDocumentLength=len(pdf),
        )
    )
    return dataset


def as_source(dataset: Dataset) -> Dataset:
    """highdicom needs every attribute that scanners ought to write, and text in one character set."""
    dataset.decode()
    dataset.SpecificCharacterSet = UNICODE
    dataset.PatientName = str(dataset.get("PatientName", ""))
    for keyword in _PATIENT_AND_STUDY.split():
        dataset.setdefault(keyword, "")
    if dataset.PatientSex not in ("F", "M", "O"):
        dataset.PatientSex = ""
    if dataset.get("PatientIdentityRemoved") == "YES" and not dataset.get("DeidentificationMethod"):
        dataset.DeidentificationMethod = "Not stated"
    dataset.setdefault("FrameOfReferenceUID", uid_of(f"frame {dataset.SeriesInstanceUID}"))
    return dataset


def new_series(number: int, description: str) -> dict[str, Any]:
    return _MAKER | {
        "series_instance_uid": uid.generate_uid(None),
        "series_number": number,
        "series_description": description,
        "sop_instance_uid": uid.generate_uid(None),
        "instance_number": 1,
        "specific_character_set": UNICODE,
    }


def new_file(study: Dataset, sop_class: str, modality: str, number: int, description: str) -> Dataset:
    dataset = hd.SOPClass(
        study_instance_uid=study.StudyInstanceUID,
        sop_class_uid=sop_class,
        modality=modality,
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        **new_series(number, description),
    )
    dataset.update(item(**{keyword: study.get(keyword, "") for keyword in _PATIENT_AND_STUDY.split()}))
    return dataset


def uid_of(key: str) -> str:
    return uid.generate_uid(entropy_srcs=[key])
