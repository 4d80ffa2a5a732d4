"""How a file stores its pixels, and whether they are all there."""

from dataclasses import dataclass
from typing import Any, Self

from pydicom import Dataset, pixels, uid

from oncodesk.dicom.elements import text_of
from oncodesk.records.problems import Refusal

MAX_SIDE_PIXELS = 16_384
MAX_FILE_PIXELS = 2**30
_PIXEL_DATA = 0x7FE00010


@dataclass(frozen=True)
class Encoding:
    """Kept from the header, since parsing it again costs as much as decoding."""

    syntax: uid.UID
    options: dict[str, Any]
    """For pydicom's decoders."""
    padding: tuple[int, int] | None
    place: slice | None
    """In the file, unless that is deflated."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        syntax, element = dataset.file_meta.TransferSyntaxUID, dataset[_PIXEL_DATA]
        options = pixels.as_pixel_options(dataset, pixel_keyword="PixelData", pixel_vr=element.VR)
        start = None if syntax.is_deflated else element.file_tell
        return cls(
            syntax, options, _padding(dataset), slice(start, start + len(element.value)) if start else None
        )


def pixel_layout(dataset: Dataset) -> tuple[tuple[int, int], int]:
    """Rows and columns, and the number of frames."""
    if _PIXEL_DATA not in dataset:
        if "Rows" in dataset or "Image Storage" in uid.UID(text_of(dataset, "SOPClassUID")).name:
            raise Refusal("cut short: it ends before its image")
        return (0, 0), 0
    rows, columns, count = int(dataset.Rows), int(dataset.Columns), int(dataset.get("NumberOfFrames") or 1)
    if (
        min(rows, columns, count) < 1
        or max(rows, columns) > MAX_SIDE_PIXELS
        or rows * columns * count > MAX_FILE_PIXELS
    ):
        raise Refusal(f"damaged: it claims {count} images of {columns} × {rows} pixels")
    stored = len(dataset.PixelData)
    if dataset.file_meta.TransferSyntaxUID.is_encapsulated:
        needed = 8 * count  # an item header for each frame
    else:
        needed = pixels.utils.get_expected_length(dataset)
    if stored < needed:
        raise Refusal(f"cut short: it has {stored:,} of its image's {needed:,} bytes")
    return (rows, columns), count


def _padding(dataset: Dataset) -> tuple[int, int] | None:
    if (value := dataset.get("PixelPaddingValue")) is None:
        return None
    limit = dataset.get("PixelPaddingRangeLimit", value)
    # Scanners often write a signed padding value with the unsigned value representation.
    ends = [end - 2**16 if dataset.PixelRepresentation and end >= 2**15 else end for end in (value, limit)]
    return min(ends), max(ends)
