"""A pack on disk: a folder, or the same as one zip file."""

from __future__ import annotations

import hashlib
import io
import json
import lzma
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import TypeAdapter, ValidationError

from oncodesk.packs.manifest import Input, Manifest
from oncodesk.packs.wrapping import WRAPPED, Wrapper
from oncodesk.records.problems import Refusal

MANIFEST = "pack.json"
LARGEST_FILE_MIB = 512
LARGEST_MANIFEST_MIB = 8
_CHECKSUM = "checksum"
_READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_OBJECT = TypeAdapter(dict[str, Any])


@dataclass(frozen=True, eq=False)
class Model:
    """The part of a pack that scores. Each fold of a cross-validation has one, and no evidence."""

    inputs: list[Input]
    parameters: dict[str, Any]
    """Plain JSON values: `Manifest.model`."""
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Pack:
    manifest: Manifest
    files: Mapping[str, bytes]
    as_made: Pack | None = None
    """Where this is a copy with a hospital's own evidence added."""

    @cached_property
    def digest(self) -> str:
        """Covers the files too, through their hashes in the manifest."""
        return sha256(self.manifest.model_dump_json(exclude_defaults=True).encode())

    @property
    def fingerprint(self) -> str:
        """Short enough to compare by eye."""
        return (self.as_made or self).digest[:12]

    @cached_property
    def model(self) -> Model:
        return Model(self.manifest.inputs, self.manifest.model, self.files)


@dataclass(frozen=True, eq=False)
class CheckedFiles(Mapping[str, bytes]):
    """A pack's files, read only when they are needed and checked against their hashes then."""

    path: Path
    hashes: Mapping[str, str]

    def __getitem__(self, name: str) -> bytes:
        expected = self.hashes[name]
        content = _read(self.path, name)
        if sha256(content) != expected:
            raise Refusal(f"The pack {self.path.name} is damaged: {name} has changed since it was trained.")
        return content

    def __iter__(self) -> Iterator[str]:
        return iter(self.hashes)

    def __len__(self) -> int:
        return len(self.hashes)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def load_pack(path: Path) -> Pack:
    try:
        fields = _OBJECT.validate_json(_read(path, MANIFEST).removeprefix(BOM_UTF8))
        checksum = fields.pop(_CHECKSUM, None)
        if fields.get("method") == WRAPPED and "evidence" not in fields:
            manifest = Wrapper.model_validate(fields).manifest(lambda name: sha256(_read(path, name)))
        else:
            manifest = Manifest.model_validate(fields)
    except ValidationError as error:
        raise Refusal(f"The pack {path.name} has an invalid {MANIFEST}: {first_fault(error)}.") from None
    if checksum is not None and checksum != _checksum(fields):
        raise Refusal(f"The pack {path.name} is damaged: {MANIFEST} has changed since it was written.")
    return Pack(manifest, CheckedFiles(path, manifest.files))


def _checksum(fields: dict[str, Any]) -> str:
    """Of the values, so that other spacing or line endings do not change it."""
    return sha256(json.dumps(fields, sort_keys=True).encode())


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))


def write_pack(pack: Pack, path: Path) -> None:
    """As a zip file where `path` ends in `.zip`, else as a folder."""
    try:
        if path.suffix.lower() == ".zip":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(zipped(pack))
        else:
            path.mkdir(parents=True, exist_ok=True)
            for name, content in _contents(pack).items():
                (path / name).write_bytes(content)
    except OSError as error:
        raise Refusal(f"The pack cannot be written to {path}: {error.strerror}.") from None


def zipped(pack: Pack) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in _contents(pack).items():
            archive.writestr(name, content)
    return file.getvalue()


def _contents(pack: Pack) -> dict[str, bytes]:
    """The manifest goes last, so that a half-written folder is no pack."""
    fields = pack.manifest.model_dump(mode="json")
    sealed = json.dumps(fields | {_CHECKSUM: _checksum(fields)}, indent=1, ensure_ascii=False)
    return {**pack.files, MANIFEST: f"{sealed}\n".encode()}


def _read(path: Path, name: str) -> bytes:
    if PureWindowsPath(name).name != name or name == "..":
        raise Refusal(f"The pack {path.name} names a file outside itself: {name}.")
    try:
        if path.is_dir():
            _check_size(path, name, (path / name).stat().st_size)
            return (path / name).read_bytes()
        with zipfile.ZipFile(path) as archive:
            # Zipping a pack's folder by hand puts its files one level down.
            entry = {Path(entry.filename).name: entry for entry in archive.infolist()}[name]
            _check_size(path, name, entry.file_size)
            with archive.open(entry) as file:  # a stated size also bounds what is inflated
                return file.read(entry.file_size)
    except (FileNotFoundError, KeyError):
        raise Refusal(f"{path} is not a whole pack: it has no {name}.") from None
    except _READ_ERRORS as error:
        raise Refusal(f"{path} cannot be read as a pack: {error}.") from None


def _check_size(path: Path, name: str, size: int) -> None:
    most = LARGEST_MANIFEST_MIB if name == MANIFEST else LARGEST_FILE_MIB
    if size > most * 2**20:
        raise Refusal(f"In the pack {path.name}, {name} is larger than {most} MiB.")
