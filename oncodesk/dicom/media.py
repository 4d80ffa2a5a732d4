"""The files on a disc, whatever holds them. Each is read once, in order, and none is ever run or unpacked."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from oncodesk.records.problems import Refusal

MAX_FILES = 100_000
MAX_FILE_BYTES = 2 * 2**30
MAX_TOTAL_BYTES = 50 * 2**30
MAX_EXPANSION = 200
"""Images shrink about threefold in an archive. Beyond this ratio, and `SMALL_BYTES`, it is a bomb."""
SMALL_BYTES = 256 * 2**20

READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError)
"""What a scratched disc or a damaged or encrypted archive raises from `MediaFile.read`."""


@dataclass(frozen=True)
class MediaFile:
    path: str
    size: int
    read: Callable[[], bytes]


@contextmanager
def open_media(source: Path) -> Iterator[list[MediaFile]]:
    if not source.exists():
        raise Refusal(f"{source} does not exist. If it is a disc, check that it is in the drive.")
    # A DICOMDIR may be stale, so it only points at its folder.
    if source.is_dir() or source.name.upper() == "DICOMDIR":
        yield _within_limits(source, _folder(source if source.is_dir() else source.parent))
    elif source.suffix.lower() in (".iso", ".img", ".udf"):
        from oncodesk.dicom.iso import open_iso

        with open_iso(source) as files:
            yield _within_limits(source, iter(files))
    elif source.suffix.lower() == ".zip" or zipfile.is_zipfile(source):
        with _open_zip(source) as archive:
            yield _within_limits(source, _zip(source, archive))
    else:
        yield _within_limits(source, iter([MediaFile(source.name, source.stat().st_size, source.read_bytes)]))


def _within_limits(source: Path, found: Iterator[MediaFile]) -> list[MediaFile]:
    files, total = [], 0
    for file in found:
        files.append(file)
        total += file.size
        if len(files) > MAX_FILES or total > MAX_TOTAL_BYTES:
            raise Refusal(
                f"{source.name or source} holds more than {MAX_FILES:,} files or "
                f"{MAX_TOTAL_BYTES >> 30} GiB. Choose the folder of one disc."
            )
    return files


def _folder(root: Path) -> Iterator[MediaFile]:
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=unreadable.append):
        subfolders.sort()
        for path in (Path(folder, name) for name in sorted(names)):
            try:
                if path.is_file():
                    yield MediaFile(path.relative_to(root).as_posix(), path.stat().st_size, path.read_bytes)
            except OSError as error:
                unreadable.append(error)
    for failure in unreadable:
        yield MediaFile(os.path.relpath(failure.filename, root), 0, partial(_raise, failure))


def _raise(error: OSError) -> bytes:
    raise error


def _open_zip(source: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except READ_ERRORS as error:
        raise Refusal(f"{source.name} is a damaged or incomplete ZIP archive: {error}.") from error


def _zip(source: Path, archive: zipfile.ZipFile) -> Iterator[MediaFile]:
    members = sorted((m for m in archive.infolist() if not m.is_dir()), key=lambda m: m.header_offset)
    expanded = sum(member.file_size for member in members)
    if expanded > max(SMALL_BYTES, MAX_EXPANSION * source.stat().st_size):
        raise Refusal(
            f"{source.name} would expand more than {MAX_EXPANSION}-fold, which no image archive does."
        )
    for member in members:
        parts = member.filename.replace("\\", "/").split("/")
        if ".." in parts or not parts[0]:
            raise Refusal(f"{source.name} names a file outside its own folder: {member.filename}.")
        yield MediaFile(member.filename, member.file_size, partial(archive.read, member))
