"""A cohort for a signed-in user, from either source."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from oncodesk.clinical.inputs import tumour_type
from oncodesk.evidence.cohorts import Description
from oncodesk.evidence.summaries import SMALLEST_GROUP
from oncodesk.methods.contract import Cohort
from oncodesk.packs.case import Case
from oncodesk.packs.manifest import Input
from oncodesk.packs.result import Reason
from oncodesk.records.patient import Patient
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress
from oncodesk.records.site import UserRole
from oncodesk.store import learning
from oncodesk.workflows.cases import Entry
from oncodesk.workflows.cohorts.enrolment import GENERAL, Enrolment, Screen, enrol
from oncodesk.workflows.cohorts.export import research_values
from oncodesk.workflows.cohorts.from_spreadsheet import Spreadsheet, spreadsheet_roll
from oncodesk.workflows.cohorts.from_store import StoreFilter, store_roll
from oncodesk.workflows.session import Session
from oncodesk.workflows.situations import Topic

Source = Spreadsheet | StoreFilter

_NUMBERS_THAT_SINGLE_OUT = 3
_SEEN = Reason(code=GENERAL, message="In this model's training set")


@dataclass(frozen=True, eq=False)
class Gathered:
    """A cohort to look over before it is used."""

    source: Source
    enrolment: Enrolment
    description: Description
    objection: str | None
    """Why it cannot be used."""
    with_set_aside: Cohort | None = None
    """For training: the cohort with the rows that are only compared with it, such as another arm's."""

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
        else store_roll(session, topic, source, progress)
    )

    def unless_seen(entry: Entry) -> Entry:
        if seen and _is_among(session, seen, entry, topic.inputs):
            return entry._replace(objections=[_SEEN])
        return screen(entry)

    return enrol(roll, unless_seen, progress)


def marks_of(session: Session, members: Collection[Entry], inputs: Sequence[Input]) -> list[str]:
    """By which these patients are known again: by their ID, or in a table with none by their values."""
    kept = (entry for entry in members if entry.key or not session.is_demo)  # the demo's key is public
    names = ((entry.key, entry.patient, _likeness(entry.case, inputs)) for entry in kept)
    return [learning.mark_of(session.store, name) for own in names for name in own if name]


def _is_among(session: Session, marks: Collection[str], entry: Entry, inputs: Sequence[Input]) -> bool:
    names = filter(None, [entry.patient, _likeness(entry.case, inputs)])
    own = [learning.mark_of(session.store, name) for name in names]
    if entry.key:
        with session.store.reading() as db:
            own += learning.marks_of(
                session.store, db, Patient(key=entry.key, id=entry.patient or "", name="")
            )
    return any(mark in marks for mark in own)


def _likeness(case: Case, inputs: Sequence[Input]) -> str | None:
    """None where there is too little to tell two patients apart."""
    values = research_values(case)  # so that an exported table is known too
    numbers = [f"{values[i.name]:.4g}" for i in inputs if i.name in values and not i.choices]
    if case.mask:
        return (
            f"{numbers} {case.mask.voxels.sum()} {case.mask.tight().grid.corners_lps().round().sum(axis=0)}"
        )
    return str(numbers) if len(numbers) >= _NUMBERS_THAT_SINGLE_OUT else None
