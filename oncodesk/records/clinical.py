"""What is known of a patient's disease and its treatment."""

from dataclasses import dataclass
from datetime import date as Date
from enum import StrEnum

from oncodesk.records.patient import Record


@dataclass(frozen=True, kw_only=True)
class Observation(Record):
    """One dated value of a field in `clinical.fields`, in that field's unit. Corrections keep it."""

    name: str
    value: float | str
    date: Date
    comparator: str = ""
    """`<` or `>` for a result beyond the assay's limit."""
    withdrawn: bool = False


class Specimen(StrEnum):
    TISSUE = "tissue"
    PLASMA = "plasma"


@dataclass(frozen=True, kw_only=True)
class Variant(Record):
    gene: str
    change: str
    date: Date
    allele_fraction: float | None = None
    specimen: Specimen = Specimen.TISSUE


class TreatmentStatus(StrEnum):
    CONSIDERED = "considered"
    PLANNED = "planned"
    CURRENT = "current"
    ENDED = "ended"


class Intent(StrEnum):
    PALLIATIVE = "palliative"
    ADJUVANT = "adjuvant"
    NEOADJUVANT = "neoadjuvant"


class StopReason(StrEnum):
    PROGRESSION = "progression"
    TOXICITY = "toxicity"
    DEATH = "death"
    COMPLETED = "completed"
    PATIENT_CHOICE = "patient's choice"
    OTHER = "other"


@dataclass(frozen=True, kw_only=True)
class Treatment(Record):
    drugs: tuple[str, ...]
    line: int = 1
    status: TreatmentStatus = TreatmentStatus.PLANNED
    intent: Intent = Intent.PALLIATIVE
    start: Date | None = None
    end: Date | None = None
    stop_reason: StopReason | None = None

    @property
    def name(self) -> str:
        return " + ".join(self.drugs)

    @property
    def has_begun(self) -> bool:
        return self.status in (TreatmentStatus.CURRENT, TreatmentStatus.ENDED)


class Response(StrEnum):
    COMPLETE = "Complete response"
    PARTIAL = "Partial response"
    STABLE = "Stable disease"
    NEITHER = "Non-CR/non-PD"
    PROGRESSION = "Progressive disease"
    NOT_EVALUABLE = "Not evaluable"


@dataclass(frozen=True, kw_only=True)
class ConfirmedResponse(Record):
    """A clinician's reading of one follow-up scan. A confirmed progression is the patient's outcome."""

    date: Date
    response: Response
    confirmed_by: str


class EventKind(StrEnum):
    CONTACT = "last contact"
    PROGRESSION = "progression"
    SURGERY = "surgery"
    RECURRENCE = "recurrence"
    DEATH = "death"


class Pattern(StrEnum):
    OLIGOPROGRESSION = "oligoprogression"
    SYSTEMIC = "systemic"


@dataclass(frozen=True, kw_only=True)
class OutcomeEvent(Record):
    """A contact says that the patient was alive on that day, and that the record was complete up to it."""

    kind: EventKind
    date: Date
    pattern: Pattern | None = None
    """Of a progression."""
