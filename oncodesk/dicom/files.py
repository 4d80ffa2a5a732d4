"""Between the bytes of a DICOM file and its dataset."""

import io
import warnings
import zlib
from itertools import accumulate

import pydicom
from pydicom import Dataset, uid

from oncodesk.records.problems import Refusal

MAX_INFLATED_BYTES = 512 * 2**20

# pydicom's warnings about non-conforming values quote them, and they may be names.
warnings.filterwarnings("ignore", module="pydicom")
pydicom.config.logger.disabled = True


class NotDicom(Refusal):
    """One of the many other files on a disc, as opposed to a damaged one."""


def has_preamble(data: bytes) -> bool:
    return data[128:132] == b"DICM"


def parse(data: bytes) -> Dataset:
    # Without a preamble, a file starts with the group number of its first element.
    if not has_preamble(data) and data[:2] not in (b"\x02\x00", b"\x08\x00"):
        raise NotDicom("not a DICOM file")
    dataset = pydicom.dcmread(io.BytesIO(data), force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, _ = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    return dataset


def encoded(dataset: Dataset) -> bytes:
    file = io.BytesIO()
    pydicom.dcmwrite(file, dataset, enforce_file_format=True)
    return file.getvalue()


def check_inflation(data: bytes) -> None:
    """pydicom inflates a deflated file whole, however large it turns out to be."""
    start = 132 * has_preamble(data)
    body = start + 12 + int.from_bytes(data[start + 8 : start + 12], "little")
    if (
        data[start : start + 2] != b"\x02\x00"
        or uid.DeflatedExplicitVRLittleEndian.encode() not in data[:body]
    ):
        return
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    pieces = (data[offset : offset + 4096] for offset in range(body, len(data), 4096))
    if any(size > MAX_INFLATED_BYTES for size in accumulate(len(inflater.decompress(p)) for p in pieces)):
        raise Refusal(f"deflated from more than the limit of {MAX_INFLATED_BYTES >> 20} MiB")
