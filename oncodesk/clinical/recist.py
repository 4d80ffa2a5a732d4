"""Follow-up by RECIST 1.1 (Eisenhauer et al., European Journal of Cancer 2009)."""

import math
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from datetime import date, timedelta

from oncodesk.clinical.baseline import is_systemic
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import Intent, Response, Treatment
from oncodesk.records.imaging import Category, Finding, Lesion, Organ

MAX_TARGETS = 5
MAX_TARGETS_PER_ORGAN = 2
MEASURABLE_MM = 10
MEASURABLE_NODE_MM = 15
NORMAL_NODE_BELOW_MM = 10
TOO_SMALL_MM = 5
MIN_PROGRESSION_MM = 5
PROGRESSION_GROWTH = 0.20
RESPONSE_SHRINKAGE = 0.30
ONE_ASSESSMENT_WITHIN = timedelta(28)
_ROUNDING = 1e-9

Scan = dict[str, Lesion]
"""The lesions of one day, or of one assessment, by track."""


@dataclass(frozen=True)
class Timepoint:
    date: date
    lesions: Scan
    sum_mm: float | None
    """Of the targets' diameters. None where there are no targets, or one was not assessed."""
    from_baseline: float | None = None
    from_nadir: float | None = None
    response: Response | None = None
    """None at baseline."""
    reason: str = "Baseline."


def diameter_mm(lesion: Lesion) -> float | None:
    """The short axis of a node, the long axis of anything else. None where it has not been assessed."""
    if lesion.finding in (Finding.GONE, Finding.TOO_SMALL):
        return 0.0 if lesion.finding is Finding.GONE else TOO_SMALL_MM
    if lesion.size is None:
        return None
    return round(lesion.size.short_axis_mm if lesion.organ is Organ.NODE else lesion.size.long_axis_mm, 1)


def scans(chart: Chart) -> dict[date, Scan]:
    """Oldest first. A scan without a date has no place in a follow-up."""
    found: dict[date, Scan] = {}
    # Of one lesion on two series of a day, the one that was assessed stands.
    for lesion in sorted(chart.lesions, key=lambda x: x.size is not None or x.finding is not Finding.PRESENT):
        if day := chart.series_of(lesion).date:
            found.setdefault(day, {})[lesion.track] = lesion
    return dict(sorted(found.items()))


def assessments(chart: Chart) -> dict[date, Scan]:
    """Parts of the body are often scanned on different days. Those scans count as one, dated by the first."""
    starts = [t.start for t in _lines_begun(chart) if t.start]
    found: dict[date, Scan] = {}
    for day, scan in scans(chart).items():
        last = max(found, default=None)
        known = {track for earlier in found.values() for track in earlier}
        if (
            last
            and day - last <= ONE_ASSESSMENT_WITHIN
            and not any(last <= start < day for start in starts)
            and _sites(scan).isdisjoint(_sites(found[last]))
            # A progression keeps its own date.
            and not any(x.finding is Finding.PROGRESSING or _is_new(x, known) for x in scan.values())
        ):
            found[last] |= scan
        else:
            found[day] = scan
    return found


def _sites(scan: Scan) -> set[str]:
    """With the organs, so that a repeat scan whose lesions were not linked is not added to the first."""
    return {*scan, *(lesion.organ for lesion in scan.values() if lesion.organ is not Organ.NODE)}


def _is_new(lesion: Lesion, known: Container[str]) -> bool:
    return (
        lesion.category is Category.NEW and lesion.finding is not Finding.GONE and lesion.track not in known
    )


def _lines_begun(chart: Chart) -> list[Treatment]:
    """Radiotherapy counts only for a patient who has had no drug."""
    begun = [treatment for treatment in chart.treatments if treatment.has_begun]
    return list(filter(is_systemic, begun)) or begun


def _latest_line_start(chart: Chart) -> date:
    """Palliative lines are numbered afresh after treatment around surgery."""
    starts: dict[tuple[bool, int], date] = {}
    for treatment in _lines_begun(chart):
        if treatment.start:
            line = treatment.intent is Intent.PALLIATIVE, treatment.line
            starts[line] = min(treatment.start, starts.get(line, date.max))
    return max(starts.values(), default=date.min)


def baseline_date(chart: Chart) -> date | None:
    """The last scan with chosen lesions before the latest line of treatment began, or else the first one."""
    chosen = (Category.TARGET, Category.NON_TARGET)
    days = [
        day for day, scan in assessments(chart).items() if any(x.category in chosen for x in scan.values())
    ]
    start = _latest_line_start(chart)
    return max((day for day in days if day <= start), default=min(days, default=None))


def target_faults(chart: Chart) -> list[str]:
    """Where the baseline's targets break the rules."""
    day = baseline_date(chart)
    targets = [x for x in assessments(chart)[day].values() if x.category is Category.TARGET] if day else []
    faults = []
    if len(targets) > MAX_TARGETS:
        faults.append(f"RECIST allows {MAX_TARGETS} target lesions in all.")
    for organ, count in Counter(lesion.organ for lesion in targets).items():
        if count > MAX_TARGETS_PER_ORGAN:
            faults.append(f"RECIST allows {MAX_TARGETS_PER_ORGAN} target lesions in one organ ({organ}).")
    for lesion in targets:
        is_node = lesion.organ is Organ.NODE
        slice_mm = (chart.series_of(lesion).spacing_zyx_mm or (0,))[0]
        least = max(MEASURABLE_NODE_MM if is_node else MEASURABLE_MM, 2 * slice_mm)
        if (diameter_mm(lesion) or 0) < least:
            axis = "short" if is_node else "long"
            faults.append(f"{lesion.name} is not measurable: a target needs a {axis} axis of {least:g} mm.")
    return faults


