"""Write the fixed data that `oncodesk selftest` compares with.

answers   after a bundled pack is rebuilt on purpose: record each pack's answer for the phantom
samples   encode the test pattern in each transfer syntax
"""

import json
import sys
from datetime import date

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.encaps import encapsulate

from oncodesk.dicom.files import encoded
from oncodesk.dicom.synthetic import ct_slices
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Volume
from oncodesk.packs.onnx_runtime import cpu_only
from oncodesk.records.patient import Identity
from oncodesk.workflows.selftest import packs, syntaxes

ENCODERS = {
    uid.JPEGBaseline8Bit: ("jpeg8", {"level": 98}),
    uid.JPEGExtended12Bit: ("jpeg8", {"level": 98, "bitspersample": 12}),
    uid.JPEGLossless: ("jpeg8", {"lossless": True, "predictor": 6, "bitspersample": 12}),
    uid.JPEGLosslessSV1: ("jpeg8", {"lossless": True, "predictor": 1, "bitspersample": 12}),
    uid.JPEGLSLossless: ("jpegls", {}),
    uid.JPEGLSNearLossless: ("jpegls", {"level": 2}),
    uid.JPEG2000Lossless: ("jpeg2k", {"codecformat": "J2K", "reversible": True}),
    uid.JPEG2000: ("jpeg2k", {"codecformat": "J2K", "reversible": False, "level": 100}),
    uid.HTJ2KLossless: ("htj2k", {"reversible": True}),
    uid.HTJ2KLosslessRPCL: ("htj2k", {"reversible": True, "tlm": True}),
    uid.HTJ2K: ("htj2k", {"reversible": False, "level": 1e-5}),
}


def write_answers() -> None:
    with cpu_only():
        known = {name: round(packs.answer_of(name).value, 6) for name in packs.pack_names()}
    packs.KNOWN.write_bytes(f"{json.dumps(known, indent=1)}\n".encode())


def write_samples() -> None:
    for syntax in syntaxes.TOLERANCES:
        syntaxes.sample_of(syntax).write_bytes(sample(syntax))


def sample(syntax: uid.UID) -> bytes:
    is_8_bit = syntax == uid.JPEGBaseline8Bit
    pixels = syntaxes.pattern(syntax).astype(np.uint8 if is_8_bit else np.uint16)
    volume = Volume(pixels[None], Grid.axial((1, *pixels.shape), (1, 1, 1)))
    (dataset,) = ct_slices(volume, Identity(id="SELFTEST", name="SYNTHETIC^Pattern"), date(2020, 1, 1))
    dataset.set_pixel_data(pixels, "MONOCHROME2", 8 if is_8_bit else 12)
    dataset.RescaleIntercept = syntaxes.INTERCEPT
    if syntax == uid.RLELossless:
        dataset.compress(syntax, encoding_plugin="pydicom")
    elif syntax == uid.ExplicitVRBigEndian:
        dataset.PixelData = pixels.astype(">u2").tobytes()
    elif syntax in ENCODERS:
        codec, options = ENCODERS[syntax]
        dataset.PixelData = encapsulate([bytes(getattr(imagecodecs, f"{codec}_encode")(pixels, **options))])
        dataset["PixelData"].VR, dataset["PixelData"].is_undefined_length = "OB", True
    dataset.file_meta.TransferSyntaxUID = syntax
    return encoded(dataset)


if __name__ == "__main__":
    task = {"answers": write_answers, "samples": write_samples}.get("".join(sys.argv[1:]))
    task() if task else sys.exit(__doc__)
