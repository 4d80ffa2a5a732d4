"""One stored slice in each transfer syntax must decode to the pattern that it was made from."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydicom import uid

from oncodesk.dicom.disc import read_disc
from oncodesk.dicom.pixels import real_frames
from oncodesk.records.problems import Refusal
from oncodesk.workflows.selftest.expecting import SAMPLES, expect

SIDE = 64
INTERCEPT = -1024
TOLERANCES = {
    uid.ImplicitVRLittleEndian: 0,
    uid.ExplicitVRLittleEndian: 0,
    uid.DeflatedExplicitVRLittleEndian: 0,
    uid.ExplicitVRBigEndian: 0,
    uid.RLELossless: 0,
    uid.JPEGBaseline8Bit: 4,
    uid.JPEGExtended12Bit: 4,
    uid.JPEGLossless: 0,
    uid.JPEGLosslessSV1: 0,
    uid.JPEGLSLossless: 0,
    uid.JPEGLSNearLossless: 2,
    uid.JPEG2000Lossless: 0,
    uid.JPEG2000: 4,
    uid.HTJ2KLossless: 0,
    uid.HTJ2KLosslessRPCL: 0,
    uid.HTJ2K: 4,
}
"""How far a pixel may be off, which is not at all unless the syntax is lossy."""


def pattern(syntax: uid.UID) -> NDArray[np.uint16]:
    """Stored values. No turn or flip leaves them the same."""
    row, column = np.indices((SIDE, SIDE))
    values = 13 * row + 29 * column + 1200 * ((row - 20) ** 2 + (column - 40) ** 2 < 100)
    return (values >> 4 if syntax == uid.JPEGBaseline8Bit else values).astype(np.uint16)


def sample_of(syntax: uid.UID) -> Path:
    return SAMPLES / f"{syntax.keyword}.dcm"


def check_decoding(_: Path) -> str:
    for syntax, tolerance in TOLERANCES.items():
        try:
            error = np.abs(_decoded(syntax) - (pattern(syntax).astype(int) + INTERCEPT)).max()
        except Refusal as refusal:
            raise Refusal(f"{syntax.name}: {refusal}") from None
        expect(error <= tolerance, f"{syntax.name}: a pixel is off by {error} HU.")
    return f"{len(TOLERANCES)} decode correctly: plain, deflated, RLE, JPEG, JPEG-LS, JPEG 2000 and HTJ2K."


def _decoded(syntax: uid.UID) -> NDArray[np.int16]:
    path = sample_of(syntax)
    instances = [instance for person in read_disc(path).people for instance in person.instances]
    expect([i.encoding and i.encoding.syntax for i in instances] == [syntax], f"{path.name} is damaged.")
    return real_frames(instances[0])[0]
