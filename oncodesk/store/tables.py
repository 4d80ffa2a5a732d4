"""The database. A record's table has a column for each of its fields. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

from oncodesk.records.clinical import (
    ConfirmedResponse,
    EventKind,
    Intent,
    Observation,
    OutcomeEvent,
    Pattern,
    Response,
    Specimen,
    StopReason,
    Treatment,
    TreatmentStatus,
    Variant,
)
from oncodesk.records.documents import DraftComment, SignedReport, StoredAssessment
from oncodesk.records.imaging import (
    Category,
    Finding,
    Gap,
    Lesion,
    Mark,
    MarkKind,
    Organ,
    Origin,
    Point,
    Role,
    Series,
    Side,
    Size,
)
from oncodesk.records.learning import (
    Approval,
    LocalTest,
    PackOrigin,
    ReaderCase,
    ReaderStudy,
    Reading,
    SitePack,
    UnfinishedTraining,
)
from oncodesk.records.patient import Patient, Record
from oncodesk.records.problems import Problem
from oncodesk.records.site import Settings, UserRole
from oncodesk.store.columns import Json, NumberOrChoice, Option

metadata = MetaData()


def _required(name: str, *kind: Any, **options: Any) -> Column[Any]:
    return Column(name, *kind, nullable=False, **options)


def _belongs_to(table: str, name: str, cascade: bool = True) -> Column[Any]:
    return _required(
        name, Text, ForeignKey(f"{table}.key", ondelete="CASCADE" if cascade else None), index=True
    )


def _site_records(name: str, *columns: Column[Any] | Index) -> Table:
    return Table(
        name,
        metadata,
        Column("number", Integer, primary_key=True),
        _required("key", Text, unique=True),
        _required("revision", Integer),
        *columns,
    )


def _records(name: str, *columns: Column[Any] | Index) -> Table:
    return _site_records(name, _belongs_to("patients", "patient_key"), *columns)


def _made() -> list[Column[Any]]:
    return [_required("made_at", DateTime), _required("made_by", Text)]


patients = _site_records(
    "patients",
    _required("id", Text, unique=True),
    _required("name", Text),
    Column("birth_date", Date, index=True),
    Column("sex", Text),
    _required("synthetic", Boolean),
    _required("deleted", Boolean),
    _required("search", Text),
    _required("changed_at", DateTime),
    Index("ix_patients_search", "deleted", "changed_at", "search"),
)

# How other hospitals named a patient on the discs that were filed under them.
aliases = Table(
    "aliases",
    metadata,
    _belongs_to("patients", "patient_key"),
    _required("id", Text, index=True),
    _required("name", Text),
    Column("birth_date", Date),
    Column("sex", Text),
)

observations = _records(
    "observations",
    _required("name", Text),
    _required("value", NumberOrChoice),
    _required("date", Date),
    _required("comparator", Text),
    _required("withdrawn", Boolean),
    # Lets the patient list find a diagnosis without reading every laboratory result.
    Index("ix_observations_by_name", "patient_key", "name"),
)

variants = _records(
    "variants",
    _required("gene", Text),
    _required("change", Text),
    _required("date", Date),
    Column("allele_fraction", Float),
    _required("specimen", Option(Specimen)),
)

treatments = _records(
    "treatments",
    _required("drugs", Json(tuple[str, ...])),
    _required("line", Integer),
    _required("status", Option(TreatmentStatus)),
    _required("intent", Option(Intent)),
    Column("start", Date),
    Column("end", Date),
    Column("stop_reason", Option(StopReason)),
)

events = _records(
    "events",
    _required("kind", Option(EventKind)),
    _required("date", Date),
    Column("pattern", Option(Pattern)),
)

responses = _records(
    "responses",
    _required("date", Date),
    _required("response", Option(Response)),
    _required("confirmed_by", Text),
)

files = Table(
    "files",
    metadata,
    Column("key", Text, primary_key=True),
    _belongs_to("patients", "patient_key"),
    _required("secret", LargeBinary),
    _required("chunks", Integer),
    _required("size", Integer),
)

# The disc's files, byte for byte: one chunk each.
originals = Table(
    "originals",
    metadata,
    Column("uid", Text, primary_key=True),
    _belongs_to("patients", "patient_key"),
    _required("study_uid", Text),
    _required("series_uid", Text, index=True),
    _required("modality", Text),
    _belongs_to("files", "file_key", cascade=False),
    _required("chunk", Integer),
)

series = _records(
    "series",
    _required("uid", Text),
    _required("study_uid", Text),
    _required("frame_of_reference", Text),
    _required("modality", Text),
    _required("description", Text),
    Column("date", Date),
    _required("files", Integer),
    Column("shape_zyx", Json(tuple[int, int, int])),
    Column("spacing_zyx_mm", Json(tuple[float, float, float])),
    _required("usable", Boolean),
    _required("problems", Json(tuple[Problem, ...])),
    _required("gaps", Json(tuple[Gap, ...])),
    # One of its images, by which it is known again when a second import completes it.
    _required("anchor", Text),
    # The volume, ready to decrypt into place.
    Column("file_key", Text, ForeignKey("files.key"), index=True),
    Column("grid", Text),
    Column("voxel_type", Text),
    Column("thumbnail", LargeBinary),
)

lesions = _records(
    "lesions",
    _belongs_to("series", "series_key"),
    _required("name", Text),
    _required("colour", Text),
    _required("origin", Option(Origin)),
    _required("accepted", Boolean),
    _required("organ", Option(Organ)),
    _required("side", Option(Side)),
    _required("role", Option(Role)),
    Column("size", Json(Size)),
    Column("mean_hu", Float),
    _required("track", Text),
    _required("category", Option(Category)),
    _required("finding", Option(Finding)),
    _required("grid", Text),
    _required("voxels", LargeBinary),
)

marks = _records(
    "marks",
    _belongs_to("series", "series_key"),
    _required("kind", Option(MarkKind)),
    _required("axis", Integer),
    _required("points", Json(tuple[Point, ...])),
    Column("window", Json(tuple[float, float])),
)

assessments = _records(
    "assessments",
    _required("pack", Text),
    _required("pack_digest", Text),
    Column("lesion_key", Text),
    _required("fingerprint", Text),
    _required("result_json", Text),
    _required("app_version", Text),
    *_made(),
)

reports = _records(
    "reports",
    _required("version", Integer),
    _required("signed_at", DateTime),
    _required("signed_by", Text),
    _required("comment", Text),
    _required("fingerprint", Text),
    _belongs_to("files", "file_key", cascade=False),
)

comments = _records("comments", _required("text", Text))

# Which test a laboratory's own name or code stands for, as someone once said.
test_mappings = Table(
    "test_mappings", metadata, Column("sent", Text, primary_key=True), _required("test", Text)
)

site_packs = _site_records(
    "site_packs",
    _required("question", Text),
    _required("origin", Option(PackOrigin)),
    _required("approval", Option(Approval)),
    Column("decided_at", DateTime),
    _required("decided_by", Text),
    *_made(),
)

local_tests = _site_records(
    "local_tests",
    _required("pack_digest", Text),
    _required("patients", Integer),
    _required("passed", Boolean),
    _required("withdrawn", Boolean),
    *_made(),
)

trainings = _site_records("trainings", _required("question", Text), _required("request_json", Text), *_made())

# The files of a site pack or a local test, which is their `owner`.
attachments = Table(
    "attachments",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    _required("content", LargeBinary),
)

# Who a site pack learnt from, or a local test was made on, as keyed hashes.
cohort_members = Table(
    "cohort_members",
    metadata,
    Column("mark", Text, primary_key=True),
    Column("owner", Text, primary_key=True),
)

reader_studies = _site_records(
    "reader_studies",
    _required("title", Text),
    _required("question", Text),
    _required("model", Text),
    _required("threshold", Float),
    _required("washout_days", Integer),
    *_made(),
)

reader_cases = _site_records(
    "reader_cases",
    _belongs_to("reader_studies", "study_key"),
    # Empty for a spreadsheet's row.
    Column("patient_key", Text, ForeignKey("patients.key", ondelete="CASCADE"), index=True),
    _required("facts", Json(tuple[tuple[str, str], ...])),
    _required("happened", Boolean),
    _required("risk", Float),
    Column("scan", LargeBinary),
)

readings = _site_records(
    "readings",
    _belongs_to("reader_studies", "study_key"),
    _belongs_to("reader_cases", "case_key"),
    _required("assisted", Boolean),
    _required("answer", Boolean),
    *_made(),
    Index("ix_readings_once", "case_key", "made_by", "assisted", unique=True),
)

accounts = Table(
    "accounts",
    metadata,
    Column("slot", Text, primary_key=True),
    _required("name", Text),
    _required("role", Option(UserRole)),
    _required("disabled", Boolean),
)

audit = Table(
    "audit",
    metadata,
    Column("number", Integer, primary_key=True),
    _required("time", Text),
    _required("user", Text),
    _required("action", Text),
    _required("patient_key", Text, index=True),
    _required("detail", Text),
    _required("mac", Text),
)

settings = Table("settings", metadata, _required("content", Json(Settings)))

TABLE_OF: dict[type[Record], Table] = {
    Patient: patients,
    Observation: observations,
    Variant: variants,
    Treatment: treatments,
    ConfirmedResponse: responses,
    Series: series,
    Lesion: lesions,
    Mark: marks,
    StoredAssessment: assessments,
    SignedReport: reports,
    DraftComment: comments,
    OutcomeEvent: events,
    SitePack: site_packs,
    LocalTest: local_tests,
    UnfinishedTraining: trainings,
    ReaderStudy: reader_studies,
    ReaderCase: reader_cases,
    Reading: readings,
}
