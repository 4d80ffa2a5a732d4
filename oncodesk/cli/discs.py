"""`oncodesk inspect`, `import` and `export`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oncodesk.cli.access import signed_in
from oncodesk.cli.arguments import name_and_value, patient_id_argument
from oncodesk.cli.output import answer, json_option, note

if TYPE_CHECKING:
    from oncodesk.workflows.session import Session

_MOST_OPTIONS_SHOWN = 6

answer_option = click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="KEY=ANSWER",
    callback=name_and_value,
    help="Settle a question about a file of results, as in dates=day-first or specimen=plasma.",
)


@click.command()
@click.argument("source", type=Path)
@answer_option
@json_option
def inspect_command(source: Path, answers: list[tuple[str, str]]) -> None:
    """Say what a disc, folder or file holds. Nothing is stored."""
    from oncodesk.workflows.inspecting import inspect

    found, lines = inspect(source, dict(answers)), []
    for series in found["series"]:
        shape = " × ".join(map(str, series["shape_zyx"] or ["no images"]))
        whose = f"{series['patient_name']} ({series['patient_id']})"
        what = f"{series['modality']} {series['description']}".strip()
        lines.append(f"{whose}: {what}, {series['date'] or 'undated'}, {shape}, {series['uid']}")
        lines += [f"  {problem['message']}" for problem in series["problems"]]
        lines += [f"  Outline {roi['name']}: {roi['volume_ml']:.1f} mL" for roi in series["rois"]]
    lines += [*map(_lab_text, found["labs"]), *map(_variant_text, found["variants"])]
    lines += [f"Skipped {skipped['path']}: {skipped['reason']}" for skipped in found["skipped"]]
    lines += [*found["remarks"], *(_question_text(**question) for question in found["questions"])]
    answer(found, "\n".join(lines))


def _lab_text(lab: dict[str, Any]) -> str:
    value = f"{lab['comparator']}{lab['value']} {lab['unit']}".strip()
    return f"{lab['patient_id'] or 'No ID'}, {lab['date'] or 'no date'}: {lab['test']} {value}"


def _variant_text(variant: dict[str, Any]) -> str:
    what = variant["left_out"] if "left_out" in variant else f"{variant['gene']} {variant['protein_change']}"
    share = f" ({variant['allele_fraction']:.2%})" if variant["allele_fraction"] else ""
    return f"{variant['patient_id'] or variant['sample'] or 'No ID'}, {variant['where']}{share}: {what}"


def _question_text(key: str, text: str, options: dict[str, str], default: str | None) -> str:
    answers = "TEST" if len(options) > _MOST_OPTIONS_SHOWN else " or ".join(options) or "YYYY-MM-DD"
    taken = f" Taken as {default}." if default else ""
    return f"{text}{taken} Say with --answer {key}={answers}."


@click.command()
@click.argument("source", type=Path)
@click.option(
    "--patient", "patient_id", metavar="ID", help="File it under this patient, who is added if new."
)
@click.option("--as-new", is_flag=True, help="Where the ID is someone else's here, add a separate patient.")
@click.option("--sample", metavar="NAME", help="Of a file with several samples, import this one.")
@click.option("--same-person", is_flag=True, help="The results are --patient's, though they name another.")
@answer_option
@signed_in
def import_command(
    session: "Session", source: Path, patient_id: str | None, as_new: bool, **how: Any
) -> None:
    """Store a disc, a folder, or a file of images or results."""
    from oncodesk.clinical.readers.formats import holds_results

    if holds_results(source):
        _import_results(session, source, patient_id, as_new, **how)
    else:
        _import_disc(session, source, patient_id, as_new)


def _import_results(
    session: "Session",
    source: Path,
    patient_id: str | None,
    as_new: bool,
    sample: str | None,
    same_person: bool,
    answers: list[tuple[str, str]],
) -> None:
    from oncodesk.clinical.interpreting import AS_WHEN_TYPED
    from oncodesk.clinical.readers.formats import read_file
    from oncodesk.workflows import results

    delivery, given = read_file(source), dict(answers)
    preview = results.preview(session, delivery, AS_WHEN_TYPED | given)
    chosen = results.destinations(session, preview, patient_id, sample, as_new, same_person)
    for remark in delivery.remarks:
        note(remark)
    for question in (question for question in preview.reading.questions if question.key not in given):
        taken = preview.reading.answers.get(question.key)
        note(_question_text(question.key, question.text, question.options, taken))
    for whose, patient in chosen.items():
        for remark in preview.filings[whose].remarks(patient):
            note(remark)
    imported = results.store_results(session, preview, chosen)
    own = {line: effect for line, effect in imported.effects.items() if line.whose in chosen}
    saved = sum(effect.changes_record for effect in own.values())
    left_out = [(line, effect) for line, effect in own.items() if effect.action is results.Action.NONE]
    people = ", ".join(patient.name_and_id for patient in imported.patients)
    listed = [
        f"  {results.shown(line.record) if line.record else line.as_sent}: {effect.text}"
        for line, effect in own.items()
        if line.record or not line.sent.fault
    ]
    answer(
        {
            "patients": [patient.id for patient in imported.patients],
            "imported": int(saved > 0),
            "already_present": int(saved == 0),
            "skipped": 0,
            "results_saved": saved,
            "results_left_out": [
                {"where": x.sent.where, "sent": x.as_sent, "reason": e.text} for x, e in left_out
            ],
            "questions": list(map(vars, preview.reading.unanswered)),
        },
        "\n".join([f"{people}: {saved} results saved, {len(left_out)} left out.", *listed]),
    )


def _import_disc(session: "Session", source: Path, patient_id: str | None, as_new: bool) -> None:
    from oncodesk.workflows import importing

    with closing(importing.preview(session, source)) as preview:
        chosen = importing.destinations(preview, patient_id, as_new, session)
        imported = importing.store_disc(session, preview, chosen)
    for arrival, patient in chosen.items():
        for remark in arrival.filing.remarks(patient):
            note(remark)
    for skipped in imported.skipped:
        if skipped.is_fault:
            note(f"Not imported: {skipped.path} is {skipped.reason}.")
    if not preview.has_usable_ct:
        note(importing.NO_CT)
    people = ", ".join(patient.name_and_id for patient in imported.patients)
    answer(
        {
            "patients": [patient.id for patient in imported.patients],
            "imported": imported.files,
            "already_present": imported.already_present,
            "skipped": len(imported.skipped),
            "skipped_files": [
                {"path": skipped.path, "reason": skipped.reason} for skipped in imported.skipped
            ],
        },
        f"{people}: {imported.files} files imported, {imported.already_present} already present, "
        f"{len(imported.skipped)} skipped.",
    )


@click.command()
@patient_id_argument
@click.option("--out", required=True, type=Path, help="A new or empty folder, or a disc image: FILE.iso.")
@click.option("--anonymise", "--anonymize", is_flag=True, help="Remove the identity, and what may show it.")
@signed_in
def export_command(session: "Session", patient_id: str, out: Path, anonymise: bool) -> None:
    """Write a patient's images, outlines and signed reports as DICOM."""
    from oncodesk.workflows import exporting, patients

    sent = exporting.export(session, patients.find(session, patient_id).key, out, anonymise)
    for remark in sent.remarks:
        note(remark)
    answer(
        {"out": out, "files": sent.files, "pseudonym": sent.pseudonym, "left_out": sent.left_out},
        f"{sent.files} files written to {out}.",
    )
