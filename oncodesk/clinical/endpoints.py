"""The outcomes that a record can supply. A recipe names the one that its question is about."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from oncodesk.clinical import outcomes
from oncodesk.clinical.baseline import as_it_stood
from oncodesk.clinical.indications import Indication
from oncodesk.clinical.outcomes import TimeToEvent
from oncodesk.clinical.variants import INSENSITIVE, SENSITISING, egfr_class
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import EventKind, Pattern, Treatment

Answer = TimeToEvent | bool | None
"""None where the record does not say."""


@dataclass(frozen=True)
class Episode:
    """One start of follow-up: what was known then, and how it ended."""

    day: date
    then: Chart
    answer: Answer
    treatment: Treatment | None = None


@dataclass(frozen=True)
class Endpoint:
    label: str
    definition: str
    needs: str
    """What a patient without any episode lacks."""
    episodes: Callable[[Chart, Indication], list[Episode]]
    """Oldest first."""
    abbreviations: str = ""
    """How a spreadsheet's headings name it, as a regular expression."""
    has_competing_event: bool = False


def _on_treatment(
    answer: Callable[[Chart, Treatment], Answer],
) -> Callable[[Chart, Indication], list[Episode]]:
    def episodes(chart: Chart, indication: Indication) -> list[Episode]:
        found = [
            Episode(t.start, as_it_stood(chart, t.start, t), answer(chart, t), t)
            for t in chart.treatments
            if t.has_begun and t.start and (indication.concerns(t) or not indication.drug_classes)
        ]
        return sorted(found, key=lambda episode: episode.day)

    return episodes


def _was_systemic(chart: Chart, treatment: Treatment) -> bool | None:
    pattern = outcomes.progression_pattern(chart, treatment)
    return None if pattern is None else pattern is Pattern.SYSTEMIC


def _after_surgery(chart: Chart, _: Indication) -> list[Episode]:
    if (time := outcomes.time_to_recurrence(chart)) is None:
        return []
    return [Episode(time.start, _without(as_it_stood(chart, time.start), "surgery"), time)]


def is_egfr_mutant(chart: Chart) -> bool | None:
    if any(egfr_class(variant) in (*SENSITISING, *INSENSITIVE) for variant in chart.variants):
        return True
    return {"mutant": True, "wild-type": False}.get(chart.choice("egfr_status") or "")


def _at_molecular_test(chart: Chart, _: Indication) -> list[Episode]:
    if (mutant := is_egfr_mutant(chart)) is None:
        return []
    starts = [t.start for t in chart.treatments if t.has_begun and t.start]
    day = min([*starts, *outcomes.days_of(chart, EventKind.SURGERY), date.today()])
    untested = replace(_without(as_it_stood(chart, day), "egfr_status"), variants=())
    return [Episode(day, untested, mutant)]


def _without(chart: Chart, name: str) -> Chart:
    return replace(chart, observations=tuple(o for o in chart.observations if o.name != name))


_TREATED = "Has not begun the treatment in question"
ENDPOINTS = {
    "progression-free-survival": Endpoint(
        "Progression-free survival",
        "From the start of treatment to progression or death, censored at the last contact or the next line.",
        _TREATED,
        _on_treatment(outcomes.progression_free_survival),
        "pfs|progression",
    ),
    "time-to-failure": Endpoint(
        "Time to treatment failure",
        "From the start of treatment to progression, death, the next line or any unplanned stop, censored at "
        "the last contact.",
        _TREATED,
        _on_treatment(outcomes.time_to_failure),
        "ttf|failure",
    ),
    "progression-pattern": Endpoint(
        "Systemic progression",
        "Whether the first progression on treatment was systemic rather than oligoprogression.",
        _TREATED,
        _on_treatment(_was_systemic),
    ),
    "recurrence": Endpoint(
        "Recurrence",
        "From surgery to recurrence, censored at the last contact. Death without recurrence competes.",
        "No date of surgery",
        _after_surgery,
        "ttr|recurrence",
        has_competing_event=True,
    ),
    "egfr-mutation": Endpoint(
        "EGFR mutation", "Whether sequencing found an EGFR driver.", "No EGFR result", _at_molecular_test
    ),
}
