"""A cohort for a signed-in user, from either source."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from oncodesk.clinical.inputs import tumour_type
from oncodesk.evidence.cohorts import Description
from oncodesk.evidence.summaries import SMALLEST_GROUP
from oncodesk.packs.case import Case
from oncodesk.packs.result import Reason
from oncodesk.records.patient import Patient
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress
from oncodesk.records.site import UserRole
from oncodesk.store import learning, rows
from oncodesk.workflows.cases import Entry
from oncodesk.workflows.cohorts.enrolment import GENERAL, Enrolment, Screen, enrol
from oncodesk.workflows.cohorts.from_spreadsheet import Spreadsheet, spreadsheet_roll
from oncodesk.workflows.cohorts.from_store import StoreFilter, store_roll
from oncodesk.workflows.session import Session
from oncodesk.workflows.situations import Topic

Source = Spreadsheet | StoreFilter

_SEEN = Reason(code=GENERAL, message="In this model's training set")


@dataclass(frozen=True, eq=False)
class Gathered:
    """A cohort to look over before it is used."""

    source: Source
    enrolment: Enrolment
    description: Description
    objection: str | None
    """Why it cannot be used."""

    def usable(self) -> Enrolment:
        if self.objection:
            raise Refusal(self.objection)
        return self.enrolment

    @property
    def tumour_types(self) -> list[str]:
        """Those with enough patients to have taught a model anything."""
        counts = Counter(_tumour_type(case) for case in self.enrolment.cohort.cases)
        return [name for name, count in counts.most_common() if name and count >= SMALLEST_GROUP]

    def who(self, hospital: str) -> str:
        """It names the hospital, so that it stays true when a pack is shared."""
        narrowed = self.source.narrowing if isinstance(self.source, StoreFilter) else ""
        return (f"patients of {hospital}" if hospital else "local patients") + narrowed


def _tumour_type(case: Case) -> str | None:
    return str(case.values.get("tumour_type", "")) or tumour_type(str(case.values.get("diagnosis", "")))


def gather(
    session: Session,
    topic: Topic,
    source: Source,
    screen: Screen,
    progress: Progress,
    seen: Collection[str] = (),
) -> Enrolment:
    """`seen` are the marks of patients to leave out, because the model has learnt from them."""
    session.log("build cohort", detail=topic.name, needs=UserRole.CLINICIAN)
    roll = (
        spreadsheet_roll(topic, source)
        if isinstance(source, Spreadsheet)
        else store_roll(session, topic, source)
    )

    def unless_seen(entry: Entry) -> Entry:
        if seen and any(mark in seen for mark in marks_of(session, [entry])):
            return entry._replace(objections=[_SEEN])
        return screen(entry)

    return enrol(roll, unless_seen, progress)


def marks_of(session: Session, members: Collection[Entry]) -> list[str]:
    marks = []
    with session.store.reading() as db:
        for entry in members:
            if entry.key:
                known = rows.select(db, Patient, key=entry.key)
                marks += [mark for patient in known for mark in learning.marks_of(session.store, db, patient)]
            elif entry.patient and not session.is_demo:  # the demo's key is public
                marks.append(learning.mark_of(session.store, entry.patient))
    return marks
