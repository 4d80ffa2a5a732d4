"""The store's patients as a cohort: each as they were before treatment, with what happened afterwards."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from oncodesk.clinical.derived import DERIVED_NAMES
from oncodesk.clinical.endpoints import ENDPOINTS, Answer, Endpoint, Episode, is_egfr_mutant
from oncodesk.clinical.fields import all_fields
from oncodesk.clinical.indications import INDICATIONS
from oncodesk.clinical.inputs import input_value
from oncodesk.clinical.outcomes import TimeToEvent
from oncodesk.evidence.outcome import Outcome
from oncodesk.packs.case import Case
from oncodesk.packs.recipe import Recipe
from oncodesk.packs.result import Reason
from oncodesk.records.chart import Chart
from oncodesk.records.frozen import Frozen
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress
from oncodesk.workflows.assessing import Images, missing_slices
from oncodesk.workflows.cases import Entry
from oncodesk.workflows.catalogue import ready_recipes
from oncodesk.workflows.cohorts.enrolment import GENERAL, Reread, Roll
from oncodesk.workflows.patients import all_charts
from oncodesk.workflows.session import Session
from oncodesk.workflows.situations import Situation, Topic, situations

NAME = "this workstation's records"
_PARTS = ("observations", "variants", "treatments", "series", "lesions", "responses", "events")
_CALCULATED = ("age", "sex", "tumour_type", "egfr_vaf", "tp53", "variant_count", *DERIVED_NAMES)


class StoreFilter(Frozen):
    """Narrows the patients whom the question is for. What is empty narrows nothing."""

    diagnosis: str = ""
    drug: str = ""
    gene: str = ""
    change: str = ""
    earliest: date = date.min
    latest: date = date.max
    """Of the start of treatment, or the surgery."""

    @property
    def narrowing(self) -> str:
        """To follow the word "patients"."""
        parts = [
            self.diagnosis and f"with {all_fields()['diagnosis'].show(self.diagnosis).lower()}",
            self.drug and f"given {self.drug}",
            self.gene and f"with {self.gene} {self.change or 'variants'}",
        ]
        return ",".join(f" {part}" for part in parts if part)

    def against(self, chart: Chart, episode: Episode) -> str | None:
        treatments = [episode.treatment] if episode.treatment else chart.treatments
        if self.diagnosis and episode.then.choice("diagnosis") != self.diagnosis:
            return "Not the chosen diagnosis"
        if self.drug and not any(self.drug in t.drugs for t in treatments if t.has_begun):
            return "Not the chosen drug"
        # A variant found on treatment would pick those who were biopsied because they progressed.
        variants = episode.then.variants if episode.treatment else chart.variants
        if self.gene and not any(v.gene == self.gene and self.change in ("", v.change) for v in variants):
            return "Not the chosen variant"
        return None if self.earliest <= episode.day <= self.latest else "Outside the chosen dates"


class _Found(NamedTuple):
    situation: Situation
    answer: Answer = None


def endpoint_of(topic: Topic) -> Endpoint | None:
    ready = None if isinstance(topic, Recipe) else ready_recipes().get(topic.recipe)
    return ENDPOINTS.get(topic.endpoint or (ready.endpoint if ready else ""))


def store_roll(session: Session, topic: Topic, wanted: StoreFilter, progress: Progress) -> Roll:
    if (endpoint := endpoint_of(topic)) is None:
        raise Refusal("The record does not hold this model's outcome. Use a spreadsheet.")
    charts, found = [], []
    for chart in all_charts(session, _PARTS, progress):
        found.append(_first_episode(topic, endpoint, wanted, chart))
        charts.append(Chart(chart.patient, series=chart.series))  # enough to load the scan later
    answers = [each.answer for each in found]

    def entries() -> Iterator[Entry]:
        for number, (chart, (situation, _)) in enumerate(zip(charts, found, strict=True), 1):
            case, objections = _with_scan(session, chart, situation)
            yield Entry(number, chart.patient.id, case, objections, chart.patient.key)

    has_outcome = np.array([answer is not None for answer in answers], bool)
    return Roll(NAME, Reread(entries), _outcome(answers, topic.horizon_months), has_outcome)


def _first_episode(topic: Topic, endpoint: Endpoint, wanted: StoreFilter, chart: Chart) -> _Found:
    """A patient enters once, with their first treatment that fits."""
    refused = []
    for episode in endpoint.episodes(chart, INDICATIONS[topic.indication]):
        if message := wanted.against(chart, episode):
            refused.append(_general(message))
            continue
        situation = max(situations(topic, episode.then, episode.day), key=_volume)
        if situation.objections:
            refused.append(situation)
            continue
        case = replace(situation.case, values=_everything_known(chart, episode, topic))
        return _Found(replace(situation, case=case), episode.answer)
    return _Found(refused[0] if refused else _general(endpoint.needs))


def _general(message: str) -> Situation:
    return Situation(objections=(Reason(code=GENERAL, message=message),))


def _volume(situation: Situation) -> float:
    return situation.lesion.size.volume_ml if situation.lesion and situation.lesion.size else 0


def _everything_known(chart: Chart, episode: Episode, topic: Topic) -> dict[str, float | str]:
    """More than the inputs, for the subgroups and the exported table. A model reads its own inputs alone."""
    then, recorded = episode.then, {observation.name for observation in episode.then.observations}
    names = (name for name in all_fields() if name in recorded or name in _CALCULATED)
    values = {name: found.value for name in names if (found := input_value(then, name, episode.day))}
    # As something to learn on the way, and never an input, it may come from the resected tumour.
    if "egfr_status" in topic.settings.get("via", ()) and (mutant := is_egfr_mutant(chart)) is not None:
        values.setdefault("egfr_status", "mutant" if mutant else "wild-type")
    return values


def _with_scan(session: Session, chart: Chart, situation: Situation) -> tuple[Case, list[Reason]]:
    unaccepted = [reason for reason in situation.case.cautions if reason.code == "unaccepted-outline"]
    if objections := [*situation.objections, *unaccepted]:
        return situation.case, objections
    try:
        case = Images(session, chart).case(situation)
    except Refusal as refusal:
        return situation.case, [Reason(code="unreadable-image", message=str(refusal))]
    return case, missing_slices(case, situation)


def _outcome(answers: list[Answer], horizon: float | None) -> Outcome:
    times = [answer if isinstance(answer, TimeToEvent) else None for answer in answers]
    if any(times) and horizon is None:
        raise Refusal("This model has no time horizon, and its outcome in the record is a time.")
    if horizon is None or any(isinstance(answer, bool) for answer in answers):
        return Outcome.yes_no([answer is True for answer in answers])
    columns = [(time.months, time.event, time.competing) if time else (0, 0, 0) for time in times]
    months, event, competing = np.reshape(columns, (-1, 3)).T
    return Outcome.timed(months, event, horizon, competing)
