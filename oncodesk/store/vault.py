"""Encrypted files. Each has its own random key, which only the database knows.

A file is a run of chunks: four bytes of length, then AES-256-GCM with the chunk's number as the nonce.
So a chunk that was edited, moved, dropped or taken from another file does not open.
"""

import os
import secrets
import struct
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import IO, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from oncodesk.records.patient import new_key
from oncodesk.records.problems import Refusal
from oncodesk.store.disk import durably, explaining_failure

FOLDER_NAME = "files"
CHUNK_BYTES = 2**20
_LENGTH = struct.Struct(">I")
_TAG_BYTES = 16


class Damaged(Refusal):
    pass


@dataclass(frozen=True)
class Sealed:
    """What the database keeps about a file."""

    key: str
    secret: bytes
    chunks: int
    size: int


class Vault:
    def __init__(self, store_folder: Path) -> None:
        self.folder = store_folder / FOLDER_NAME
        self.written: list[str] = []

    def path(self, key: str) -> Path:
        return self.folder / key

    def write(self, chunks: Iterable[bytes | memoryview]) -> Sealed:
        key, secret, count = new_key(), secrets.token_bytes(32), 0
        cipher = AESGCM(secret)
        with durably(self.path(key)) as file:
            for chunk in chunks:
                file.write(_LENGTH.pack(len(chunk) + _TAG_BYTES))
                file.write(cipher.encrypt(_nonce(count), chunk, None))
                count += 1
            size = file.tell()
        self.written.append(key)
        return Sealed(key, secret, count, size)

    def write_buffer(self, parts: Iterable[memoryview]) -> Sealed:
        """One buffer that arrives in parts, in chunks of one size so that each can be found."""
        return self.write(_even_chunks(parts))

    def chunks(self, sealed: Sealed) -> Iterator[bytes]:
        with self._open(sealed) as file:
            yield from read_chunks(file, sealed)

    def read_buffer(self, sealed: Sealed, into: memoryview) -> None:
        """Decrypt what `write_buffer` wrote, on every core, straight into place."""
        stride = _LENGTH.size + CHUNK_BYTES + _TAG_BYTES
        cipher = AESGCM(sealed.secret)

        def read(numbers: range) -> None:
            scratch = memoryview(bytearray(stride))
            with self._open(sealed) as file:
                for number in numbers:
                    file.seek(number * stride)
                    encrypted = scratch[_LENGTH.size : file.readinto(scratch)]
                    place = into[number * CHUNK_BYTES : (number + 1) * CHUNK_BYTES]
                    _opened(cipher.decrypt_into, number, encrypted, place)

        workers = min(os.cpu_count() or 1, 4)
        share = -(-sealed.chunks // workers)
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(read, (range(sealed.chunks)[n * share : (n + 1) * share] for n in range(workers))))

    def _open(self, sealed: Sealed) -> FileIO:
        path = self.path(sealed.key)
        try:
            if path.stat().st_size != sealed.size:
                raise _damaged()
            return path.open("rb", buffering=0)
        except OSError as error:
            raise Damaged(
                "A file of the store is missing or unreadable. Restore it from a backup."
            ) from error


def _even_chunks(parts: Iterable[memoryview]) -> Iterator[bytes]:
    chunk = b""
    for part in parts:
        while part:
            room = CHUNK_BYTES - len(chunk)
            chunk, part = chunk + part[:room], part[room:]
            if len(chunk) == CHUNK_BYTES:
                yield chunk
                chunk = b""
    if chunk:
        yield chunk


def read_chunks(file: IO[bytes], sealed: Sealed) -> Iterator[bytes]:
    cipher = AESGCM(sealed.secret)
    for number in range(sealed.chunks):
        yield _opened(cipher.decrypt, number, file.read(_next_length(file, sealed)))


def _next_length(file: IO[bytes], sealed: Sealed) -> int:
    header = file.read(_LENGTH.size)
    if len(header) < _LENGTH.size or (length := _LENGTH.unpack(header)[0]) > sealed.size:
        raise _damaged()
    return int(length)


def _opened(
    decrypt: Callable[..., Any], number: int, encrypted: bytes | memoryview, *into: memoryview
) -> Any:
    try:
        return decrypt(_nonce(number), encrypted, None, *into)
    except InvalidTag:
        raise _damaged() from None


def _damaged() -> Damaged:
    return Damaged("A file of the store is damaged or has been swapped. Restore it from a backup.")


def _nonce(number: int) -> bytes:
    return number.to_bytes(12)


class Spool:
    """Holds a disc's files between the preview and the import, so that memory stays small.

    It is nameless, inside the store, and under a key that exists only in this object.
    """

    def __init__(self, store_folder: Path) -> None:
        self._folder = store_folder
        with explaining_failure(store_folder):
            self._file = tempfile.TemporaryFile(dir=store_folder, buffering=0)  # noqa: SIM115
        self._cipher = AESGCM(secrets.token_bytes(32))
        self._lock = threading.Lock()

    def keep(self, data: bytes) -> Callable[[], bytes]:
        with self._lock, explaining_failure(self._folder):
            offset = self._file.seek(0, os.SEEK_END)
            unwritten = memoryview(self._cipher.encrypt(_nonce(offset), data, None))
            length = len(unwritten)
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]

        def read() -> bytes:
            with self._lock:
                self._file.seek(offset)
                encrypted = self._file.read(length)
            return self._cipher.decrypt(_nonce(offset), encrypted, None)

        return read

    def close(self) -> None:
        self._file.close()
