"""Accounts, settings and the audit log."""

import base64
import csv
import io
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from oncodesk.records.problems import Refusal
from oncodesk.records.site import IDLE_MINUTES, PAPERS, Account, AuditEntry, UserRole
from oncodesk.store import accounts, audit, opening, tables
from oncodesk.store.disk import write_durably
from oncodesk.store.settings import update_settings
from oncodesk.workflows.session import Session

ADMINISTRATOR = UserRole.ADMINISTRATOR
LOGO_PIXELS = (600, 240)


def list_accounts(session: Session) -> list[Account]:
    session.require(ADMINISTRATOR, "list accounts")
    with session.store.reading() as db:
        return accounts.everyone(db)


def add_account(session: Session, name: str, password: str, role: UserRole) -> None:
    with session.changing("add account", detail=f"{name}, {role}", needs=ADMINISTRATOR) as db:
        accounts.add(session.store, db, name, password, role)


def set_role(session: Session, name: str, role: UserRole) -> None:
    with session.changing("change role", detail=f"{name}, {role}", needs=ADMINISTRATOR) as db:
        accounts.set_role(session.store, db, name, role)


def disable_account(session: Session, name: str) -> None:
    with session.changing("disable account", detail=name, needs=ADMINISTRATOR) as db:
        accounts.disable(session.store, db, name)


def reset_password(session: Session, name: str, password: str) -> None:
    """This also brings a disabled account back."""
    with session.changing("reset password", detail=name, needs=ADMINISTRATOR) as db:
        accounts.set_password(session.store, db, name, password)


def confirm_password(session: Session, password: str) -> None:
    """As slow to guess, and as well audited, as signing in."""
    opening.unlock(session.store.folder, session.user, password)[0].close()


def change_password(session: Session, new: str) -> None:
    with session.changing("change password", needs=UserRole.READ_ONLY) as db:
        accounts.set_password(session.store, db, session.user, new)


def read_logo(path: Path) -> str:
    """As a small PNG, in base 64."""
    from PIL import Image

    png = io.BytesIO()
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as logo:
            logo.thumbnail(LOGO_PIXELS)
            logo.convert("RGBA").save(png, "PNG")
    except (OSError, Image.DecompressionBombError) as error:
        raise Refusal(f"{path.name} cannot be read as a PNG or JPEG picture.") from error
    return base64.b64encode(png.getvalue()).decode()


def change_settings(session: Session, **changes: Any) -> None:
    if fixed := [name for name in changes if session.site.fixed.get(name, changes[name]) != changes[name]]:
        raise Refusal(f"The site settings in {session.site.file} fix {', '.join(fixed)}. Change it there.")
    with session.changing("change settings", detail=", ".join(changes), needs=ADMINISTRATOR) as db:
        settings = update_settings(db, **changes)  # a refusal below rolls it back
        if settings.paper not in PAPERS:
            raise Refusal(f"The paper cannot be {settings.paper}. Use {' or '.join(PAPERS)}.")
        if settings.idle_minutes not in IDLE_MINUTES:
            raise Refusal(f"The idle time must be from {IDLE_MINUTES[0]} to {IDLE_MINUTES[-1]} minutes.")
        if not 1 <= settings.backup_every_days <= 365:
            raise Refusal("The backup reminder must come after 1 to 365 days.")


@dataclass(frozen=True)
class AuditFilter:
    user: str = ""
    action: str = ""
    """Any part of the action's name."""
    patient_id: str = ""
    since: date | None = None
    until: date | None = None


def audit_entries(session: Session, wanted: AuditFilter, newest: int | None = None) -> list[AuditEntry]:
    """Oldest first."""
    session.require(ADMINISTRATOR, "read the audit log")
    log, patients = tables.audit.c, tables.patients.c
    conditions: list[sa.ColumnElement[bool]] = []
    if wanted.user:
        conditions.append(log.user.icontains(wanted.user, autoescape=True))
    if wanted.action:
        conditions.append(log.action.icontains(wanted.action, autoescape=True))
    if wanted.patient_id:
        conditions.append(log.patient_key.in_(sa.select(patients.key).filter_by(id=wanted.patient_id)))
    if wanted.since:
        conditions.append(log.time >= _midnight(wanted.since))
    if wanted.until:
        conditions.append(log.time < _midnight(wanted.until + timedelta(days=1)))
    with session.store.reading() as db:
        return audit.entries(db, *conditions, newest=newest)


def patient_ids(session: Session, entries: list[AuditEntry]) -> dict[str, str]:
    """Today's ID for each opaque key in these entries. A purged patient has none."""
    patients = tables.patients.c
    query = sa.select(patients.key, patients.id).where(
        patients.key.in_({entry.patient_key for entry in entries})
    )
    with session.store.reading() as db:
        return dict(db.execute(query).all())


def export_audit(session: Session, wanted: AuditFilter, path: Path) -> int:
    """As CSV, with patients still named by their opaque keys. Returns the number of entries."""
    entries = audit_entries(session, wanted)
    session.log("export audit log", needs=ADMINISTRATOR)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(field.name for field in fields(AuditEntry))
    writer.writerows(map(_as_text, vars(entry).values()) for entry in entries)
    write_durably(path, text.getvalue().encode("utf-8-sig"))
    return len(entries)


def _as_text(cell: object) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if str(cell).lstrip().startswith(("=", "+", "-", "@")) else str(cell)


def _midnight(day: date) -> str:
    return datetime.combine(day, time()).astimezone(UTC).isoformat(timespec="seconds")
