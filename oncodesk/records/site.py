"""The people and preferences of a workstation."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

PAPERS = ("A4", "Letter")
IDLE_MINUTES = range(1, 241)
LONGEST_HOSPITAL_NAME = 80


class UserRole(StrEnum):
    READ_ONLY = "read-only"
    CLINICIAN = "clinician"
    ADMINISTRATOR = "administrator"

    def includes(self, other: "UserRole") -> bool:
        order = list(UserRole)
        return order.index(self) >= order.index(other)


@dataclass(frozen=True)
class Account:
    name: str
    role: UserRole
    disabled: bool = False


@dataclass(frozen=True)
class AuditEntry:
    number: int
    time: str
    """UTC, in ISO 8601."""
    user: str
    action: str
    patient_key: str
    detail: str


@dataclass(frozen=True)
class Settings:
    hospital: str = ""
    logo_png_base64: str = ""
    paper: str = "A4"
    conventional_units: bool = False
    idle_minutes: int = 10
    backup_every_days: int = 7
    last_backup: datetime | None = None


@dataclass(frozen=True)
class Damage:
    message: str
    patient: str | None = None
    """The ID and name of the patient affected."""

    def __str__(self) -> str:
        return f"{self.patient}: {self.message}" if self.patient else self.message
