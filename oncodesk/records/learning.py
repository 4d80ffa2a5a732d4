"""What a workstation has learnt from its own patients."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from oncodesk.records.patient import Record


@dataclass(frozen=True, kw_only=True)
class Made(Record):
    made_by: str
    made_at: datetime = field(default_factory=datetime.now)


class PackOrigin(StrEnum):
    TRAINED = "trained here"
    RECALIBRATED = "recalibrated here"
    IMPORTED = "imported"


class Approval(StrEnum):
    WAITING = "waiting for approval"
    APPROVED = "approved"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True, kw_only=True)
class SitePack(Made):
    question: str
    """Of the packs for one question, the one approved last is in use, or else the bundled one."""
    origin: PackOrigin
    approval: Approval = Approval.WAITING
    decided_at: datetime | None = None
    decided_by: str = ""


@dataclass(frozen=True, kw_only=True)
class LocalTest(Made):
    pack_digest: str
    patients: int
    passed: bool
    withdrawn: bool = False


@dataclass(frozen=True, kw_only=True)
class UnfinishedTraining(Made):
    question: str
    request_json: str
    """Enough to gather the cohort again."""


@dataclass(frozen=True, kw_only=True)
class ReaderStudy(Made):
    title: str
    question: str
    """Answered yes or no."""
    model: str
    threshold: float
    """The model's own answer is yes above this risk."""
    washout_days: int


@dataclass(frozen=True, kw_only=True)
class ReaderCase(Record):
    study_key: str
    facts: tuple[tuple[str, str], ...]
    happened: bool
    risk: float


@dataclass(frozen=True, kw_only=True)
class Reading(Made):
    study_key: str
    case_key: str
    assisted: bool
    answer: bool
