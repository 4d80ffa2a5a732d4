"""Who of a list of patients enters a cohort, and why each of the others does not."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oncodesk.clinical.eligibility import UNRECORDED
from oncodesk.clinical.fields import all_fields
from oncodesk.evidence.outcome import Flags, Outcome
from oncodesk.methods.contract import Cohort
from oncodesk.methods.registry import find_method
from oncodesk.packs.checks import InputChecks
from oncodesk.packs.pack import Pack
from oncodesk.packs.recipe import Recipe
from oncodesk.packs.result import Reason
from oncodesk.records.patient import plain_id
from oncodesk.records.progress import Progress, no_progress
from oncodesk.workflows.cases import Entry
from oncodesk.workflows.prediction import scorer_for

Screen = Callable[[Entry], Entry]
"""Adds its objections to an entry, and drops the part of the scan that will not be read."""

GENERAL = "general"
"""The code of a reason whose message names nothing about the patient, and so can head a group."""
_NO_OUTCOME = Reason(code="no-outcome", message="It has no outcome.")
_HEADINGS = {
    "no-outcome": "The outcome is not known",
    UNRECORDED: "Not on record before treatment: {}",
    "missing-input": "Missing: {}",
    "invalid-input": "Cannot be read: {}",
    "unseen-choice": "A kind that the model has not seen: {}",
    "misaligned-row": "The row has more cells than headings",
    "wrong-disease": "Another disease",
    "not-advanced": "The stage is not advanced",
    "metastatic": "Metastatic disease",
    "wrong-treatment": "Another treatment",
    "wrong-generation": "Another generation of EGFR inhibitor",
    "combination": "A combination of drugs",
    "later-line": "A later line of treatment",
    "curative-intent": "Treatment with curative intent",
    "driver": "An EGFR or ALK driver",
    "missing-outline": "No scan with an outline",
    "unreadable-image": "The scan or its outline cannot be read",
    "foreign-outline": "The mask is not one lesion on that scan",
    "unaccepted-outline": "The outline has not been accepted",
    "missing-slices": "Slices are missing through the lesion",
    "outside-size-range": "The lesion is outside the size range",
}


@dataclass(frozen=True)
class Reread:
    """Whole scans are too large to keep, so each pass over these entries reads them again."""

    read: Callable[[], Iterable[Entry]]

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.read())


@dataclass(frozen=True, eq=False)
class Roll:
    """Everyone who is considered. `entries` may load each scan as it is reached."""

    name: str
    entries: Iterable[Entry]
    outcome: Outcome
    has_outcome: Flags


class LeftOut(NamedTuple):
    row: int
    patient: str | None
    heading: str
    """The same for everyone who is left out for this reason."""
    message: str


@dataclass(frozen=True, eq=False)
class Enrolment:
    roll: Roll
    cohort: Cohort
    members: list[Entry]
    """One for each row of the cohort."""
    left_out: list[LeftOut]

    @property
    def name(self) -> str:
        return self.roll.name

    @property
    def considered(self) -> int:
        return len(self.members) + len(self.left_out)

    @property
    def exclusions(self) -> dict[str, int]:
        return dict(Counter(out.heading for out in self.left_out).most_common())

    def narrowed_to(self, cohort: Cohort, why: str) -> "Enrolment":
        """`cohort` is some of the rows, in their order."""
        kept = set(map(id, cohort.cases))
        others = [LeftOut(e.row, e.patient, why, why) for e in self.members if id(e.case) not in kept]
        members = [entry for entry in self.members if id(entry.case) in kept]
        return replace(self, cohort=cohort, members=members, left_out=self.left_out + others)

    def uncropped(self) -> Iterator[Entry]:
        """The members with their whole scans, from a roll that can be read again."""
        rows = {entry.row for entry in self.members}
        return (entry for entry in self.roll.entries if entry.row in rows)


def enrol(roll: Roll, screen: Screen, progress: Progress = no_progress) -> Enrolment:
    members, rows, left_out = [], [], []
    for index, entry in enumerate(roll.entries):
        if entry.case.image or index % 100 == 0:
            progress(index, len(roll.outcome), "Reading patients")
        entry = entry if entry.objections else screen(entry)
        if reason := next(iter(entry.objections), None if roll.has_outcome[index] else _NO_OUTCOME):
            left_out.append(LeftOut(entry.row, entry.patient, _heading(reason), reason.message))
        else:
            members.append(entry)
            rows.append(index)
    patients = [plain_id(entry.patient or f"row {entry.row}") for entry in members]
    cohort = Cohort(patients, [entry.case for entry in members], roll.outcome[np.array(rows, int)])
    return Enrolment(roll, cohort, members, left_out)


def for_training(recipe: Recipe) -> Screen:
    method = find_method(recipe.method)
    checks = InputChecks(recipe.inputs, method.needs_outline)

    def screen(entry: Entry) -> Entry:
        # A patient with no scan is not trained on, but may still be a method's comparison group.
        objections = [reason for reason in checks.review(entry.case)[0] if reason.code != "missing-outline"]
        return entry._replace(objections=objections, case=method.trimmed(entry.case, recipe.settings))

    return screen


def for_testing(pack: Pack) -> Screen:
    """Whoever the app would refuse is left out."""
    manifest, scorer = pack.manifest, scorer_for(pack)
    checks = InputChecks(manifest.inputs, manifest.needs_outline)

    def screen(entry: Entry) -> Entry:
        case = entry.case
        objections = checks.review(case)[0] or scorer.objections(case)
        if manifest.needs_outline and not objections:
            case = find_method(manifest.method).trimmed(case, manifest.settings)
        return entry._replace(objections=objections, case=case)

    return screen


def _heading(reason: Reason) -> str:
    if reason.code == GENERAL:
        return reason.message
    name = reason.input or "a value"
    label = all_fields()[name].label if name in all_fields() else name.replace("egfr_", "EGFR ")
    return _HEADINGS.get(reason.code, "The model is not for them: {}").format(label)
