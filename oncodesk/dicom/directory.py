"""A DICOMDIR. pydicom's FileSet would first copy every image, unencrypted, to a temporary folder."""

from dataclasses import dataclass, field

from pydicom import Dataset, FileMetaDataset, uid
from pydicom.filebase import DicomBytesIO
from pydicom.filewriter import write_dataset

from oncodesk.dicom.elements import UNICODE
from oncodesk.dicom.files import encoded

_ITEM_HEADER_BYTES = 8
# What each kind of record copies from its file (PS3.3 F.5).
_KEYS = {
    "PATIENT": "PatientName PatientID",
    "STUDY": "StudyDate StudyTime StudyDescription StudyInstanceUID StudyID AccessionNumber",
    "SERIES": "Modality SeriesInstanceUID SeriesNumber",
    "IMAGE": "InstanceNumber",
    "RT STRUCTURE SET": "InstanceNumber StructureSetLabel StructureSetDate StructureSetTime",
    "SR DOCUMENT": "InstanceNumber CompletionFlag VerificationFlag ContentDate ContentTime "
    "ConceptNameCodeSequence",
    "KEY OBJECT DOC": "InstanceNumber ContentDate ContentTime ConceptNameCodeSequence",
    "ENCAP DOC": "InstanceNumber ContentDate ContentTime DocumentTitle ConceptNameCodeSequence "
    "MIMETypeOfEncapsulatedDocument",
    "PRESENTATION": "InstanceNumber PresentationCreationDate PresentationCreationTime ContentLabel "
    "ContentDescription ContentCreatorName ReferencedSeriesSequence",
    "RT PLAN": "InstanceNumber RTPlanLabel RTPlanDate RTPlanTime",
    "RT DOSE": "InstanceNumber DoseSummationType",
}
_KIND_OF = {
    "RTSTRUCT": "RT STRUCTURE SET",
    "SR": "SR DOCUMENT",
    "KO": "KEY OBJECT DOC",
    "PR": "PRESENTATION",
    "RTPLAN": "RT PLAN",
    "RTDOSE": "RT DOSE",
}
# A file may leave these empty, but its record may not.
_PLACEHOLDERS = {
    "PatientID": "NO-ID",
    "StudyDate": "19000101",
    "StudyTime": "000000",
    "StudyID": "0",
    "RTPlanLabel": "NO-LABEL",
    "SeriesNumber": 0,
    "InstanceNumber": 0,
}


@dataclass(eq=False)
class _Entry:
    record: Dataset
    name: str
    children: dict[str, "_Entry"] = field(default_factory=dict)

    def descendants(self) -> list["_Entry"]:
        return [entry for child in self.children.values() for entry in (child, *child.descendants())]


class Directory:
    def __init__(self) -> None:
        self._root = _Entry(Dataset(), "DICOM")

    def add(self, dataset: Dataset) -> str:
        """Returns the path to give the file. It says nothing about the patient."""
        kind = "ENCAP DOC" if "EncapsulatedDocument" in dataset else _KIND_OF.get(dataset.get("Modality"))
        levels = [
            ("PATIENT", "PT", f"{dataset.get('PatientID')}\\{dataset.get('PatientName')}"),
            ("STUDY", "ST", dataset.get("StudyInstanceUID")),
            ("SERIES", "SE", dataset.SeriesInstanceUID),
            (kind or "IMAGE", "IM", dataset.SOPInstanceUID),
        ]
        entry, path = self._root, [self._root.name]
        for level, prefix, key in levels:
            if key not in entry.children:
                entry.children[key] = _Entry(_record(level, dataset), f"{prefix}{len(entry.children) + 1:06}")
            entry = entry.children[key]
            path.append(entry.name)
        entry.record.ReferencedFileID = path
        entry.record.ReferencedSOPClassUIDInFile = dataset.get("SOPClassUID")
        entry.record.ReferencedSOPInstanceUIDInFile = dataset.SOPInstanceUID
        entry.record.ReferencedTransferSyntaxUIDInFile = dataset.file_meta.TransferSyntaxUID
        return "/".join(path)

    def as_file(self) -> bytes:
        index, entries = _empty_index(), self._root.descendants()
        # The records come last in the file, and point at each other by their offsets in it.
        offsets, position = {}, len(encoded(index))
        for entry in entries:
            offsets[entry] = position
            position += _ITEM_HEADER_BYTES + _length(entry.record)
        for parent in (self._root, *entries):
            children = [*parent.children.values()]
            places = [*(offsets[child] for child in children), 0]
            parent.record.OffsetOfReferencedLowerLevelDirectoryEntity = places[0]
            for child, following in zip(children, places[1:], strict=True):
                child.record.OffsetOfTheNextDirectoryRecord = following
        patients = [offsets[entry] for entry in self._root.children.values()]
        index.OffsetOfTheFirstDirectoryRecordOfTheRootDirectoryEntity = patients[0]
        index.OffsetOfTheLastDirectoryRecordOfTheRootDirectoryEntity = patients[-1]
        index.DirectoryRecordSequence = [entry.record for entry in entries]
        return encoded(index)


def _record(kind: str, dataset: Dataset) -> Dataset:
    record = Dataset()
    record.OffsetOfTheNextDirectoryRecord = record.OffsetOfReferencedLowerLevelDirectoryEntity = 0
    record.RecordInUseFlag = 0xFFFF
    record.DirectoryRecordType = kind
    record.SpecificCharacterSet = UNICODE
    for keyword in _KEYS[kind].split():
        value = str(dataset.get(keyword) or "") if keyword.endswith("Name") else dataset.get(keyword)
        setattr(record, keyword, value or _PLACEHOLDERS.get(keyword))
    if kind == "SR DOCUMENT" and (observers := dataset.get("VerifyingObserverSequence")):
        record.VerificationDateTime = max(str(one.get("VerificationDateTime")) for one in observers)
    return record


def _empty_index() -> Dataset:
    index = Dataset()
    index.file_meta = FileMetaDataset()
    index.file_meta.MediaStorageSOPClassUID = uid.MediaStorageDirectoryStorage
    index.file_meta.MediaStorageSOPInstanceUID = uid.generate_uid(None)
    index.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    index.FileSetID = "ONCODESK"
    index.OffsetOfTheFirstDirectoryRecordOfTheRootDirectoryEntity = 0
    index.OffsetOfTheLastDirectoryRecordOfTheRootDirectoryEntity = 0
    index.FileSetConsistencyFlag = 0
    index.DirectoryRecordSequence = []
    return index


def _length(record: Dataset) -> int:
    buffer = DicomBytesIO()
    buffer.is_little_endian, buffer.is_implicit_VR = True, False
    return write_dataset(buffer, record)
