"""A backup is the store's own files, all encrypted already, in one uncompressed ZIP."""

import contextlib
import re
import shutil
import zipfile
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.records.site import Damage
from oncodesk.store import audit, database, keyring
from oncodesk.store.disk import durably
from oncodesk.store.store import Store, locked
from oncodesk.store.vault import FOLDER_NAME, Damaged, Sealed, read_chunks
from oncodesk.store.verify import all_files, named, page_damage

_CORE = (keyring.FILE_NAME, database.FILE_NAME, audit.HEAD_FILE_NAME)
_VAULT_FILE = re.compile(rf"{FOLDER_NAME}/[0-9a-f]+")


def write_backup(store: Store, path: Path, progress: Progress = no_progress) -> list[Damage]:
    """Returns the files that were already damaged in the store. They do not stop the rest being saved."""
    if path.exists() and not _is_backup_of(store, path):
        raise Refusal(f"{path} exists and is not a backup of this store, so it has not been replaced.")
    with durably(path) as file:
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            # Writers wait only while the database is copied; the files that it names never change.
            with locked(store.folder), store.reading() as db:
                damage, files = page_damage(db), all_files(db)
                for name in _CORE:
                    archive.write(store.folder / name, name)
            for done, (_, sealed) in enumerate(files):
                progress(done, 2 * len(files), "Writing the backup")
                if store.vault.path(sealed.key).exists():
                    archive.write(store.vault.path(sealed.key), f"{FOLDER_NAME}/{sealed.key}")
        file.flush()
        damage += _read_back(store, Path(file.name), files, progress)
        if damage and path.exists():
            raise Refusal(
                f"The store is damaged, and {path} may hold the only good copy, so it has not been replaced. "
                f"Keep it, and back up under a new name.\n{damage[0]}"
            )
        return damage


def _read_back(
    store: Store, path: Path, files: list[tuple[str, Sealed]], progress: Progress
) -> Iterator[Damage]:
    try:
        with zipfile.ZipFile(path) as archive:
            for name in _CORE:
                with archive.open(name) as member:
                    while member.read(2**20):  # its checksum is compared at the end
                        pass
            for done, (patient_key, sealed) in enumerate(files):
                progress(len(files) + done, 2 * len(files), "Checking the backup")
                try:
                    with archive.open(f"{FOLDER_NAME}/{sealed.key}") as member:
                        deque(read_chunks(member, sealed), maxlen=0)
                except (KeyError, Damaged):
                    yield named(
                        store, patient_key, Damage("A file was already damaged or missing in the store.")
                    )
    except zipfile.BadZipFile as error:
        raise Refusal(
            f"The backup did not read back as it was written ({error}). Try another disk."
        ) from error


def is_backup(path: Path) -> bool:
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return set(_CORE) <= set(archive.namelist())
    return False


def _is_backup_of(store: Store, path: Path) -> bool:
    with contextlib.suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return keyring.Keyring.read(store.folder).is_of_same_store(archive.read(keyring.FILE_NAME))
    return False


def unpack(path: Path, folder: Path, progress: Progress) -> datetime:
    """Returns when the backup was made."""
    if not is_backup(path):
        raise Refusal(f"{path} is not an OncoDesk backup, or is incomplete.")
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            for done, member in enumerate(members):
                progress(done, len(members), "Restoring")
                is_ours = member.filename in _CORE or _VAULT_FILE.fullmatch(member.filename)
                if not is_ours or member.compress_type != zipfile.ZIP_STORED or member.flag_bits & 1:
                    raise Refusal(f"{path} holds {member.filename}, which OncoDesk did not put there.")
                with archive.open(member) as source, durably(folder / member.filename) as target:
                    shutil.copyfileobj(source, target, 2**20)
            return datetime(*archive.getinfo(database.FILE_NAME).date_time)
    except (zipfile.BadZipFile, EOFError) as error:
        raise Refusal(f"{path} is damaged: {error}.") from error
