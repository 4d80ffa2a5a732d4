"""From a record to what a model would be asked, the same way for one patient's card and for a cohort."""

from dataclasses import dataclass, field, replace
from datetime import date

from oncodesk.clinical.eligibility import UNRECORDED, Objection, is_stage_three
from oncodesk.clinical.fields import all_fields, lab_tests
from oncodesk.clinical.indications import INDICATIONS, judge
from oncodesk.clinical.inputs import OLD_AFTER_DAYS, baseline_day, input_value, is_old, tumour_type
from oncodesk.packs.case import Case
from oncodesk.packs.checks import other_tumour
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.recipe import Recipe
from oncodesk.packs.result import Reason
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import Treatment
from oncodesk.records.imaging import Finding, Lesion, Series

OUTLINE = "outline"
"""The input that a reason names when an outline would put it right."""

_STAGE_THREE = Reason(
    code="stage-three",
    message="In stage III, this holds only if the aim is not cure. "
    "It does not hold for consolidation after chemoradiotherapy.",
    input="stage",
)

Topic = Recipe | Manifest
"""A clinical question with its inputs, whether or not it has a model yet."""


@dataclass(frozen=True)
class Situation:
    """Before any image or model is loaded."""

    case: Case = field(default_factory=Case)
    objections: tuple[Reason, ...] = ()
    treatment: Treatment | None = None
    lesion: Lesion | None = None
    series: Series | None = None

    @property
    def is_ruled_out(self) -> bool:
        """The pack is not for this patient, as opposed to waiting for something to be entered."""
        return any(reason.code != UNRECORDED for reason in self.objections)


def situations(topic: Topic, chart: Chart, day: date | None = None) -> list[Situation]:
    """One, or one for each lesion that the topic is about. By default, as of the start of treatment."""
    verdict = judge(topic.indication, chart)
    if verdict.objections:
        decisive = [o for o in verdict.objections if o.code != UNRECORDED] or verdict.objections
        return [Situation(objections=tuple(map(_reason, decisive)))]
    if objections := other_tumour(topic.tumour_types, tumour_type(chart.choice("diagnosis"))):
        return [Situation(objections=tuple(objections))]
    day = day or baseline_day(verdict.treatment)
    case = _case(topic, chart, day)
    if verdict.treatment and is_stage_three(chart):
        case = replace(case, cautions=(*case.cautions, _STAGE_THREE))
    situation = Situation(case, treatment=verdict.treatment)
    if not topic.needs_outline:
        return [situation]
    indication = INDICATIONS[topic.indication]
    outlined = [
        (x, chart.series_of(x))
        for x in chart.lesions
        if x.size and x.finding is not Finding.GONE and indication.lesion(chart, x)
    ]
    in_time = [
        (lesion, series) for lesion, series in outlined if series.usable and (series.date or day) <= day
    ]
    if not in_time:
        message = f"Outline {indication.lesion_name} on a CT" + (
            f" from {day} or before." if outlined else "."
        )
        return [replace(situation, objections=(Reason(code=UNRECORDED, message=message, input=OUTLINE),))]
    latest = max(series.date or date.min for _, series in in_time)
    return [_about(situation, x, series, day) for x, series in in_time if (series.date or date.min) == latest]


def _reason(objection: Objection) -> Reason:
    return Reason(code=objection.code, message=objection.message, input=objection.input)


def _case(topic: Topic, chart: Chart, day: date) -> Case:
    names = [spec.name for spec in topic.inputs]
    known = {name: found for name in names if (found := input_value(chart, name, day))}
    cautions = []
    for name, (value, taken, comparator) in known.items():
        if name in lab_tests():
            test = all_fields()[name]
            if taken and is_old(taken, day):
                cautions.append(_old(test.label, taken, day, name))
            if comparator:
                message = f"{test.label} was reported as {comparator}{test.show(value)}; that limit was used."
                cautions.append(Reason(code="bounded", message=message, input=name))
    if "nlr" in known and (counts := input_value(chart, "lymphocytes", day)):
        ratio_day = known["nlr"].taken
        if counts.taken and ratio_day and counts.taken > ratio_day:
            message = (
                f"The blood count of {counts.taken} gives no neutrophil-lymphocyte ratio, "
                f"so the earlier one of {ratio_day} was used."
            )
            cautions.append(Reason(code="superseded", message=message, input="nlr"))
    return Case(
        values={name: found.value for name, found in known.items()},
        dates={name: found.taken for name, found in known.items() if found.taken},
        cautions=tuple(cautions),
    )


def _old(what: str, taken: date, day: date, name: str) -> Reason:
    before = "old" if day == date.today() else "older than the start of treatment"
    return Reason(
        code="old", message=f"{what} of {taken} is more than {OLD_AFTER_DAYS} days {before}.", input=name
    )


def _about(situation: Situation, lesion: Lesion, series: Series, day: date) -> Situation:
    cautions = list(situation.case.cautions)
    if series.date is None:
        cautions.append(Reason(code="old", message="The CT has no date, so it may be old.", input=OUTLINE))
    elif is_old(series.date, day):
        cautions.append(_old("The CT", series.date, day, OUTLINE))
    if not lesion.accepted:
        message = "The outline is automatic and has not been accepted."
        cautions.append(Reason(code="unaccepted-outline", message=message, input=OUTLINE))
    cautions += [Reason(code=p.code, message=p.message) for p in series.problems if p.code == "lossy"]
    return replace(
        situation, case=replace(situation.case, cautions=tuple(cautions)), lesion=lesion, series=series
    )
