"""Creating a store, and unlocking one with a password or the recovery key."""

import contextlib
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from oncodesk.records.problems import Refusal
from oncodesk.records.progress import no_progress
from oncodesk.records.site import Settings, UserRole
from oncodesk.store import accounts, database, keyring, tables
from oncodesk.store.disk import PARTIAL_SUFFIX, explaining_failure, sync_folder
from oncodesk.store.failed_sign_ins import FailedSignIns
from oncodesk.store.keyring import RECOVERY_SLOT, Keyring
from oncodesk.store.store import Store, locked
from oncodesk.store.vault import FOLDER_NAME

RECOVERY_USER = "(recovery key)"


@contextlib.contextmanager
def building(folder: Path) -> Iterator[Path]:
    """A private folder that takes `folder`'s place once it is complete."""
    with explaining_failure(folder):
        if (folder / keyring.FILE_NAME).exists():
            raise Refusal(f"There is already a store in {folder}. It has not been changed.")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise Refusal(f"{folder} is not an empty folder. A store needs one of its own.")
        folder = folder.resolve()
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, ".", folder.parent))
    try:
        with explaining_failure(folder):
            (draft / FOLDER_NAME).mkdir(0o700)
            yield draft
            if folder.exists():
                folder.rmdir()
            draft.rename(folder)
            sync_folder(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def create(folder: Path, user: str, password: str) -> str:
    """A new store with its first administrator. Returns the recovery key, which is kept nowhere."""
    with building(folder) as draft:
        return initialise(draft, user, password)


def initialise(draft: Path, user: str, password: str, is_demo: bool = False) -> str:
    recovery_key = keyring.new_recovery_key()
    with contextlib.closing(Store(draft, secrets.token_bytes(32))) as store:
        ring = Keyring.new(draft, is_demo)
        ring.wrap(RECOVERY_SLOT, keyring.recovery_secret(recovery_key), store.key)
        ring.save()
        (draft / database.FILE_NAME).touch(0o600)
        with store.engine.begin() as db:
            database.migrate(db)
            db.execute(tables.settings.insert().values(content=Settings()))
        store.audit.write_head(0, "")
        with store.writing(user.strip(), "create store") as db:
            accounts.add(store, db, user, password, UserRole.ADMINISTRATOR)
    return recovery_key


def unlock(folder: Path, user: str | None, secret: str) -> tuple[Store, str]:
    """With no user, `secret` is the recovery key. Returns the store and the name that the audit log uses."""
    ring = Keyring.read(folder)
    slot = RECOVERY_SLOT if user is None else ring.slot_of(user)
    with locked(folder):
        failures = FailedSignIns(folder)
        failures.require_wait_over(slot)
        key = ring.unwrap(slot, keyring.recovery_secret(secret) if user is None else secret)
        if key is None:
            failures.add(slot)
            raise Refusal(
                "The recovery key is wrong." if user is None else "The user name or password is wrong."
            )
    store = Store(folder, key)
    try:
        _bring_up_to_date(store)
        with store.reading() as db:
            name = RECOVERY_USER if user is None else accounts.active(db, slot).name
        with store.writing(name, "sign in") as db:
            failures = FailedSignIns(folder)
            _log_failures(store, db, failures)
        with locked(folder):
            FailedSignIns(folder).settle(slot, len(failures.queue))
    except BaseException:
        store.close()
        raise
    return store, name


def _log_failures(store: Store, db: sa.Connection, failures: FailedSignIns) -> None:
    names = {row.slot: row.name for row in db.execute(sa.select(tables.accounts))} | {
        RECOVERY_SLOT: RECOVERY_USER
    }
    for slot, moment in failures.queue:
        user = names.get(slot, "(unknown user)")
        store.audit.append(db, user, "failed sign-in", time=datetime.fromtimestamp(moment, UTC))


def _bring_up_to_date(store: Store) -> None:
    with store.reading() as db:
        revision = database.revision_of(db)
    if revision not in database.REVISIONS:
        raise Refusal(f"The store in {store.folder} was made by a newer OncoDesk. It has not been changed.")
    if revision != database.REVISIONS[-1]:
        from oncodesk.store.backup import write_backup
        from oncodesk.store.verify import verify

        path = store.folder / f"before-migration-{revision}.backup"
        # One that an interrupted migration left may be the only good copy of a damaged store.
        if not (path.exists() and verify(store, no_progress)):
            path.unlink(missing_ok=True)
            write_backup(store, path)
        with locked(store.folder), store.engine.begin() as db:
            database.migrate(db)
