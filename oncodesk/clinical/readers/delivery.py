"""Results as the sender wrote them. Nothing here has been matched to a test, a unit or a day yet."""

from dataclasses import dataclass, field
from enum import IntEnum

from oncodesk.records.problems import Refusal


class Status(IntEnum):
    """A result gives way only to one that is at least as far along."""

    PRELIMINARY = 0
    FINAL = 1
    CORRECTED = 2
    CANCELLED = 3


@dataclass(frozen=True, kw_only=True)
class Subject:
    id: str = ""
    name: str = ""
    born: str = ""
    sex: str = ""
    sample: str = ""
    """Tells subjects apart where the file names no patient."""


@dataclass(frozen=True, kw_only=True)
class Sent:
    subject: Subject
    where: str
    """Its place in the file, for a message."""
    taken: str = ""
    specimen: str = ""
    status: Status = Status.FINAL
    fault: str = ""
    """Why it cannot be used, if the reader already knows."""


@dataclass(frozen=True, kw_only=True)
class SentValue(Sent):
    test: str
    value: str
    unit: str = ""
    code: str = ""
    is_loinc: bool = False


@dataclass(frozen=True, kw_only=True)
class SentVariant(Sent):
    gene: str = ""
    changes: tuple[str, ...] = ()
    """Ways of writing it, the best first."""
    allele_fraction: float | None = None


@dataclass
class Delivery:
    values: list[SentValue] = field(default_factory=list)
    variants: list[SentVariant] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def as_text(name: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{name} is not UTF-8 text. Ask for it in UTF-8, or save it so.") from None
