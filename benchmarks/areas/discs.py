"""Reading a series from a folder, and opening it from the store, beside four other readers."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import scans
from benchmarks.bench import Bench, Measures
from benchmarks.clock import Clock, run
from benchmarks.peers import GENERAL
from benchmarks.product import PASSWORD, USER
from benchmarks.stores import store_with
from benchmarks.table import CALL, Row, compared

_READ, _OPEN = "Read a series", "Open a stored series"
_COMPRESSED_SLICES = 32
_NIFTI_HEADER_BYTES = 352


def rows(bench: Bench) -> Iterator[Row]:
    for scan in (scans.SMALL, scans.USUAL, scans.LARGE, scans.OTHER_VENDOR):
        folder = scans.disc(bench, scan) / "CT"
        peers = _peers(bench, folder)
        yield from compared(scan.size, CALL, bench.side(read, "OncoDesk", folder), peers)
        from_folder = {name: {_OPEN: measures[_READ]} for name, measures in peers.items()}
        yield from compared(scan.size, CALL, bench.side(open_stored, store_with(bench, scan)), from_folder)
    for name, folder in _compressed(bench):
        size = f"{_COMPRESSED_SLICES} slices, {name}"
        yield from compared(size, CALL, bench.side(read, "OncoDesk", folder), _peers(bench, folder))


def _peers(bench: Bench, folder: Path) -> dict[str, Measures]:
    return {name: bench.side(read, name, folder, peer=GENERAL) for name in _READERS if name != "OncoDesk"}


def _compressed(bench: Bench) -> Iterator[tuple[str, Path]]:
    import imagecodecs
    from pydicom import dcmread, encaps, uid

    encoders = {
        "JPEG lossless": (
            uid.JPEGLosslessSV1,
            imagecodecs.jpeg8_encode,
            {"lossless": True, "bitspersample": 16},
        ),
        "JPEG-LS": (uid.JPEGLSLossless, imagecodecs.jpegls_encode, {}),
        "JPEG 2000": (
            uid.JPEG2000Lossless,
            imagecodecs.jpeg2k_encode,
            {"codecformat": "j2k", "reversible": True},
        ),
    }
    for name, (syntax, encode, options) in encoders.items():
        (folder := bench.scratch / syntax.keyword).mkdir()
        for path in sorted((scans.disc(bench, scans.USUAL) / "CT").iterdir())[:_COMPRESSED_SLICES]:
            file = dcmread(path)
            pixels = file.pixel_array if syntax == uid.JPEG2000Lossless else file.pixel_array.view("u2")
            file.PixelData = encaps.encapsulate([encode(pixels, **options)])
            file["PixelData"].VR, file.file_meta.TransferSyntaxUID = "OB", syntax
            file.save_as(folder / path.name, enforce_file_format=True, implicit_vr=False)
        yield name, folder


def read(clock: Clock, reader: str, folder: str) -> None:
    clock.time(_READ, lambda: _READERS[reader](Path(folder)), _slice_means, repeats=3)


def open_stored(clock: Clock, store: str) -> None:
    from oncodesk.workflows import outlining, patients
    from oncodesk.workflows.session import sign_in

    with closing(sign_in(Path(store), USER, PASSWORD)) as session:
        key = patients.search(session)[0].patient.key
        series = patients.chart(session, key).best_series
        assert series
        clock.time(_OPEN, lambda: outlining.load_volume(session, key, series).voxels, _slice_means, repeats=3)


def _slice_means(voxels: Any) -> list[float]:
    """In Hounsfield units, from foot to head. Readers differ in the value that they give to padding."""
    return [plane.clip(-1000).mean() for plane in voxels]


def _oncodesk(folder: Path) -> Any:
    from oncodesk.workflows.images import read_image

    return read_image(folder).voxels


def _simpleitk(folder: Path) -> Any:
    import SimpleITK as sitk

    return sitk.GetArrayFromImage(sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder))))


def _dcm2niix(folder: Path) -> Any:
    with tempfile.TemporaryDirectory() as out:
        run(Path(sys.executable).with_name("dcm2niix"), "-z", "n", "-b", "n", "-l", "o", "-o", out, folder)
        content = next(Path(out).glob("*.nii")).read_bytes()
    shape, intercept = np.frombuffer(content, "i2", 3, 42)[::-1], np.frombuffer(content, "f4", 1, 116)[0]
    return np.frombuffer(content, "i2", offset=_NIFTI_HEADER_BYTES).reshape(shape) + np.int16(intercept)


def _dicomsdl(folder: Path) -> Any:
    import dicomsdl

    return _stacked(
        [dicomsdl.open(str(path)) for path in folder.iterdir()], lambda f: f.pixelData(storedvalue=True)
    )


def _pydicom(folder: Path) -> Any:
    import pydicom

    return _stacked([pydicom.dcmread(path) for path in folder.iterdir()], lambda file: file.pixel_array)


def _stacked(files: list[Any], pixels: Any) -> Any:
    """The least that gives Hounsfield units: nothing is checked."""
    files.sort(key=lambda file: file.ImagePositionPatient[2])
    voxels = np.stack([pixels(file) for file in files]).view(np.int16)
    voxels += np.int16(files[0].RescaleIntercept)
    return voxels


_READERS = {
    "OncoDesk": _oncodesk,
    "SimpleITK": _simpleitk,
    "dcm2niix": _dcm2niix,
    "dicomsdl": _dicomsdl,
    "pydicom": _pydicom,
}
