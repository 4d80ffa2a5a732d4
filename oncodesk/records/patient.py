"""Who a patient is."""

from __future__ import annotations

import re
import secrets
import unicodedata
from dataclasses import dataclass, field
from datetime import date

# Unicode does not take these apart into a letter and its mark.
_STROKED_LETTERS = str.maketrans("øłđħı", "oldhi")


def new_key() -> str:
    """An opaque identifier: it says nothing about its record and is never reused."""
    return secrets.token_hex(12)


@dataclass(frozen=True, kw_only=True)
class Record:
    key: str = field(default_factory=new_key)
    revision: int = 0
    """How often it has been saved. A save from an older revision is a conflict."""


@dataclass(frozen=True, kw_only=True)
class Identity:
    """A person as some hospital named them. `name` is DICOM's `Family^Given`, or free text."""

    id: str
    name: str
    birth_date: date | None = None
    sex: str | None = None

    @property
    def display_name(self) -> str:
        scripts = (_family_first(script.split("^")) for script in self.name.split("="))
        return " / ".join(filter(None, scripts)) or "No name"

    @property
    def name_and_id(self) -> str:
        return f"{self.display_name} ({self.id})"

    def differences(self, other: Identity) -> list[str]:
        """What, the ID aside, says that these are two people. A detail that either lacks says nothing."""
        details = {
            "name": (searchable(self.name), searchable(other.name)),
            "date of birth": (self.birth_date, other.birth_date),
            "sex": (self.sex, other.sex),
        }
        return [detail for detail, (ours, theirs) in details.items() if ours and theirs and ours != theirs]


@dataclass(frozen=True, kw_only=True)
class Patient(Identity, Record):
    synthetic: bool = False
    deleted: bool = False


def _family_first(parts: list[str]) -> str:
    family, given = parts[0].strip(), " ".join(" ".join(parts[1:3]).split())
    return f"{family}, {given}" if family and given else family or given


def searchable(text: str) -> str:
    """Lower-case words without accents or punctuation."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", plain.casefold().translate(_STROKED_LETTERS)))


def plain_id(text: str) -> str:
    """In a table, text that differs only in case or spacing is one patient."""
    return " ".join(text.split()).casefold()


def years_between(earlier: date, later: date) -> int:
    return later.year - earlier.year - ((later.month, later.day) < (earlier.month, earlier.day))
