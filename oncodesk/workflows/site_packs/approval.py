"""An administrator decides which packs reach patients' cards."""

from dataclasses import replace
from datetime import datetime

from oncodesk.records.learning import Approval, SitePack
from oncodesk.records.problems import Refusal
from oncodesk.records.site import UserRole
from oncodesk.store import learning, rows
from oncodesk.workflows.session import Session


def approve(session: Session, record: SitePack) -> None:
    """It takes the place of whichever pack answered its question."""
    _decide(session, record, Approval.APPROVED, "approve pack")


def withdraw(session: Session, record: SitePack) -> None:
    """The pack that was approved before it comes back, or else the bundled one."""
    _decide(session, record, Approval.WITHDRAWN, "withdraw pack")


def discard(session: Session, record: SitePack) -> None:
    if record.approval is not Approval.WAITING:
        raise Refusal("A pack that has been in use is kept, because reports may rest on it.")
    needs = UserRole.CLINICIAN if record.made_by == session.user else UserRole.ADMINISTRATOR
    with session.changing("discard pack", detail=_detail(record), needs=needs) as db:
        rows.delete(db, record, None)
        learning.drop(db, record.key)


def _decide(session: Session, record: SitePack, approval: Approval, action: str) -> None:
    with session.changing(action, detail=_detail(record), needs=UserRole.ADMINISTRATOR) as db:
        rows.save(
            db, replace(record, approval=approval, decided_at=datetime.now(), decided_by=session.user), None
        )


def _detail(record: SitePack) -> str:
    return f"{record.question}, {record.origin} {record.made_at:%Y-%m-%d %H:%M}"
