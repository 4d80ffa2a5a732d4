"""Which scan and mask belong to each row of a spreadsheet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from oncodesk.packs.result import Reason
from oncodesk.records.patient import plain_id
from oncodesk.records.problems import Refusal
from oncodesk.workflows.case_table import CaseTable
from oncodesk.workflows.cases import Entry
from oncodesk.workflows.cohorts.enrolment import GENERAL

_ENDINGS = {
    "image": (".nii.gz", ".nii", "_image.nii.gz", "_image.nii", ".zip", ""),
    "mask": ("_mask.nii.gz", "_mask.nii"),
}
_SHARED = Reason(code=GENERAL, message="The scan or mask is another patient's too")
_REPEATED = Reason(code=GENERAL, message="A further row of the same scan and mask")


def files_named_for(patients: list[str] | None, kind: str, folder: Path) -> list[str]:
    if patients is None:
        raise Refusal(
            f"Choose the column that names each {kind}, or the patient ID that its file is named for."
        )
    try:
        present = {path.name.casefold(): path.name for path in folder.iterdir()}
    except OSError as error:
        raise Refusal(f"{folder} cannot be read: {error.strerror}.") from None
    candidates = (
        [f"{patient}{ending}".casefold() for ending in _ENDINGS[kind] if patient] for patient in patients
    )
    return [next((present[name] for name in names if name in present), "") for names in candidates]


def rightly_paired(table: CaseTable, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Objects to a row whose files may be someone else's, or that repeats a lesion with later values."""
    pairs = [
        (table.folder / image, table.folder / mask)
        for image, mask in zip(table.texts("image"), table.texts("mask"), strict=True)
    ]
    owners: dict[Path, set[str]] = defaultdict(set)
    for patient, pair in zip(table.patients(), pairs, strict=True):
        for path in pair:
            owners[path].add(plain_id(patient or ""))
    listed = set()
    for entry, pair in zip(entries, pairs, strict=True):
        is_read = entry.case.image is not None
        if is_read and any(len(owners[path]) > 1 for path in pair):
            yield entry._replace(objections=[_SHARED])
        elif is_read and pair in listed:
            yield entry._replace(objections=[_REPEATED])
        else:
            yield entry
        listed.add(pair)
