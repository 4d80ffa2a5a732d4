"""Backing up, restoring and verifying."""

import contextlib
from datetime import datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.records.site import Damage, UserRole
from oncodesk.store import backup, opening, tables
from oncodesk.store import verify as checks
from oncodesk.store.settings import update_settings
from oncodesk.workflows.session import Session

RECOVERY_ADVICE = (
    "Print the recovery key and lock it away from this workstation. It opens the store and its backups when "
    "every password is lost. It is not shown again, and nobody can make another."
)


def verify(session: Session, progress: Progress = no_progress) -> list[Damage]:
    damage = checks.verify(session.store, progress)
    session.store.sweep()
    with contextlib.suppress(Refusal):  # a damaged database cannot log, and its damage must still be reported
        session.log("verify", detail=f"{len(damage)} faults")
    return damage


def back_up(session: Session, path: Path, progress: Progress = no_progress) -> list[Damage]:
    """Returns any files that were damaged before the backup; all else has been written and read back."""
    if path.resolve().is_relative_to(session.store.folder.resolve()):
        raise Refusal("A backup inside the store would be lost with it. Choose another disk.")
    session.log("export backup", needs=UserRole.ADMINISTRATOR)
    session.store.sweep()
    damage = backup.write_backup(session.store, path, progress)
    with session.changing("finish backup", needs=UserRole.ADMINISTRATOR) as db:
        update_settings(db, last_backup=datetime.now())
    return damage


def backup_reminder(session: Session) -> str | None:
    settings = session.settings
    with session.store.reading() as db:
        first_entry = db.scalar(sa.select(tables.audit.c.time).filter_by(number=1))
    created = (
        datetime.fromisoformat(first_entry).astimezone().replace(tzinfo=None) if first_entry else datetime.min
    )
    if session.is_demo or datetime.now() - (settings.last_backup or created) < timedelta(
        settings.backup_every_days
    ):
        return None
    last = (
        f"was last backed up on {settings.last_backup:%Y-%m-%d}"
        if settings.last_backup
        else "has never been backed up"
    )
    return f"This store {last}. An administrator should make a backup."


def restore(
    path: Path, folder: Path, user: str | None, secret: str, progress: Progress = no_progress
) -> list[Damage]:
    """Into a folder with no store in it. With no user, `secret` is the recovery key."""
    with opening.building(folder) as draft:
        made = backup.unpack(path, draft, progress)
        store, name = opening.unlock(draft, user, secret)
        with contextlib.closing(store):
            damage = checks.verify(store, progress)
            with store.writing(name, "restore backup") as db:
                update_settings(db, last_backup=made)
    return damage