def follow_up(chart: Chart) -> list[Timepoint]:
    """The baseline, then each later scan on which a lesion was marked."""
    if (first := baseline_date(chart)) is None:
        return []
    by_day = assessments(chart)
    baseline = by_day[first]
    targets = [track for track, lesion in baseline.items() if lesion.category is Category.TARGET]
    # What was new under the line before is disease that this line begins with.
    others = [track for track, x in baseline.items() if x.category in (Category.NON_TARGET, Category.NEW)]
    timepoints = [Timepoint(first, baseline, _sum(baseline, targets))]
    for day, scan in by_day.items():
        if day > first:
            total, start = _sum(scan, targets), timepoints[0].sum_mm
            nadir = min((t.sum_mm for t in timepoints if t.sum_mm is not None), default=None)
            response, reason = _response(scan, targets, others, timepoints, nadir)
            timepoints.append(
                Timepoint(day, scan, total, _change(total, start), _change(total, nadir), response, reason)
            )
    return timepoints


def _diameters(scan: Scan, tracks: list[str]) -> list[float]:
    return [size for track in tracks if track in scan and (size := diameter_mm(scan[track])) is not None]


def _sum(scan: Scan, targets: list[str]) -> float | None:
    sizes = _diameters(scan, targets)
    return round(sum(sizes), 1) if targets and len(sizes) == len(targets) else None


def _change(value: float | None, reference: float | None) -> float | None:
    return value / reference - 1 if value is not None and reference else None


def _has_resolved(lesion: Lesion) -> bool:
    size = diameter_mm(lesion)
    return size is not None and (size < NORMAL_NODE_BELOW_MM if lesion.organ is Organ.NODE else size == 0)


def _response(
    scan: Scan, targets: list[str], others: list[str], earlier: list[Timepoint], nadir: float | None
) -> tuple[Response, str]:
    if reason := _progression(scan, targets, others, earlier, nadir):
        return Response.PROGRESSION, reason
    total, start = _sum(scan, targets), earlier[0].sum_mm
    others_resolved = all(track in scan and _has_resolved(scan[track]) for track in others)
    if not targets:
        if any(track not in scan for track in others):
            return Response.NOT_EVALUABLE, "Not every non-target lesion was assessed."
        if others_resolved:
            return Response.COMPLETE, "Every lesion has gone, and any node is under 10 mm."
        return Response.NEITHER, "Non-target lesions remain; there are no targets."
    if total is None or not start:
        return Response.NOT_EVALUABLE, "Not every target lesion was measured."
    if all(_has_resolved(scan[track]) for track in targets):
        if others_resolved:
            return Response.COMPLETE, "Every lesion has gone, and any node is under 10 mm."
        return Response.PARTIAL, "The targets have gone, but non-target lesions remain or were not assessed."
    if total <= start * (1 - RESPONSE_SHRINKAGE) + _ROUNDING:
        return Response.PARTIAL, "The sum of diameters is at least 30% below baseline."
    return Response.STABLE, "The sum has neither shrunk by 30% nor grown by 20% and 5 mm."


def _progression(
    scan: Scan, targets: list[str], others: list[str], earlier: list[Timepoint], nadir: float | None
) -> str | None:
    for track, lesion in scan.items():
        if _is_new(lesion, earlier[0].lesions):
            return f"{lesion.name} is new."
        if track in others and lesion.finding is Finding.PROGRESSING:
            return f"{lesion.name} shows unequivocal progression."
    remaining = [
        scan[track] for track in targets + others if track in scan and not _has_resolved(scan[track])
    ]
    if any(t.response is Response.COMPLETE for t in earlier) and (
        back := [x for x in remaining if diameter_mm(x)]
    ):
        return f"{back[0].name} has come back after a complete response."
    # The targets that were measured can show progression by themselves; normal nodes never do.
    measured = sum(_diameters(scan, targets)) + _ROUNDING
    is_disease = any(lesion.track in targets for lesion in remaining)
    if (
        nadir is not None
        and is_disease
        and measured >= max(nadir * (1 + PROGRESSION_GROWTH), nadir + MIN_PROGRESSION_MM)
    ):
        return "The sum of diameters is at least 20% and 5 mm above its smallest."
    return None


def previous_outline(chart: Chart, lesion: Lesion) -> tuple[date, Lesion] | None:
    """The same lesion on the latest earlier scan that measured it."""
    day = chart.series_of(lesion).date
    earlier = [(d, s[lesion.track]) for d, s in scans(chart).items() if day and d < day and lesion.track in s]
    return next(((d, before) for d, before in reversed(earlier) if before.size), None)


def doubling_days(chart: Chart, lesion: Lesion) -> float | None:
    """Since the previous scan. Negative for a lesion that is shrinking; None where nothing changed."""
    previous, day = previous_outline(chart, lesion), chart.series_of(lesion).date
    if not (previous and day and lesion.size and previous[1].size):
        return None
    growth = math.log2(lesion.size.volume_ml / previous[1].size.volume_ml)
    return (day - previous[0]).days / growth if abs(growth) > 1e-6 else None
