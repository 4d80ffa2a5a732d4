"""Asking every pack about one patient, from their record."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from oncodesk import __version__
from oncodesk.clinical.indications import judge
from oncodesk.clinical.outcomes import progression_free_survival
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.packs.case import Case
from oncodesk.packs.pack import Pack
from oncodesk.packs.recipe import Recipe
from oncodesk.packs.result import Reason, Result, Status
from oncodesk.records.chart import Chart
from oncodesk.records.documents import StoredAssessment
from oncodesk.records.imaging import Lesion, Series
from oncodesk.records.problems import Refusal
from oncodesk.store import rows
from oncodesk.workflows import outlining
from oncodesk.workflows.catalogue import untrained_questions
from oncodesk.workflows.prediction import predict, refused
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import library
from oncodesk.workflows.situations import OUTLINE, Situation, situations

_SEEN_IN_TRAINING = Reason(
    code="in-training-set",
    message="A patient with this ID was in the model's training set, so it has already seen this outcome. "
    "Its evidence does not hold for them.",
)


@dataclass(frozen=True, kw_only=True)
class Question(Situation):
    pack: Pack

    @property
    def fingerprint(self) -> str:
        outline = self.lesion and self.series and (self.lesion.key, self.lesion.size, self.series.revision)
        parts = (
            __version__,
            self.pack.digest,
            self.case.values,
            self.case.dates,
            self.case.cautions,
            self.objections,
            outline,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Assessment:
    question: Question
    result: Result


class Images:
    """One patient's volumes and outlines, each decrypted once."""

    def __init__(self, session: Session, chart: Chart) -> None:
        self._session = session
        self._chart = chart
        self._volumes: dict[str, Volume] = {}

    def volume(self, series: Series) -> Volume:
        if series.key not in self._volumes:
            self._volumes[series.key] = outlining.load_volume(self._session, self._chart.patient.key, series)
        return self._volumes[series.key]

    def mask(self, lesion: Lesion) -> Mask:
        volume = self.volume(self._chart.series_of(lesion))
        return outlining.load_mask(self._session, self._chart.patient.key, lesion, volume)

    def case(self, question: Situation) -> Case:
        if question.lesion is None or question.series is None:
            return question.case
        return replace(question.case, image=self.volume(question.series), mask=self.mask(question.lesion))


def assess(session: Session, chart: Chart, images: Images | None = None) -> list[Assessment]:
    """Those with an answer first. An answer to the very same question is taken from the store."""
    images = images or Images(session, chart)
    stored = {record.fingerprint: record for record in history(session, chart)}
    assessments, fresh = [], []
    for question in questions(session, chart):
        if record := stored.get(question.fingerprint):
            assessments.append(Assessment(question, Result.model_validate_json(record.result_json)))
            continue
        try:
            assessments.append(Assessment(question, _answer(question, images)))
            fresh.append(assessments[-1])
        except Refusal as failure:  # a damaged image or pack must not keep the other answers back
            reason = Reason(code="unavailable", message=str(failure))
            assessments.append(Assessment(question, refused(question.pack, [reason])))
    if fresh and session.can_edit:
        with session.editing(chart.patient.key, "assess", ", ".join(a.result.pack for a in fresh)) as db:
            for assessment in fresh:
                rows.save(db, _record(assessment, session.user), chart.patient.key)
    return sorted(assessments, key=lambda a: (a.result.status is Status.REFUSED, a.question.is_ruled_out))


def history(session: Session, chart: Chart) -> list[StoredAssessment]:
    with session.store.reading() as db:
        return rows.select(db, StoredAssessment, patient_key=chart.patient.key)


def questions_needing_training(session: Session, chart: Chart) -> list[Recipe]:
    """The ready-made recipes that would apply to this patient, had they a model."""
    answered = library.in_use(session)
    waiting = (recipe for recipe in untrained_questions() if recipe.name not in answered)
    return [recipe for recipe in waiting if not judge(recipe.indication, chart).objections]


def questions(session: Session, chart: Chart) -> list[Question]:
    """One for each pack in use; for a pack that reads an outline, one for each lesion that it is about."""
    found, learnt_from_them = [], library.packs_that_saw(session, chart.patient)
    for version in library.in_use(session).values():
        for situation in situations(version.pack.manifest, chart):
            cautions = [*situation.case.cautions, *_already_known(chart, situation)]
            cautions += [_SEEN_IN_TRAINING] if version.key in learnt_from_them else []
            case = replace(situation.case, cautions=tuple(cautions))
            found.append(Question(**vars(replace(situation, case=case)), pack=version.as_used))
    return found


def _already_known(chart: Chart, situation: Situation) -> list[Reason]:
    time = situation.treatment and progression_free_survival(chart, situation.treatment)
    if not (time and time.event):
        return []
    message = (
        f"Progression or death is on record for {time.end}. This estimate does not take it into account."
    )
    return [Reason(code="outcome-known", message=message)]


def _answer(question: Question, images: Images) -> Result:
    if question.objections:
        return refused(question.pack, question.objections)
    case = images.case(question)
    if gaps := missing_slices(case, question):
        return refused(question.pack, gaps)
    return predict(question.pack, case)


def missing_slices(case: Case, situation: Situation) -> list[Reason]:
    if not (case.mask and situation.series and crosses_gap(case.mask, situation.series)):
        return []
    message = "Slices are missing through the lesion. Import the disc again, or ask for another copy."
    return [Reason(code="missing-slices", message=message, input=OUTLINE)]


def crosses_gap(mask: Mask, series: Series) -> bool:
    """Reaching the last slice before a gap counts: the lesion may go on in the slices that are lost."""
    depths = ((gap, mask.grid.corners_lps() @ np.array(gap.normal)) for gap in series.gaps)
    return any(extent.max() > gap.start_mm and extent.min() < gap.end_mm for gap, extent in depths)


def _record(assessment: Assessment, user: str) -> StoredAssessment:
    question = assessment.question
    return StoredAssessment(
        pack=question.pack.manifest.name,
        pack_digest=question.pack.digest,
        lesion_key=question.lesion.key if question.lesion else None,
        fingerprint=question.fingerprint,
        result_json=assessment.result.model_dump_json(),
        app_version=__version__,
        made_at=datetime.now(),
        made_by=user,
    )
