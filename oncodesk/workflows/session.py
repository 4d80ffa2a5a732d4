"""A signed-in user. Every workflow on the store goes through one, so roles and audit hold everywhere."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from oncodesk.records.problems import Refusal
from oncodesk.records.site import Settings, UserRole
from oncodesk.store import accounts, opening, rows
from oncodesk.store.keyring import Keyring
from oncodesk.store.settings import read_settings
from oncodesk.store.store import Store
from oncodesk.workflows.site_settings import Site, current_site


class Session:
    def __init__(self, store: Store, user: str, site: Site) -> None:
        self.store = store
        self.user = user
        self.site = site
        keyring = Keyring.read(store.folder)
        self.is_demo = keyring.is_demo
        self._slot = keyring.slot_of(user)
        self.at_close = ExitStack()
        """For work that must stop before the store is closed."""

    @property
    def role(self) -> UserRole:
        """Read afresh each time: an administrator may have changed it from another program."""
        with self.store.reading() as db:
            return accounts.active(db, self._slot).role

    @property
    def can_edit(self) -> bool:
        return self.role.includes(UserRole.CLINICIAN)

    @property
    def settings(self) -> Settings:
        with self.store.reading() as db:
            return replace(read_settings(db), **self.site.fixed)

    def require(self, needed: UserRole, action: str) -> None:
        if not (role := self.role).includes(needed):
            raise Refusal(f"{self.user} has the {role} role. To {action} takes the {needed} role.")

    @contextmanager
    def changing(
        self, action: str, patient_key: str = "", detail: str = "", needs: UserRole = UserRole.CLINICIAN
    ) -> Iterator[sa.Connection]:
        self.require(needs, action)
        with self.store.writing(self.user, action, patient_key, detail) as db:
            yield db

    @contextmanager
    def editing(self, patient_key: str, action: str, detail: str = "") -> Iterator[sa.Connection]:
        """A change to the record of a patient who is still there."""
        with self.changing(action, patient_key, detail) as db:
            rows.touch(db, patient_key)
            yield db

    def log(
        self, action: str, patient_key: str = "", detail: str = "", needs: UserRole = UserRole.READ_ONLY
    ) -> None:
        """For what changes nothing but must be on record, such as a view or a print."""
        with self.changing(action, patient_key, detail, needs):
            pass

    def close(self) -> None:
        self.at_close.close()
        self.store.close()


def create_store(folder: Path, user: str, password: str) -> str:
    """Returns the recovery key."""
    return opening.create(folder, user, password)


def is_demo(folder: Path) -> bool:
    return Keyring.read(folder).is_demo


def sign_in(folder: Path, user: str, password: str) -> Session:
    site = current_site()
    return Session(*opening.unlock(folder, user, password), site)


def recover(folder: Path, recovery_key: str, user: str, new_password: str) -> None:
    """When every password is lost: make `user` an administrator with a new password."""
    store, name = opening.unlock(folder, None, recovery_key)
    try:
        with store.writing(name, "recover account", detail=user) as db:
            accounts.reinstate(store, db, user, new_password)
    finally:
        store.close()
