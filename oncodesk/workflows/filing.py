"""Whose record something from outside belongs in. A referring hospital's ID is not ours."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count

import sqlalchemy as sa

from oncodesk.records.patient import Identity, Patient
from oncodesk.records.problems import Refusal
from oncodesk.records.site import UserRole
from oncodesk.store import patients, rows
from oncodesk.workflows.session import Session


@dataclass(frozen=True)
class Filing:
    """The choices for one incoming identity."""

    identity: Identity
    new_patient: Patient
    """Not yet saved. Its ID is the incoming one, unless that is missing or taken."""
    match: Patient | None = None
    """Certainly the same person."""
    candidates: tuple[Patient, ...] = ()
    """Perhaps the same person."""
    conflict: str | None = None
    """Why someone has to choose."""

    @property
    def proposed(self) -> Patient | None:
        return None if self.conflict else self.match or self.new_patient

    def remarks(self, chosen: Patient) -> list[str]:
        """What the user should know about this choice."""
        if not chosen.revision:
            return [f"This may be {other.name_and_id}, who is already here." for other in self.candidates]
        if chosen == self.match and not (self.identity.name or self.identity.birth_date):
            return [
                f"Only the ID says that this is {chosen.display_name}: no name or birth date came with it."
            ]
        if chosen == self.match and (differing := self.identity.differences(chosen)):
            return [
                f"{self.identity.display_name} was filed under {chosen.name_and_id} before, "
                f"but has another {' and '.join(differing)}."
            ]
        return [doubt] if (doubt := self.doubt(chosen)) else []

    def doubt(self, chosen: Patient) -> str | None:
        """What says that the chosen patient is someone else. Another ID does, unless the name agrees."""
        if chosen == self.match:
            return None
        differing = self.identity.differences(chosen)
        if self.identity.id not in ("", chosen.id) and not (self.identity.name and chosen.name):
            differing.append("ID")
        if not differing:
            return None
        theirs = self.identity.name_and_id
        return f"{theirs} has another {' and '.join(differing)} than {chosen.name_and_id}."


def require_importer(session: Session) -> None:
    session.require(UserRole.CLINICIAN, "import")
    if session.is_demo:
        raise Refusal(
            "The demo store has a public password, so it takes no real data. Create a store of your own."
        )


def filing_for(db: sa.Connection, identity: Identity, taken_ids: Collection[str] = ()) -> Filing:
    """`taken_ids` are those that other people in the same import are about to get."""
    new_patient = Patient(
        id=_free_id(db, identity.id, taken_ids),
        name=identity.name,
        birth_date=identity.birth_date,
        sex=identity.sex,
    )
    holders = patients.with_id(db, identity.id) if identity.id else []
    present = [patient for patient in holders if not patient.deleted]
    same = [patient for patient in present if _is_known_as(db, patient, identity)]
    if len(same) == 1:
        return Filing(identity, new_patient, match=same[0])
    candidates = tuple(dict.fromkeys([*present, *patients.resembling(db, identity)]))
    conflict = None
    if len(same) > 1:
        conflict = f"More than one patient has had the ID {identity.id}."
    elif present:
        differing = " and ".join(identity.differences(present[0])) or "identity"
        conflict = (
            f"The ID {identity.id} belongs to {present[0].display_name} here, who has another {differing}."
        )
    elif holders:
        conflict = f"The ID {identity.id} belongs to a deleted patient, {holders[0].display_name}."
    return Filing(identity, new_patient, candidates=candidates, conflict=conflict)


def _is_known_as(db: sa.Connection, patient: Patient, identity: Identity) -> bool:
    names = (patient, *patients.aliases_of(db, patient.key))
    return any(known.id == identity.id and not known.differences(identity) for known in names)


def _free_id(db: sa.Connection, wanted: str, taken: Collection[str]) -> str:
    options = (wanted if n == 1 and wanted else f"{wanted or 'NO-ID'}-{n}" for n in count(1))
    return next(
        option for option in options if option not in taken and not rows.select(db, Patient, id=option)
    )


def file_under(db: sa.Connection, patient: Patient, identity: Identity) -> Patient:
    """Create the patient if new, and remember how the sender named them."""
    if not patient.revision:
        patient = patients.save(db, patient)
    patient = rows.patient(db, patient.key)
    if patients.add_alias(db, patient, identity):
        patient = patients.save(db, patient)
    rows.touch(db, patient.key)
    return patient
