"""`keys.json`: the store's one random key, wrapped by each password and by the recovery key."""

import base64
import hashlib
import json
import re
import secrets
import unicodedata
from pathlib import Path
from typing import Any

from argon2.low_level import Type, hash_secret_raw
from cryptography.hazmat.primitives import hashes, keywrap
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from oncodesk.records.problems import Refusal
from oncodesk.store.disk import write_durably

FILE_NAME = "keys.json"
FORMAT = 1
RECOVERY_SLOT = "recovery"
# RFC 9106's second recommendation. Each slot records its own, so these can rise without a migration.
ARGON2_COST = {"time_cost": 3, "memory_cost": 64 * 1024, "parallelism": 4}


class Keyring:
    def __init__(self, folder: Path, content: dict[str, Any]) -> None:
        self._path = folder / FILE_NAME
        self._content = content

    @classmethod
    def new(cls, folder: Path, is_demo: bool) -> "Keyring":
        return cls(folder, {"format": FORMAT, "store": secrets.token_hex(16), "demo": is_demo, "slots": {}})

    @classmethod
    def read(cls, folder: Path) -> "Keyring":
        try:
            content = json.loads((folder / FILE_NAME).read_bytes())
            if content["format"] > FORMAT:
                raise Refusal(f"The store in {folder} was made by a newer OncoDesk. It has not been changed.")
            return cls(folder, {name: content[name] for name in ("format", "store", "demo", "slots")})
        except (FileNotFoundError, NotADirectoryError):
            raise Refusal(f"There is no store in {folder}. Create one with `oncodesk init`.") from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise Refusal(f"{folder / FILE_NAME} cannot be read ({error}). Restore a backup.") from error

    @property
    def is_demo(self) -> bool:
        return bool(self._content["demo"])

    def is_of_same_store(self, other_file: bytes) -> bool:
        return self._content["store"].encode() in other_file

    def slot_of(self, user: str) -> str:
        """So that the file does not list who works here."""
        return hashlib.sha256(f"{self._content['store']}/{account_key(user)}".encode()).hexdigest()[:32]

    def unwrap(self, slot: str, secret: str) -> bytes | None:
        # An unknown name costs as long as a wrong password.
        entry = self._content["slots"].get(slot) or {"salt": "00" * 16, "cost": ARGON2_COST, "key": "00" * 40}
        wrapping = _stretch(secret, bytes.fromhex(entry["salt"]), entry["cost"])
        try:
            return keywrap.aes_key_unwrap(wrapping, bytes.fromhex(entry["key"]))
        except keywrap.InvalidUnwrap:
            return None

    def wrap(self, slot: str, secret: str, store_key: bytes) -> None:
        salt = secrets.token_bytes(16)
        wrapped = keywrap.aes_key_wrap(_stretch(secret, salt, ARGON2_COST), store_key)
        self._content["slots"][slot] = {"salt": salt.hex(), "cost": ARGON2_COST, "key": wrapped.hex()}

    def remove(self, slot: str) -> None:
        self._content["slots"].pop(slot, None)

    def save(self) -> None:
        write_durably(self._path, json.dumps(self._content, indent=1).encode())


def account_key(user: str) -> str:
    """User names ignore case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", user).casefold().split())


def new_recovery_key() -> str:
    return "-".join(re.findall("....", base64.b32encode(secrets.token_bytes(20)).decode()))


def recovery_secret(typed: str) -> str:
    """Base 32 has no 0, 1 or 8, so those are misread letters."""
    return re.sub(r"[\s-]", "", typed).upper().translate(str.maketrans("018", "OIB"))


def subkey(store_key: bytes, purpose: str) -> bytes:
    return HKDF(hashes.SHA256(), 32, salt=None, info=f"oncodesk {purpose}".encode()).derive(store_key)


def _stretch(secret: str, salt: bytes, cost: dict[str, int]) -> bytes:
    text = unicodedata.normalize("NFKC", secret).encode(errors="surrogateescape")
    return hash_secret_raw(text, salt, hash_len=32, type=Type.ID, **cost)
