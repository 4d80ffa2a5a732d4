"""Sending a patient on: images, outlines, measurements and signed reports, as a folder or a disc image."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pydicom import Dataset

from oncodesk.dicom.anonymising import Anonymiser, mark_anonymised, may_show_a_name
from oncodesk.dicom.derived import encapsulated_pdf
from oncodesk.dicom.directory import Directory
from oncodesk.dicom.files import encoded, has_preamble, parse
from oncodesk.dicom.instance import Instance, read_instance
from oncodesk.dicom.iso import write_iso
from oncodesk.dicom.media import MediaFile
from oncodesk.dicom.outlined_scan import OutlinedScan
from oncodesk.dicom.stacks import Stack, stacks_of
from oncodesk.imaging import nifti
from oncodesk.records.chart import Chart
from oncodesk.records.imaging import Lesion, Series
from oncodesk.records.patient import new_key
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.records.site import UserRole
from oncodesk.store import images
from oncodesk.store.disk import durably, explaining_failure
from oncodesk.store.vault import Spool
from oncodesk.workflows import outlining, patients, reporting
from oncodesk.workflows.session import Session

Files = Iterator[tuple[str, bytes]]


class Export:
    """What is written, and what the sender should know about it."""

    def __init__(self, session: Session, chart: Chart, anonymise: bool, progress: Progress) -> None:
        self._session, self._chart, self._progress = session, chart, progress
        self._anonymiser = Anonymiser() if anonymise else None
        self._directory = Directory()
        self._outlined = 0
        self._done, self._total = 0, sum(series.files for series in chart.series)
        self._anonymous_lesions: dict[str, tuple[str, str]] = {}
        self.pseudonym = self._anonymiser.pseudonym if self._anonymiser else None
        self.files = 0
        self.left_out: list[str] = []
        self._warnings: list[str] = []

    @property
    def remarks(self) -> list[str]:
        remarks = list(dict.fromkeys(self._warnings))
        if self.pseudonym:
            remarks.append(f"The patient is now {self.pseudonym}. A scan of the head still shows the face.")
        if self.left_out:
            remarks.append(f"Left out, as they may show a name: {'; '.join(self.left_out)}.")
        return remarks

    def contents(self) -> Files:
        for uid in dict.fromkeys(series.uid.partition("/")[0] for series in self._chart.series):
            yield from self._series(uid)
        for report in self._chart.reports:
            if self._anonymiser:
                self.left_out.append(f"Signed report, version {report.version}")
            else:
                pdf = reporting.reprint(self._session, self._chart.patient.key, report).pdf
                yield self._listed(encapsulated_pdf(pdf, self._chart.patient, report))
        if not self.files:
            raise Refusal(
                "Nothing is left to export: all of this patient's images and reports may show a name."
                if self.left_out
                else f"{self._chart.patient.id} has no images or signed reports to export."
            )
        yield "DICOMDIR", self._directory.as_file()

    def _series(self, uid: str) -> Files:
        store = self._session.store
        with closing(Spool(store.folder)) as spool:
            originals = images.read_originals(store, self._chart.patient.key, series_uid=uid)
            stacks = stacks_of(read_instance("a stored file", data).kept(spool.keep) for data in originals)
            if self._anonymiser:
                self.left_out += [stack.series.title for stack in stacks if may_show_a_name(stack)]
                stacks = [stack for stack in stacks if not may_show_a_name(stack)]
            for instance in dict.fromkeys(instance for stack in stacks for instance in stack.instances):
                self._progress(self._done, self._total, "Exporting")
                self._done += 1
                yield self._original(instance)
            for series in (s for s in self._chart.series if s.uid.partition("/")[0] == uid):
                with store.reading() as db:
                    anchor = images.anchor_of(db, self._chart.patient.key, series.key)
                for stack in (stack for stack in stacks if anchor in stack.members):
                    yield from self._outlines(series, stack)

    def _original(self, instance: Instance) -> tuple[str, bytes]:
        data = instance.read()
        if self._anonymiser:
            return self._listed(self._anonymiser.clean(parse(data)))
        if differing := instance.identity.differences(self._chart.patient):
            self._warnings.append(
                f"Images are sent as they came, and some are labelled {instance.identity.display_name} "
                f"({instance.identity.id}), with another {' and '.join(differing)} than this patient's."
            )
        return self._listed(parse(data), data if has_preamble(data) else None)

    def _outlines(self, series: Series, stack: Stack) -> Files:
        lesions = [x for x in self._chart.lesions if x.series_key == series.key and x.size]
        if not lesions:
            return
        key = self._chart.patient.key
        volume = outlining.load_volume(self._session, key, series)
        outlined = [(self._as_sent(x), outlining.load_mask(self._session, key, x, volume)) for x in lesions]
        prepare = self._anonymiser.clean if self._anonymiser else lambda dataset: dataset
        scan = OutlinedScan(stack, outlined, prepare)
        for lesion in scan.between_slices:
            self._warnings.append(f"{lesion.name} lies between the acquired slices: only NIfTI can hold it.")
        for dataset in scan.datasets():
            yield self._listed(mark_anonymised(dataset) if self._anonymiser else dataset)
        self._outlined += 1
        named = {"IMAGE": volume} | {f"LESION{n}": m.on(volume.grid) for n, (_, m) in enumerate(outlined, 1)}
        for name, image in named.items():
            self.files += 1
            yield f"NIFTI/SCAN{self._outlined}/{name}.nii.gz", nifti.compressed(image)

    def _as_sent(self, lesion: Lesion) -> Lesion:
        """A lesion's name is typed, so it may hold anything; its track would link two exports."""
        if not self._anonymiser:
            return lesion
        fresh = f"Lesion {len(self._anonymous_lesions) + 1}", new_key()
        name, track = self._anonymous_lesions.setdefault(lesion.track, fresh)
        return replace(lesion, name=name, track=track)

    def _listed(self, dataset: Dataset, data: bytes | None = None) -> tuple[str, bytes]:
        self.files += 1
        return self._directory.add(dataset), data or encoded(dataset)


def export(
    session: Session, patient_key: str, target: Path, anonymise: bool, progress: Progress = no_progress
) -> Export:
    """To a disc image if `target` ends in .iso, else to a new or empty folder. It is whole, or not there."""
    session.require(UserRole.CLINICIAN, "export")
    if target.resolve().is_relative_to(session.store.folder.resolve()):
        raise Refusal("An export is not encrypted, so it cannot be saved inside the store.")
    is_iso = target.suffix.lower() == ".iso"
    with explaining_failure(target):
        if not is_iso and target.exists() and (target.is_file() or any(target.iterdir())):
            raise Refusal(f"{target} is in use. Choose a new or empty folder, so that patients do not mix.")
    sending = Export(session, patients.chart(session, patient_key), anonymise, progress)
    session.log("export anonymised" if anonymise else "export", patient_key, "ISO" if is_iso else "folder")
    if is_iso:
        with closing(Spool(session.store.folder)) as spool, durably(target) as file:
            write_iso((MediaFile(path, len(d), spool.keep(d)) for path, d in sending.contents()), file)
    else:
        _write_folder(sending.contents(), target)
    return sending


def _write_folder(files: Iterable[tuple[str, bytes]], folder: Path) -> None:
    existed = folder.exists()
    try:
        with explaining_failure(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for path, data in files:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(data)
    except BaseException:
        for written in (folder / "DICOM", folder / "NIFTI") if existed else (folder,):
            shutil.rmtree(written, ignore_errors=True)
        raise
