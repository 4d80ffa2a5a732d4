"""Importing a disc: read it once, show whose it is, and only then store it, whole or not at all."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from oncodesk.dicom.disc import Disc, Person, Skipped, read_disc, require_images
from oncodesk.dicom.instance import Instance, read_instance
from oncodesk.dicom.stacks import Stack, Undecodable, stacks_of
from oncodesk.imaging.display import default_window, thumbnail, windowed
from oncodesk.imaging.volume import Volume
from oncodesk.records.clinical import Observation
from oncodesk.records.imaging import Series
from oncodesk.records.patient import Identity, Patient
from oncodesk.records.problems import Conflict, Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.store import images, rows, tables
from oncodesk.store.images import SealedVolume
from oncodesk.store.vault import Sealed, Spool, Vault
from oncodesk.workflows.filing import Filing, file_under, filing_for, require_importer
from oncodesk.workflows.session import Session

NO_CT = "There is no CT here that a model can use. Other images are kept and can be viewed."

Advance = Callable[[int], None]
"""Told how many slices of the series in hand are done."""


@dataclass(frozen=True, eq=False)
class Arrival:
    """One person on the disc."""

    person: Person
    filing: Filing
    stored: Mapping[str, str]
    """The patient's key for each file of their series that the store already has."""

    @property
    def new_files(self) -> list[Instance]:
        return [instance for instance in self.person.instances if instance.uid not in self.stored]


@dataclass(frozen=True)
class Preview:
    """Close it when done, whether or not it was imported."""

    arrivals: list[Arrival]
    skipped: list[Skipped]
    spool: Spool

    @property
    def has_usable_ct(self) -> bool:
        return any(stack.series.usable for arrival in self.arrivals for stack in arrival.person.stacks)

    def close(self) -> None:
        self.spool.close()


@dataclass
class Imported:
    patients: list[Patient] = field(default_factory=list)
    files: int = 0
    already_present: int = 0
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True)
class Glimpse:
    """The first image of a disc, to show while the rest is read."""

    identity: Identity
    series: Series
    pixels: NDArray[np.uint8]


