"""Evidence in words and tables, for the window, the terminal and the PDF."""

from collections.abc import Sequence

from oncodesk.evidence.cohorts import Description
from oncodesk.evidence.summaries import Evidence, Performance, Table, written_p
from oncodesk.packs.result import percent

UNTESTED = "It has not been tested."


def headline(evidence: Evidence) -> str:
    best = evidence.headline
    return (
        f"{best.metric} {best} on {best.cohort}, n = {best.patients:,}; 0.5 is chance."
        if best.patients
        else UNTESTED
    )


def local_result(evidence: Evidence) -> str:
    if (local := evidence.local) is None:
        return ""
    figure = local.performance
    if figure.passes:
        verdict = "It beat this hospital's average"
        verdict += "." if evidence.headline.passes else ", but keeps its grade until it is recalibrated."
    elif figure.interval[0] > 0.5:
        verdict = "It ranked them, but its figures were too far off to beat this hospital's average."
    else:
        verdict = "It was not shown to tell them apart."
    return (
        f"Tested here on {local.day} in {figure.patients:,} {figure.cohort}: {figure.metric} {figure}. "
        f"{verdict} "
        f"It estimated {percent(local.estimated)} on average, and {percent(local.observed)} had the event."
    )


def calibration(evidence: Evidence) -> str:
    if (summary := evidence.calibration) is None:
        return ""
    return (
        f"{percent(summary.predicted)} predicted, {percent(summary.observed)} observed, "
        f"slope {summary.slope}, Hosmer-Lemeshow p {written_p(summary.hosmer_lemeshow_p)}."
    )


def numbers(cohort: Description) -> str:
    follow_up = (
        f" Median follow-up was {cohort.follow_up_months:g} months." if cohort.follow_up_months else ""
    )
    return (
        f"Of {cohort.considered:,} considered, {cohort.rows:,} entered: "
        f"{'; '.join(cohort.outcomes)}.{follow_up}"
    )


def before_and_after(before: Evidence, after: Evidence) -> Table:
    """Of recalibration."""

    def cells(evidence: Evidence) -> list[str]:
        summary, brier = evidence.calibration, evidence.headline.brier
        fit = (
            [percent(summary.predicted), percent(summary.observed), f"{summary.slope.value:.2f}"]
            if summary
            else [""] * 3
        )
        return [*fit, f"{brier.value:.3f}" if brier else ""]

    return Table(
        title="Recalibration",
        header=["", "Estimated", "Observed", "Slope (1 is right)", "Brier (lower is better)"],
        rows=[["As it is", *cells(before)], ["Recalibrated, held out", *cells(after)]],
    )


def performance_table(evidences: Sequence[Evidence]) -> Table:
    """The first in full, then the headline of each other."""
    first, *further = evidences
    best, figures = first.headline, [*first.others, *(evidence.headline for evidence in further)]
    # The Brier score that a pack must beat. On held-out folds it is the cohort average's.
    to_beat = [best.cohort, "Their own average", f"{best.patients:,}", "", f"{best.average_brier or 0:.3f}"]
    rows = [_row(best), *[to_beat] * first.external, *map(_row, figures)] if best.patients else []
    header = ["Tested on", "Model", "Patients", "Discrimination (95%)", "Brier"]
    return Table(title="On patients it had not seen", header=header, rows=rows)


def _row(figure: Performance) -> list[str]:
    brier = f"{figure.brier.value:.3f}" if figure.brier else ""
    return [figure.cohort, figure.model, f"{figure.patients:,}", f"{figure.metric} {figure}", brier]
