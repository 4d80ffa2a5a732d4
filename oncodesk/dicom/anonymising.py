"""The Basic Application Level Confidentiality Profile of DICOM PS3.15, with none of its options."""

import secrets
from collections import defaultdict

from dicomanonymizer.dicom_anonymization_databases import dicomfields_2026c as profile
from pydicom import DataElement, Dataset, FileMetaDataset, uid
from pydicom.datadict import dictionary_has_tag, dictionary_VR
from pydicom.tag import Tag

from oncodesk.dicom.stacks import MIN_SLICES, Stack

_SCANNED = {
    uid.CTImageStorage,
    uid.EnhancedCTImageStorage,
    uid.LegacyConvertedEnhancedCTImageStorage,
    uid.MRImageStorage,
    uid.EnhancedMRImageStorage,
    uid.PositronEmissionTomographyImageStorage,
    uid.EnhancedPETImageStorage,
}
_OUTLINES = {uid.RTStructureSetStorage, uid.SegmentationStorage}
_DUMMIES = {"DA": "19000101", "TM": "000000", "DT": "19000101000000", "AS": "000Y", "DS": "0", "IS": "0"}
_DUMMIES |= dict.fromkeys(("AE", "CS", "LO", "LT", "SH", "ST", "UC", "UR", "UT"), "REMOVED")
_DUMMIES |= {"PN": "REMOVED^"}


def _tags(*columns: list[tuple[int, ...]]) -> set[int]:
    return {Tag(*tag) for column in columns for tag in column if len(tag) == 2}


# Where table E.1-1 leaves a choice, take the action that every kind of file allows.
# It leaves a segmentation's names and descriptions alone, but people type those too.
_REMOVED = _tags(profile.X_TAGS) | {Tag("SegmentDescription")}
# Nor does it list every date, person, address or order number.
_ALWAYS_REPLACED = {"DA", "DT", "TM", "PN"}
_UNLISTED = (
    "PatientBirthDateInAlternativeCalendar PatientDeathDateInAlternativeCalendar PatientAlternativeCalendar "
    "PlacerOrderNumberProcedure PlacerOrderNumberImagingServiceRequestRetired "
    "FillerOrderNumberProcedure FillerOrderNumberImagingServiceRequestRetired "
    "IssuerOfAccessionNumberSequence IssuerOfPatientIDQualifiersSequence "
    "RetrieveURL RetrieveURI StorageURL FileAccessURI FolderAccessURI StoredInstanceBaseURI"
)
_REMOVED |= set(map(Tag, _UNLISTED.split()))
_EMPTIED = _tags(profile.Z_TAGS, profile.X_Z_TAGS) | {Tag("ContentDescription")}
_REPLACED = _tags(profile.D_TAGS, profile.Z_D_TAGS, profile.X_D_TAGS, profile.X_Z_D_TAGS)
_REPLACED |= {Tag("SegmentLabel"), Tag("TrackingID"), Tag("ContentLabel")}


def may_show_a_name(stack: Stack) -> bool:
    """Only outlines and a scanner's own slices are trusted to have no name in their pixels or text."""
    is_volume = stack.geometry is not None and len(stack.slices) >= MIN_SLICES
    return not all(
        instance.sop_class in _OUTLINES
        or (is_volume and instance.sop_class in _SCANNED and not instance.has_annotation)
        for instance in stack.instances
    )


class Anonymiser:
    """Its files refer to each other as the originals did. Nothing links them to those, or to another's."""

    def __init__(self) -> None:
        self.pseudonym = f"ANON-{secrets.token_hex(4).upper()}"
        self._uids: dict[str, str] = defaultdict(lambda: uid.generate_uid(None))

    def clean(self, dataset: Dataset) -> Dataset:
        """In place."""
        syntax = dataset.file_meta.TransferSyntaxUID
        self._clean_elements(dataset)
        dataset.preamble, dataset.file_meta = None, FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.PatientID, dataset.PatientName = self.pseudonym, f"{self.pseudonym}^"
        return mark_anonymised(dataset)

    def _clean_elements(self, dataset: Dataset) -> None:
        for tag in list(dataset.keys()):
            # Private elements, curves and overlays are not in the standard's main dictionary.
            kind = dictionary_VR(tag) if dictionary_has_tag(tag) else None
            if kind is None or tag in _REMOVED or (kind == "SQ" and tag in _REPLACED):
                del dataset[tag]
            elif tag in _EMPTIED:
                dataset[tag].clear()
            elif kind == "SQ":
                for item in dataset[tag].value:
                    self._clean_elements(item)
            elif kind == "UI":
                self._replace_uids(dataset[tag])
            elif (tag in _REPLACED or kind in _ALWAYS_REPLACED) and not dataset[tag].is_empty:
                dataset[tag].value = _DUMMIES.get(kind, dataset[tag].empty_value)

    def _replace_uids(self, element: DataElement) -> None:
        """All but the standard's own, since a maker's UID may hold a serial number and a date."""
        old = element.value if element.VM > 1 else [element.value] * element.VM
        element.value = [self._uids[value] if uid.UID(value).is_private else value for value in old]


def mark_anonymised(dataset: Dataset) -> Dataset:
    method = Dataset()
    method.CodeValue, method.CodingSchemeDesignator = "113100", "DCM"
    method.CodeMeaning = dataset.DeidentificationMethod = "Basic Application Confidentiality Profile"
    dataset.DeidentificationMethodCodeSequence = [method]
    dataset.PatientIdentityRemoved = "YES"
    dataset.LongitudinalTemporalInformationModified = "REMOVED"
    return dataset