class _FirstImage:
    def __init__(self, show: Callable[[Glimpse], object]) -> None:
        self._show, self._is_shown = show, False

    def offer(self, instance: Instance) -> None:
        if self._is_shown or not instance.frames:
            return
        stack = stacks_of([instance])[0]
        # One that cannot be decoded is reported when it is stored.
        with suppress(Undecodable):
            image = stack.volume()
            pixels = windowed(image.voxels[len(image.voxels) // 2], default_window(image, stack.series))
            self._show(Glimpse(instance.identity, stack.series, pixels))
            self._is_shown = True


def preview(
    session: Session,
    source: Path,
    progress: Progress = no_progress,
    glimpse: Callable[[Glimpse], object] | None = None,
) -> Preview:
    require_importer(session)
    spool = Spool(session.store.folder)
    try:
        disc = read_disc(source, spool.keep, progress, _FirstImage(glimpse).offer if glimpse else None)
        require_images(disc, source)
        return preview_of(session, disc, spool)
    except BaseException:
        spool.close()
        raise


def preview_of(session: Session, disc: Disc, spool: Spool) -> Preview:
    arrivals: list[Arrival] = []
    with session.store.reading() as db:
        for person in disc.people:
            arrivals.append(_arrival(db, person, [arrival.filing.new_patient.id for arrival in arrivals]))
    return Preview(arrivals, disc.skipped, spool)


def _arrival(db: sa.Connection, person: Person, taken_ids: list[str]) -> Arrival:
    stored = images.owners_of_originals(db, person.instances)
    filing = filing_for(db, person.identity, taken_ids)
    # Where these very files are already stored says more than an ID does.
    owners = {stored[instance.uid] for instance in person.instances if instance.uid in stored}
    if len(owners) == 1:
        owner = rows.select(db, Patient, key=owners.pop())[0]
        if owner.deleted:
            raise Refusal(
                f"These images belong to {owner.display_name}, who was deleted. "
                "An administrator must first bring them back or purge them."
            )
        if not filing.conflict:
            filing = replace(filing, match=owner)
    return Arrival(person, filing, stored)


def destinations(
    preview: Preview, patient_id: str | None, as_new: bool, session: Session
) -> dict[Arrival, Patient]:
    """Where there is no one to ask: the named patient, or else each proposal."""
    if patient_id is None:
        for filing in (arrival.filing for arrival in preview.arrivals):
            if filing.conflict and not as_new:
                raise Refusal(
                    f"The disc is of {filing.identity.display_name}. {filing.conflict} Nothing was imported. "
                    "Say whose it is with --patient ID, or add them as a separate patient with --as-new."
                )
        return {a: a.filing.proposed or a.filing.new_patient for a in preview.arrivals}
    meant = [a for a in preview.arrivals if len(preview.arrivals) == 1 or a.person.identity.id == patient_id]
    if len(meant) != 1:
        people = "; ".join(a.person.identity.name_and_id for a in preview.arrivals)
        raise Refusal(f"The disc holds several patients, who cannot all be {patient_id}: {people}.")
    with session.store.reading() as db:
        known = rows.select(db, Patient, id=patient_id)
    return {meant[0]: known[0] if known else replace(meant[0].filing.new_patient, id=patient_id)}


@dataclass
class _SealedSeries:
    """One DICOM series, written to the vault but not yet named in the database."""

    new_files: list[Instance]
    originals: Sealed
    stacks: list[tuple[Stack, SealedVolume | None]]


def store_disc(
    session: Session, preview: Preview, chosen: Mapping[Arrival, Patient], progress: Progress = no_progress
) -> Imported:
    """People on the disc who are not in `chosen` are left out."""
    imported = Imported(skipped=list(preview.skipped))
    work = [(arrival, files) for arrival in chosen for files in _new_series(arrival, chosen[arrival])]
    sealed: dict[Arrival, list[_SealedSeries]] = defaultdict(list)
    total, done = sum(len(files) for _, files in work), 0

    def advance(slices: int) -> None:
        progress(min(done + slices, total), total, "Storing")

    with session.store.drafting() as vault:
        for arrival, files in work:
            advance(0)
            earlier = images.read_originals(
                session.store, chosen[arrival].key, series_uid=files[0].series_uid
            )
            known = [read_instance("a stored file", data).kept(preview.spool.keep) for data in earlier]
            if series := _seal(vault, files, known, imported.skipped, advance):
                sealed[arrival].append(series)
            done += len(files)
        imported.files = sum(len(series.new_files) for own in sealed.values() for series in own)
        imported.already_present = sum(len(a.person.instances) - len(a.new_files) for a in chosen)
        if not (imported.files or imported.already_present):
            fault = next((s for s in reversed(imported.skipped) if s.is_fault), None)
            raise Refusal(
                f"Nothing was imported. {fault.path}: {fault.reason}." if fault else "Nothing was chosen."
            )
        advance(0)
        replaced: list[str] = []
        with session.changing("import", detail=f"{imported.files} files") as db:
            for arrival, patient in chosen.items():
                if sealed[arrival]:
                    patient = _file_arrival(db, arrival, patient)
                    replaced += [
                        key for series in sealed[arrival] for key in _insert(db, patient.key, series)
                    ]
                    session.store.audit.append(db, session.user, "import images", patient.key)
                if patient.revision:
                    imported.patients.append(patient)
            advance(0)  # the last moment at which Cancel can be obeyed
    for key in replaced:
        session.store.vault.path(key).unlink(missing_ok=True)
    return imported


def _new_series(arrival: Arrival, patient: Patient) -> list[list[Instance]]:
    if arrival.stored and patient.key not in arrival.stored.values():
        raise Refusal(
            f"Images from this disc of {arrival.person.identity.display_name} are already filed under "
            "another patient. Move the study instead of importing it again."
        )
    by_series: dict[str, list[Instance]] = defaultdict(list)
    for instance in arrival.new_files:
        by_series[instance.series_uid].append(instance)
    return list(by_series.values())


def _seal(
    vault: Vault, files: list[Instance], known: list[Instance], skipped: list[Skipped], advance: Advance
) -> _SealedSeries | None:
    """Files whose pixels cannot be decoded are left out, so that a retry can bring them."""
    stacks: list[tuple[Stack, SealedVolume | None]] = []
    try:
        for stack in stacks_of([*known, *files]):
            stacks.append((stack, _seal_volume(vault, stack, advance) if stack.slices else None))
    except Undecodable as failure:
        skipped += [Skipped(instance.path, reason) for instance, reason in failure.reasons.items()]
        good = [instance for instance in files if instance not in failure.reasons]
        if len(good) == len(files):
            raise
        return _seal(vault, good, known, skipped, advance) if good else None
    return _SealedSeries(files, vault.write(instance.read() for instance in files), stacks)


def _seal_volume(vault: Vault, stack: Stack, advance: Advance) -> SealedVolume:
    def slabs() -> Iterator[Volume]:
        done = 0
        for slab in stack.slabs():
            advance(done := done + len(slab.voxels))
            yield slab

    return images.seal_volume(vault, stack.grid, slabs, partial(thumbnail, series=stack.series))


def _file_arrival(db: sa.Connection, arrival: Arrival, patient: Patient) -> Patient:
    if images.owners_of_originals(db, arrival.person.instances) != arrival.stored:
        raise Conflict("study")
    patient = file_under(db, patient, arrival.person.identity)
    aged = next((i for i in arrival.person.instances if i.age_years and i.date), None)
    if aged and aged.age_years and aged.date and rows.chart(db, patient.key).age_on(aged.date) is None:
        rows.save(db, Observation(name="age", value=float(aged.age_years), date=aged.date), patient.key)
    return patient


def _insert(db: sa.Connection, patient_key: str, series: _SealedSeries) -> list[str]:
    """Returns the files of the volumes that these replace."""
    images.add_originals(db, patient_key, series.originals, series.new_files)
    replaced = []
    for stack, volume in series.stacks:
        record, columns = stack.series, {"anchor": stack.members[0], **(volume.columns if volume else {})}
        query = sa.select(*tables.series.c["key", "revision", "anchor", "file_key"]).filter_by(
            patient_key=patient_key
        )
        members = set(stack.members)
        earlier = next((row for row in db.execute(query).all() if row.anchor in members), None)
        if earlier:
            record = replace(record, key=earlier.key, revision=earlier.revision)
        if volume:
            images.add_file(db, patient_key, volume.file)
        rows.save(db, record, patient_key, **columns)
        if earlier and earlier.file_key:
            db.execute(tables.files.delete().filter_by(key=earlier.file_key))
            replaced.append(earlier.file_key)
    return replaced
