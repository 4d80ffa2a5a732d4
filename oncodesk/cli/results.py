"""Packs, results and evidence as text for a terminal."""

from collections.abc import Iterable

from oncodesk.cli.output import columns
from oncodesk.evidence.summaries import Evidence, written_p
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.result import Reason, Result, percent
from oncodesk.report import evidence_text as words
from oncodesk.report.cards import ABOUT_THE_MODEL, NOTICE, card_for, estimate_text


def pack_text(manifest: Manifest) -> str:
    figure = manifest.evidence.headline
    inputs = ["CT and outline"] * manifest.needs_outline + [
        spec.name + (f" ({spec.unit})" if spec.unit else "") + ("*" if spec.required else "")
        for spec in manifest.inputs
    ]
    tested = f"{figure.metric} {figure} in {figure.patients} patients ({figure.cohort})"
    return (
        f"{manifest.name}: {manifest.question}\n"
        f"  {manifest.grade}: {tested if figure.patients else words.UNTESTED}\n"
        f"  Inputs (* required): {', '.join(inputs)}"
    )


def result_text(manifest: Manifest, result: Result, subject: str = "") -> str:
    card = card_for(manifest, result)
    heading = "\n".join(filter(None, [f"{manifest.name}: {card.question}", subject]))
    reasons = [f"{result.status.capitalize()}: {_with_name(reason)}" for reason in result.reasons]
    if card.lead is None:
        return "\n".join([heading, *reasons])
    parts = ["\n".join([heading, card.lead.sentence, f"{card.grade}.", *card.beside, *reasons, *card.notes])]
    if card.by_month:
        parts.append(columns([["By", "Estimate", "Cohort"], *card.by_month]))
    if result.contributions:
        moves = columns([f"  {part.label}", f"{100 * part.effect:+z.1f}"] for part in result.contributions)
        start = "" if result.model_average is None else f" from {percent(result.model_average)}"
        parts.append(f"What moved the estimate{start}, in points. {ABOUT_THE_MODEL}\n{moves}")
    return "\n\n".join([*parts, NOTICE])


def _with_name(reason: Reason) -> str:
    """The window links to the input. Here it has to be typed."""
    return f"{reason.message} [{reason.input}]" if reason.input else reason.message


def _estimate(result: Result) -> str:
    if result.probability is None or result.interval is None:
        return ""
    return estimate_text(result.probability, result.interval)


def table_text(manifest: Manifest, rows: Iterable[tuple[int, str | None, Result]]) -> str:
    cells = (
        [row, patient or "", result.status, _estimate(result), " ".join(r.message for r in result.reasons)]
        for row, patient, result in rows
    )
    table = columns([["Row", "Patient", "Status", "Estimate", "Reasons"], *cells])
    about = f"{manifest.question}\nCohort: {percent(manifest.base_rate)}. {manifest.grade}."
    return "\n\n".join([about, table, NOTICE])


def evidence_text(evidence: Evidence) -> str:
    figures = words.performance_table([evidence])
    parts = [columns([figures.header, *figures.rows])]
    if calibration := words.calibration(evidence):
        parts.append(f"Calibration: {calibration}")
    parts += [
        f"{strata.name}, two groups: log-rank p {written_p(strata.log_rank_p)}." for strata in evidence.strata
    ]
    parts += [f"{table.title}\n{columns([table.header, *table.rows])}" for table in evidence.tables]
    return "\n\n".join([*parts, *evidence.caveats])
