"""Accounts. The role is in the database; the password exists only as a slot in the keyring.

Call the changing functions inside `Store.writing`, whose lock also guards the keyring.
"""

import sqlalchemy as sa

from oncodesk.records.problems import Refusal
from oncodesk.records.site import Account, UserRole
from oncodesk.store.failed_sign_ins import FailedSignIns
from oncodesk.store.keyring import Keyring, account_key
from oncodesk.store.store import Store
from oncodesk.store.tables import accounts

MIN_PASSWORD_LENGTH = 8
MAX_NAME_LENGTH = 64
_ACCOUNT = sa.select(accounts.c.name, accounts.c.role, accounts.c.disabled)


def everyone(db: sa.Connection) -> list[Account]:
    return [Account(*row) for row in db.execute(_ACCOUNT.order_by(accounts.c.name))]


def active(db: sa.Connection, slot: str) -> Account:
    row = db.execute(_ACCOUNT.where(accounts.c.slot == slot, ~accounts.c.disabled)).first()
    if row is None:
        raise Refusal("This account has been disabled. Ask an administrator.")
    return Account(*row)


def add(store: Store, db: sa.Connection, name: str, password: str, role: UserRole) -> None:
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable() and name[0].isalnum()):
        raise Refusal(
            f"A user name starts with a letter or digit and has up to {MAX_NAME_LENGTH} characters."
        )
    slot = Keyring.read(store.folder).slot_of(name)
    if db.scalar(sa.select(accounts.c.name).where(accounts.c.slot == slot)):
        raise Refusal(f"There is already an account called {name}.")
    db.execute(accounts.insert().values(slot=slot, name=name, role=role, disabled=False))
    set_password(store, db, name, password)


def set_password(store: Store, db: sa.Connection, name: str, password: str) -> None:
    """This also brings a disabled account back."""
    if len(password) < MIN_PASSWORD_LENGTH:
        raise Refusal(f"A password needs at least {MIN_PASSWORD_LENGTH} characters.")
    if account_key(password) == account_key(name):
        raise Refusal("A password cannot be the user name.")
    ring = Keyring.read(store.folder)
    _update(db, ring, name, disabled=False)
    ring.wrap(ring.slot_of(name), password, store.key)
    ring.save()
    FailedSignIns(store.folder).settle(ring.slot_of(name), 0)  # the guesses were at the old password


def reinstate(store: Store, db: sa.Connection, name: str, password: str) -> None:
    """As an administrator, whether or not the account exists."""
    if account_key(name) in (account_key(account.name) for account in everyone(db)):
        set_role(store, db, name, UserRole.ADMINISTRATOR)
        set_password(store, db, name, password)
    else:
        add(store, db, name, password, UserRole.ADMINISTRATOR)


def set_role(store: Store, db: sa.Connection, name: str, role: UserRole) -> None:
    _update(db, Keyring.read(store.folder), name, role=role)


def disable(store: Store, db: sa.Connection, name: str) -> None:
    """The slot goes too, so that the old password no longer unwraps the store's key."""
    ring = Keyring.read(store.folder)
    _update(db, ring, name, disabled=True)
    ring.remove(ring.slot_of(name))
    ring.save()


def _update(db: sa.Connection, ring: Keyring, name: str, **values: object) -> None:
    if not db.execute(accounts.update().where(accounts.c.slot == ring.slot_of(name)).values(values)).rowcount:
        raise Refusal(f"There is no account called {name}.")
    if not any(account.role is UserRole.ADMINISTRATOR and not account.disabled for account in everyone(db)):
        raise Refusal(f"{name} is the last administrator. Make someone else an administrator first.")
