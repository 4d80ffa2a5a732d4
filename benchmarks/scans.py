"""The discs that rows are timed on, written out as folders once in a run."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import Bench

OUTLINE = "GTV-1"


class Scan(NamedTuple):
    size: str
    archive: str
    copies: int = 1


SMALL = Scan("41 slices of 138 × 141", "lung-pat2")
USUAL = Scan("134 slices", "lung1-001")
LARGE = Scan("1,340 slices", "lung1-001", copies=10)
UNSEEN = Scan("60 slices of 201 × 204 †", "ibsi-ct")
OTHER_VENDOR = Scan("28 slices †", "philips-cd")


@cache
def disc(bench: Bench, scan: Scan) -> Path:
    """Its CT is in `CT/`, and its outlines beside that. Further copies of the slices lengthen the scan."""
    from pydicom import uid

    from oncodesk.dicom.disc import read_disc
    from oncodesk.dicom.files import encoded

    folder = bench.scratch / f"{scan.archive}-{scan.copies}"
    (folder / "CT").mkdir(parents=True)
    person = read_disc(bench.data / f"dicom/{scan.archive}.zip").people[0]
    stack = next(stack for stack in person.stacks if stack.series.usable)
    length = stack.grid.shape[0] * stack.grid.spacing[0]
    for number, instance in enumerate(stack.instances):
        (folder / f"CT/0-{number:04}.dcm").write_bytes(instance.read())
        file = instance.dataset()
        for copy in range(1, scan.copies):
            file.SOPInstanceUID = uid.generate_uid()
            file.InstanceNumber += len(stack.instances)
            file.ImagePositionPatient[2] = round(file.ImagePositionPatient[2] - length, 4)
            (folder / f"CT/{copy}-{number:04}.dcm").write_bytes(encoded(file))
    for number, instance in enumerate(i for i in person.instances if i.modality == "RTSTRUCT"):
        (folder / f"outlines-{number}.dcm").write_bytes(instance.read())
    return folder
