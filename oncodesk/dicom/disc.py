"""Everything on a disc, sorted by patient and series, with a reason for each file left out."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from oncodesk.dicom.files import NotDicom
from oncodesk.dicom.instance import Instance, Keep, read_instance
from oncodesk.dicom.media import MAX_FILE_BYTES, READ_ERRORS, MediaFile, open_media
from oncodesk.dicom.stacks import Stack, stacks_of
from oncodesk.records.patient import Identity
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress

Seen = Callable[[Instance], object]
"""Told of each file as soon as it is read."""


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    is_fault: bool = True
    """False for a viewer program, an index or a duplicate: nothing of the patient's is lost with it."""


@dataclass(frozen=True, eq=False)
class Person:
    """The files of one identity on a disc."""

    identity: Identity
    instances: list[Instance]
    stacks: list[Stack]


@dataclass
class Disc:
    people: list[Person] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def in_memory(data: bytes) -> Callable[[], bytes]:
    return lambda: data


def read_disc(
    source: Path, keep: Keep = in_memory, progress: Progress = no_progress, seen: Seen | None = None
) -> Disc:
    with open_media(source) as files:
        return read_files(files, keep, progress, seen)


def read_files(
    files: list[MediaFile], keep: Keep = in_memory, progress: Progress = no_progress, seen: Seen | None = None
) -> Disc:
    disc = Disc()
    instances: dict[str, Instance] = {}
    for done, file in enumerate(files):
        progress(done, len(files), "Reading")
        found = _read(file, keep)
        if isinstance(found, Skipped):
            disc.skipped.append(found)
        elif (first := instances.setdefault(found.uid, found)) is not found:
            disc.skipped.append(Skipped(file.path, f"a duplicate of {first.path}", is_fault=False))
        elif seen:
            seen(found)
    disc.people = _people(list(instances.values()))
    return disc


def _read(file: MediaFile, keep: Keep) -> Instance | Skipped:
    if file.size > MAX_FILE_BYTES:
        return Skipped(file.path, f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB for one file")
    try:
        data = file.read()
    except READ_ERRORS as error:
        return Skipped(file.path, f"could not be read: {getattr(error, 'strerror', None) or error}")
    if not (PurePosixPath(file.path).suffix or any(data)):
        return Skipped(file.path, "empty, as a failed copy leaves a file")
    try:
        instance = read_instance(file.path, data)
    except Refusal as refusal:
        is_other_file = isinstance(refusal, NotDicom) and not file.path.lower().endswith(".dcm")
        return Skipped(file.path, str(refusal), is_fault=not is_other_file)
    return instance.kept(keep)  # a full disk is no fault of this file, and must stop the whole import


def _people(instances: list[Instance]) -> list[Person]:
    """Files belong together when ID and name agree and neither birth date nor sex disagrees."""
    by_identity: dict[Identity, list[Instance]] = defaultdict(list)
    for instance in instances:
        by_identity[instance.identity].append(instance)
    merged: dict[Identity, list[Instance]] = {}
    for identity, own in by_identity.items():
        if known := next((other for other in merged if _agree(identity, other)), None):
            own = merged.pop(known) + own
            identity = replace(
                known, birth_date=known.birth_date or identity.birth_date, sex=known.sex or identity.sex
            )
        merged[identity] = own
    return [Person(identity, own, stacks_of(own)) for identity, own in merged.items()]


def _agree(a: Identity, b: Identity) -> bool:
    return a.id == b.id and not a.differences(b)


def require_images(disc: Disc, source: Path) -> None:
    if disc.people:
        return
    name = source.name or source  # a drive, such as D:\, has no name
    if faults := [skipped for skipped in disc.skipped if skipped.is_fault]:
        more = f" {len(faults) - 1} more files could not be read either." if len(faults) > 1 else ""
        raise Refusal(f"Nothing in {name} can be read. {faults[0].path}: {faults[0].reason}.{more}")
    raise Refusal(f"{name} holds no CT or other DICOM images. Results are imported a file at a time.")
