"""Outcomes, site packs, local tests and reader studies."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _required(name: str, kind: Any = sa.Text, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _belongs_to(table: str, name: str, nullable: bool = False) -> sa.Column[Any]:
    owner = sa.ForeignKey(f"{table}.key", ondelete="CASCADE")
    return sa.Column(name, sa.Text, owner, nullable=nullable, index=True)


def _records(name: str, *columns: sa.Column[Any]) -> None:
    number = _required("number", sa.Integer, primary_key=True)
    op.create_table(name, number, _required("key", unique=True), _required("revision", sa.Integer), *columns)


def _made(name: str, *columns: sa.Column[Any]) -> None:
    _records(name, *columns, _required("made_at", sa.DateTime), _required("made_by"))


def upgrade() -> None:
    op.add_column("treatments", sa.Column("stop_reason", sa.Text))
    _records(
        "events",
        _belongs_to("patients", "patient_key"),
        _required("kind"),
        _required("date", sa.Date),
        sa.Column("pattern", sa.Text),
    )
    _made(
        "site_packs",
        *map(_required, ("question", "origin", "approval", "decided_by")),
        sa.Column("decided_at", sa.DateTime),
    )
    _made(
        "local_tests",
        _required("pack_digest"),
        _required("patients", sa.Integer),
        _required("passed", sa.Boolean),
        _required("withdrawn", sa.Boolean),
    )
    _made("trainings", _required("question"), _required("request_json"))
    op.create_table(
        "attachments",
        _required("owner", primary_key=True),
        _required("name", primary_key=True),
        _required("content", sa.LargeBinary),
    )
    op.create_table(
        "cohort_members", _required("mark", primary_key=True), _required("owner", primary_key=True)
    )
    _made(
        "reader_studies",
        *map(_required, ("title", "question", "model")),
        _required("threshold", sa.Float),
        _required("washout_days", sa.Integer),
    )
    _records(
        "reader_cases",
        _belongs_to("reader_studies", "study_key"),
        _belongs_to("patients", "patient_key", nullable=True),
        _required("facts"),
        _required("happened", sa.Boolean),
        _required("risk", sa.Float),
        sa.Column("scan", sa.LargeBinary),
    )
    _made(
        "readings",
        _belongs_to("reader_studies", "study_key"),
        _belongs_to("reader_cases", "case_key"),
        _required("assisted", sa.Boolean),
        _required("answer", sa.Boolean),
    )
    op.create_index("ix_readings_once", "readings", ["case_key", "made_by", "assisted"], unique=True)
