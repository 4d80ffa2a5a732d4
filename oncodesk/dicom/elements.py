"""The elements of a header, as plain values. One that is absent reads as empty."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any

from pydicom import Dataset
from pydicom.datadict import dictionary_VR
from pydicom.multival import MultiValue
from pydicom.tag import BaseTag, Tag

from oncodesk.records.patient import Identity

UNICODE = "ISO_IR 192"


@cache
def _tag(keyword: str) -> BaseTag:
    return Tag(keyword)


@cache
def _is_ascii(keyword: str) -> bool:
    return dictionary_VR(keyword) in ("AS", "CS", "DA", "DS", "IS", "UI")


def text_of(dataset: Dataset, keyword: str) -> str:
    """Codes and numbers are read raw: pydicom's checks and conversions cost more than parsing the file."""
    element = dataset.get_item(_tag(keyword))
    if element is None:
        return ""
    if element.is_raw and _is_ascii(keyword):
        return (element.value or b"").decode("latin-1").strip("\0 ")
    value = dataset[element.tag].value
    parts = value if isinstance(value, MultiValue) else [value]
    return "\\".join(str(part) for part in parts if part is not None).strip()


def numbers_of(dataset: Dataset, keyword: str) -> tuple[float, ...]:
    text = text_of(dataset, keyword)
    return tuple(map(float, text.split("\\"))) if text else ()


def items_of(dataset: Dataset, keyword: str) -> Sequence[Dataset]:
    return dataset[_tag(keyword)].value if _tag(keyword) in dataset else ()


def date_of(dataset: Dataset, keyword: str) -> date | None:
    try:
        return date.fromisoformat(text_of(dataset, keyword).replace(".", ""))
    except ValueError:
        return None


def identity_of(dataset: Dataset) -> Identity:
    return Identity(
        id=text_of(dataset, "PatientID"),
        name=text_of(dataset, "PatientName").rstrip("^="),
        birth_date=date_of(dataset, "PatientBirthDate"),
        sex={"F": "female", "M": "male"}.get(text_of(dataset, "PatientSex").upper()),
    )


def patient_attributes(identity: Identity) -> dict[str, str]:
    return {
        "PatientID": identity.id,
        "PatientName": identity.name,
        "PatientBirthDate": f"{identity.birth_date:%Y%m%d}" if identity.birth_date else "",
        "PatientSex": (identity.sex or "")[:1].upper(),
    }


def item(**attributes: Any) -> Dataset:
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset
