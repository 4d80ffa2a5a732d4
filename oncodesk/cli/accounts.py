"""Accounts, settings and the audit log."""

from pathlib import Path

import click

from oncodesk.cli.access import ask, ask_recovery_key, signed_in, store_folder
from oncodesk.cli.output import answer, columns, json_option, store_option
from oncodesk.clinical.dates import parse_date
from oncodesk.records.problems import Refusal
from oncodesk.records.site import PAPERS, UserRole
from oncodesk.workflows import administration
from oncodesk.workflows.session import Session, recover

_ROLES = click.Choice([str(role) for role in UserRole])


def _new_password() -> str:
    return ask("ONCODESK_NEW_PASSWORD", "A new password", secret=True, twice=True)


def _answer_with_accounts(session: Session) -> None:
    accounts = administration.list_accounts(session)
    lines = ([account.name, account.role, "disabled" * account.disabled] for account in accounts)
    answer({"users": list(map(vars, accounts))}, columns(lines))


@click.group()
def user_command() -> None:
    """Manage accounts. A new password is asked for, or read from ONCODESK_NEW_PASSWORD."""


@user_command.command("list")
@signed_in
def list_users(session: Session) -> None:
    """List the accounts."""
    _answer_with_accounts(session)


@user_command.command("add")
@click.argument("name")
@click.option("--role", type=_ROLES, default="clinician", show_default=True)
@signed_in
def add_user(session: Session, name: str, role: str) -> None:
    """Add an account."""
    administration.add_account(session, name, _new_password(), UserRole(role))
    _answer_with_accounts(session)


@user_command.command("role")
@click.argument("name")
@click.argument("role", type=_ROLES)
@signed_in
def set_role(session: Session, name: str, role: str) -> None:
    """Change an account's role."""
    administration.set_role(session, name, UserRole(role))
    answer({"name": name, "role": role}, f"{name} now has the {role} role.")


@user_command.command("disable")
@click.argument("name")
@signed_in
def disable_user(session: Session, name: str) -> None:
    """Disable an account. Resetting its password brings it back."""
    administration.disable_account(session, name)
    answer({"name": name, "disabled": True}, f"{name} is disabled.")


@user_command.command("reset")
@click.argument("name")
@signed_in
def reset_password(session: Session, name: str) -> None:
    """Give someone else a new password."""
    administration.reset_password(session, name, _new_password())
    answer({"name": name}, f"{name} has a new password.")


@user_command.command("password")
@signed_in
def change_password(session: Session) -> None:
    """Change your own password."""
    administration.change_password(session, _new_password())
    answer({"name": session.user}, "Your password is changed.")


@click.command()
@click.argument("name")
@json_option
@store_option
def recover_command(name: str) -> None:
    """With the recovery key, make NAME an administrator with a new password."""
    recover(store_folder(), ask_recovery_key(), name, _new_password())
    answer({"name": name}, f"{name} is an administrator, and can sign in with the new password.")


@click.command()
@click.option("--hospital", help="The name on reports.")
@click.option("--logo", type=Path, help="A PNG or JPEG for reports.")
@click.option("--paper", type=click.Choice(PAPERS, case_sensitive=False))
@click.option("--conventional-units/--si-units", default=None)
@click.option("--idle-minutes", type=int, help="Until the window locks.")
@click.option("--backup-every-days", type=int, help="Until the backup reminder.")
@signed_in
def settings_command(session: Session, logo: Path | None, **options: object) -> None:
    """Show or change this store's settings."""
    changes = {name: value for name, value in options.items() if value is not None}
    if logo:
        changes["logo_png_base64"] = administration.read_logo(logo)
    if changes:
        administration.change_settings(session, **changes)
    settings = dict(vars(session.settings))
    settings["logo"] = bool(settings.pop("logo_png_base64"))
    answer(settings, columns(settings.items()))


@click.command()
@click.option("--user", default="")
@click.option("--action", default="", help="Any part of the action's name.")
@click.option("--patient", default="", metavar="ID")
@click.option("--since", metavar="DATE")
@click.option("--until", metavar="DATE")
@click.option("--out", type=Path, help="Write a CSV file.")
@signed_in
def audit_command(
    session: Session,
    user: str,
    action: str,
    patient: str,
    since: str | None,
    until: str | None,
    out: Path | None,
) -> None:
    """Show or export the audit log."""
    first, last = (parse_date(day) if day else None for day in (since, until))
    wanted = administration.AuditFilter(user, action, patient, first, last)
    if out:
        if out.exists() and out.suffix.lower() != ".csv":
            raise Refusal(f"{out} exists and is not a CSV file, so it has not been replaced.")
        count = administration.export_audit(session, wanted, out)
        answer({"file": out, "exported": count}, f"Wrote {count} entries to {out}.")
    else:
        entries = administration.audit_entries(session, wanted)
        ids = administration.patient_ids(session, entries)
        lines = ((vars(x) | {"patient_key": ids.get(x.patient_key, x.patient_key)}).values() for x in entries)
        answer({"entries": list(map(vars, entries))}, columns(lines) or "No entry matches.")
