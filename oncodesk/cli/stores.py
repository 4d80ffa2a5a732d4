"""Creating a store and looking after it."""

from pathlib import Path

import click

from oncodesk.cli.access import ask_recovery_key, credentials, signed_in, store_folder
from oncodesk.cli.output import answer, json_option, store_option
from oncodesk.records.problems import Refusal
from oncodesk.records.site import Damage
from oncodesk.workflows import locations, upkeep
from oncodesk.workflows.session import Session, create_store


@click.command()
@json_option
@store_option
def init_command() -> None:
    """Create the store and its first administrator."""
    folder = store_folder()
    recovery_key = create_store(folder, *credentials(new=True))
    answer(
        {"store": folder, "recovery_key": recovery_key},
        f"Created the store in {folder}.\n\nRecovery key: {recovery_key}\n\n{upkeep.RECOVERY_ADVICE}",
    )


@click.command()
@json_option
@store_option
def demo_command() -> None:
    """Create a separate store of synthetic patients: in an empty --store, or beside the real one."""
    from oncodesk.workflows.demo import ensure_demo
    from oncodesk.workflows.session import is_demo

    named = click.get_current_context().meta.get("store")
    is_free = named and (not locations.has_store(named) or is_demo(named))
    folder = ensure_demo(named if named and is_free else locations.demo_folder(store_folder()))
    answer(
        {"store": folder, "user": locations.DEMO_USER, "password": locations.DEMO_PASSWORD},
        f"The demo store is in {folder}. It needs no password:\n  oncodesk list --store {folder}",
    )


@click.command()
@click.option("--out", type=Path, required=True, help="The backup file, best on another disk.")
@signed_in
def backup_command(session: Session, out: Path) -> None:
    """Write an encrypted backup, and read it back."""
    _conclude({"backup": out}, f"Wrote {out} and read it back.", upkeep.back_up(session, out))


@click.command()
@click.argument("file", type=Path)
@click.option("--recovery-key", "by_recovery_key", is_flag=True, help="Unlock with the recovery key.")
@json_option
@store_option
def restore_command(file: Path, by_recovery_key: bool) -> None:
    """Restore a backup into a store folder that is empty. An existing store is never overwritten."""
    folder = store_folder()
    user, secret = (None, ask_recovery_key()) if by_recovery_key else credentials()
    _conclude(
        {"store": folder}, f"Restored the store in {folder}.", upkeep.restore(file, folder, user, secret)
    )


@click.command()
@signed_in
def verify_command(session: Session) -> None:
    """Check the database, the audit log and every file. Exits 1 on any damage."""
    _conclude({}, "Checked the database, the audit log and every file.", upkeep.verify(session))


def _conclude(document: dict[str, object], done: str, damage: list[Damage]) -> None:
    answer(document | {"ok": not damage, "damage": list(map(vars, damage))}, done)
    if damage:
        raise Refusal("\n".join(["The store is damaged.", *map(str, damage)]))
