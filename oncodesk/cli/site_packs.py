"""Commands about a store's own packs, cohorts and follow-up."""

from pathlib import Path

import click

from oncodesk.cli.access import signed_in
from oncodesk.cli.output import answer, columns
from oncodesk.records.learning import SitePack
from oncodesk.records.problems import Refusal
from oncodesk.workflows import follow_up
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import approval, library
from oncodesk.workflows.site_packs.library import Version

fingerprint_argument = click.argument("fingerprint")


@click.command()
@signed_in
def follow_up_command(session: Session) -> None:
    """List the patients whose follow-up is overdue."""
    session.log("list patients")
    found = [
        {
            "id": x.patient.id,
            "name": x.patient.display_name,
            "last_contact": x.last_contact,
            "days_overdue": x.days,
        }
        for x in follow_up.overdue(session)
    ]
    table = columns([["ID", "Name", "Last contact", "Days overdue"], *(list(x.values()) for x in found)])
    answer({"overdue": found}, table if found else "Nobody's follow-up is overdue.")


@click.group()
def pack_command() -> None:
    """The store's own packs. FINGERPRINT is as `pack list` prints it."""


@pack_command.command("list")
@signed_in
def list_packs(session: Session) -> None:
    """Every version, and which is in use."""
    versions = library.versions(session)
    used = library.among(versions).values()
    found = [
        {
            "fingerprint": version.pack.fingerprint,
            "question": version.question,
            "version": version.pack.manifest.version,
            "origin": version.record.origin if version.record else "bundled",
            "state": version.state(used),
            "grade": version.as_used.manifest.grade,
        }
        for version in sorted(versions, key=lambda version: version.question)
    ]
    answer({"packs": found}, columns(list(each.values()) for each in found))


@pack_command.command("import")
@click.argument("path", type=Path)
@signed_in
def import_pack(session: Session, path: Path) -> None:
    """Check a pack and add it, to wait for approval."""
    from oncodesk.workflows.site_packs import sharing

    checked = sharing.check_pack(path)
    record, fingerprint = sharing.import_pack(session, checked), checked.pack.fingerprint
    answer({"fingerprint": fingerprint, "question": record.question}, f"{fingerprint} waits for approval.")


@pack_command.command("export")
@fingerprint_argument
@click.option("--out", type=Path, required=True, metavar="FILE.zip")
@signed_in
def export_pack(session: Session, fingerprint: str, out: Path) -> None:
    """Save a pack as one file."""
    from oncodesk.workflows.site_packs import sharing

    shared = sharing.export_pack(session, _version(session, fingerprint), _new(out))
    answer({"fingerprint": shared, "path": out}, f"Saved {shared} as {out}.")


@pack_command.command("report")
@fingerprint_argument
@click.option("--out", type=Path, required=True, metavar="FILE.pdf")
@signed_in
def report_pack(session: Session, fingerprint: str, out: Path) -> None:
    """Save a pack's model report."""
    from oncodesk.workflows.site_packs.model_report import save_model_report

    save_model_report(session, _version(session, fingerprint), _new(out))
    answer({"path": out}, f"Saved {out}.")


@pack_command.command("approve")
@fingerprint_argument
@signed_in
def approve_pack(session: Session, fingerprint: str) -> None:
    """Put a pack on patients' cards."""
    record = _record(session, fingerprint)
    approval.approve(session, record)
    answer({"fingerprint": fingerprint}, f"{fingerprint} now answers {record.question}.")


@pack_command.command("withdraw")
@fingerprint_argument
@signed_in
def withdraw_pack(session: Session, fingerprint: str) -> None:
    """Go back to the pack that was in use before this one."""
    approval.withdraw(session, _record(session, fingerprint))
    answer({"fingerprint": fingerprint}, f"{fingerprint} is withdrawn.")


def _version(session: Session, fingerprint: str) -> Version:
    for version in reversed(library.versions(session)):
        if version.pack.fingerprint == fingerprint.lower():
            return version
    raise Refusal(f"No pack here has the fingerprint {fingerprint}. See `oncodesk pack list`.")


def _record(session: Session, fingerprint: str) -> SitePack:
    if record := _version(session, fingerprint).record:
        return record
    raise Refusal("A bundled pack is in use whenever no other for its question is approved.")


def _new(path: Path) -> Path:
    if path.exists():
        raise Refusal(f"{path} already exists. Choose a new name.")
    return path
