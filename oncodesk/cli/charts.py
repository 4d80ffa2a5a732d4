"""Commands that read and add to the patients' charts."""

from datetime import date
from pathlib import Path

import click

from oncodesk.cli.access import signed_in
from oncodesk.cli.arguments import POINT, name_and_value, patient_id_argument
from oncodesk.cli.output import answer, columns, note
from oncodesk.clinical.dates import parse_past_date
from oncodesk.records.chart import Chart
from oncodesk.records.imaging import Organ, Point, Role, Series, Side
from oncodesk.records.problems import Refusal
from oncodesk.records.site import UserRole
from oncodesk.workflows import patients, recording
from oncodesk.workflows.session import Session


def _open(session: Session, patient_id: str) -> Chart:
    return patients.open_chart(session, patients.find(session, patient_id).key)


def _series_cells(series: Series) -> list[str]:
    images = f"{series.images} image{'s' * (series.images > 1)}" if series.images else ""
    return [f"  {series.date or 'undated'}", series.title, images, series.uid]


@click.command()
@signed_in
def list_command(session: Session) -> None:
    """List the patients and their series."""
    everyone = patients.everyone(session)
    found = [
        {
            "id": patient.id,
            "name": patient.display_name,
            "synthetic": patient.synthetic,
            "series": [
                {"uid": s.uid, "study": s.study_uid, "modality": s.modality, "images": s.images}
                for s in series
            ],
        }
        for patient, series in everyone
    ]
    text = "\n".join(f"{p.name_and_id}\n{columns(map(_series_cells, own))}".rstrip() for p, own in everyone)
    answer({"patients": found}, text or "There are no patients yet. Add one with `oncodesk import`.")


@click.command()
@patient_id_argument
@click.argument("pairs", nargs=-1, required=True, metavar="NAME=VALUE...", callback=name_and_value)
@click.option("--date", "day", metavar="DATE", help="When the values were taken. Today if left out.")
@signed_in
def record_command(session: Session, patient_id: str, pairs: list[tuple[str, str]], day: str | None) -> None:
    """Save clinical, laboratory or genomic values: all of them, or none."""
    taken = parse_past_date(day) if day else date.today()
    patient = patients.find(session, patient_id)
    recording.record(session, patient.key, pairs, taken)
    names = [name for name, _ in pairs]
    answer(
        {"patient": patient_id, "date": taken, "recorded": names},
        f"{patient.name_and_id}: recorded {', '.join(names)} on {taken}.",
    )


@click.command()
@patient_id_argument
@click.option("--at", type=POINT, help="A point inside the tumour, in patient millimetres.")
@click.option("--roi", metavar="NAME", help="Take this outline from the disc instead.")
@click.option("--series", "uid", metavar="UID", help="The best CT if left out.")
@click.option("--mask", type=Path, help="A NIfTI mask that was drawn on this scan.")
@click.option("--role", type=click.Choice([str(role) for role in Role]), default="primary", show_default=True)
@click.option(
    "--organ", type=click.Choice([str(organ) for organ in Organ]), default="lung", show_default=True
)
@click.option("--side", type=click.Choice(["left", "right"]), help="Read from the scan if left out.")
@signed_in
def outline_command(
    session: Session,
    patient_id: str,
    at: Point | None,
    roi: str | None,
    mask: Path | None,
    uid: str | None,
    role: str,
    organ: str,
    side: str | None,
) -> None:
    """Outline a lesion and save it."""
    from oncodesk.report.summary import size_text
    from oncodesk.workflows.outlining import add_lesion

    sources = [source for source in (at, roi, mask) if source]
    if len(sources) != 1:
        raise click.UsageError("Give one of --at, --roi and --mask.")
    chart = _open(session, patient_id)
    lesion = add_lesion(session, chart, uid, sources[0], Organ(organ), Role(role), Side(side or "unstated"))
    assert lesion.size
    series = chart.series_of(lesion)
    answer(
        {"lesion": lesion.name, "side": lesion.side, "mean_hu": lesion.mean_hu} | vars(lesion.size),
        f"{chart.patient.name_and_id}, {series.title}, {series.date or 'undated'}\n"
        f"{lesion.name}, {lesion.site.lower()}: {size_text(lesion)}. {lesion.provenance}.",
    )


@click.command()
@patient_id_argument
@signed_in
def assess_command(session: Session, patient_id: str) -> None:
    """Ask every pack about a patient, and save the answers."""
    from oncodesk.cli.results import result_text
    from oncodesk.workflows.assessing import assess
    from oncodesk.workflows.explaining import subject_of

    session.require(UserRole.CLINICIAN, "save an assessment")
    chart = _open(session, patient_id)
    assessments = assess(session, chart)
    results = [
        a.result.model_dump(mode="json") | {"lesion": a.question.lesion and a.question.lesion.name}
        for a in assessments
    ]
    texts = (result_text(a.question.pack.manifest, a.result, subject_of(a.question)) for a in assessments)
    answer({"results": results}, "\n\n".join([chart.patient.name_and_id, *texts]))


@click.command()
@patient_id_argument
@click.option("--out", type=Path, required=True, metavar="FILE.pdf")
@click.option("--comment", help="The clinician's comment, in place of the one saved in the window.")
@click.option("--sign", is_flag=True, help="Freeze it in the store. Without this it is a draft.")
@click.option("--version", type=int, help="Reprint this signed version.")
@click.option("--for-patient", is_flag=True, help="One page in plain words.")
@signed_in
def report_command(
    session: Session,
    patient_id: str,
    out: Path,
    comment: str | None,
    sign: bool,
    version: int | None,
    for_patient: bool,
) -> None:
    """Write the risk report as a PDF."""
    from oncodesk.workflows import reporting

    if sign + (version is not None) + for_patient > 1:
        raise click.UsageError("Give only one of --sign, --version and --for-patient.")
    chart = _open(session, patient_id)
    if version is not None:
        signed = next((report for report in reversed(chart.reports) if report.version == version), None)
        if signed is None:
            raise Refusal(f"{patient_id} has no signed report with version {version}.")
        report = reporting.reprint(session, chart.patient.key, signed)
    elif sign:
        report = reporting.sign(session, chart.patient.key, comment)
        assert report.signed
        note(f"Signed as version {report.signed.version}.")  # it stays signed if the file cannot be written
    else:
        report = reporting.draft(session, chart, comment, for_patient)
    reporting.save_pdf(session, report, out)
    answer({"file": out, "version": report.signed and report.signed.version}, f"Wrote {out}.")
