"""The SQLCipher database and its schema version."""

import errno
import re
from pathlib import Path
from typing import Any

import sqlalchemy as sa
import sqlcipher3

from oncodesk.records.problems import Refusal
from oncodesk.store.disk import write_failure

FILE_NAME = "records.db"
REVISIONS = ("0001", "0002")
"""Every migration, oldest first. Listed here so that opening a current store need not load Alembic."""
BUSY_SECONDS = 30
BUSY = "Another OncoDesk program is keeping the store busy. Try again."

_PRAGMAS = (
    # A later SQLCipher may have other defaults, under which no existing store would open.
    "cipher_compatibility = 4",
    "cipher_log_level = NONE",
    "journal_mode = DELETE",
    # Unlike FULL, this also waits until the journal's removal, which is the commit, is on the disk.
    "synchronous = EXTRA",
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",
    "cache_size = -65536",
)
_ERRNO_OF = {"SQLITE_FULL": errno.ENOSPC, "SQLITE_READONLY": errno.EROFS, "SQLITE_CANTOPEN": errno.EACCES}


def connect(folder: Path, key: bytes) -> sa.Engine:
    def open_connection() -> Any:
        # SQLite takes a Windows share as part of the path, not as the URI's host.
        address = re.sub("^file://(?!/)", "file:////", f"{(folder / FILE_NAME).resolve().as_uri()}?mode=rw")
        connection = sqlcipher3.connect(
            address, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        for pragma in (f"key = \"x'{key.hex()}'\"", *_PRAGMAS):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    engine = sa.create_engine(
        "sqlite://",
        module=sqlcipher3.dbapi2,
        creator=open_connection,
        poolclass=sa.QueuePool,
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # The driver would begin only before a write, which leaves reads and migrations outside.
        connection.exec_driver_sql("BEGIN")

    @sa.event.listens_for(engine, "handle_error")
    def explain(context: sa.engine.ExceptionContext) -> None:
        if refusal := _explained(folder, context.original_exception):
            raise refusal

    return engine


def _explained(folder: Path, error: BaseException) -> Refusal | None:
    name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    if name == "SQLITE_BUSY":
        return Refusal(BUSY)
    if name in ("SQLITE_CORRUPT", "SQLITE_NOTADB") or not (folder / FILE_NAME).exists():
        return Refusal(f"The database in {folder} is damaged or missing. Restore a backup.")
    if name in (*_ERRNO_OF, "SQLITE_IOERR"):
        return write_failure(folder, _ERRNO_OF.get(name), "the disk is full or failing")
    return None


def revision_of(connection: sa.Connection) -> str:
    return str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())


def migrate(connection: sa.Connection) -> None:
    """To the newest schema, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "oncodesk.store:migrations")
    command.upgrade(config, REVISIONS[-1])
