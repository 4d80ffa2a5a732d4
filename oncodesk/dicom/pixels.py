"""Stored pixels to real values. pydicom knows the layouts; imagecodecs, plugged into it, decompresses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import pixels, uid
from pydicom.pixels.decoders.base import DecodeRunner

from oncodesk.dicom.encoding import Encoding
from oncodesk.dicom.instance import Instance
from oncodesk.records.problems import Refusal

_CODECS = {
    uid.JPEGBaseline8Bit: "jpeg8_decode",
    uid.JPEGExtended12Bit: "jpeg8_decode",
    uid.JPEGLossless: "jpeg8_decode",
    uid.JPEGLosslessSV1: "jpeg8_decode",
    uid.JPEGLSLossless: "jpegls_decode",
    uid.JPEGLSNearLossless: "jpegls_decode",
    uid.JPEG2000Lossless: "jpeg2k_decode",
    uid.JPEG2000: "jpeg2k_decode",
    uid.HTJ2KLossless: "jpeg2k_decode",
    uid.HTJ2KLosslessRPCL: "jpeg2k_decode",
    uid.HTJ2K: "jpeg2k_decode",
}
_LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)

# The three names that pydicom asks of a decoding plug-in.
DECODER_DEPENDENCIES = dict.fromkeys(_CODECS, ("imagecodecs",))


def is_available(syntax: str) -> bool:
    return syntax in _CODECS


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    frame = getattr(imagecodecs, _CODECS[runner.transfer_syntax])(encoded)
    runner.set_option("bits_allocated", 8 * frame.itemsize)
    if frame.ndim == 3:
        runner.set_option("planar_configuration", 0)
        if runner.transfer_syntax in uid.JPEGTransferSyntaxes:
            runner.set_option("photometric_interpretation", "RGB")
    return frame.tobytes()


for _syntax in _CODECS:
    pixels.get_decoder(_syntax).add_plugin("imagecodecs", (__name__, "decode_frame"))


def stored_frames(encoding: Encoding, data: bytes) -> NDArray[Any]:
    """Frames, rows, columns; colour is reduced to brightness."""
    plugin, options = "imagecodecs" if is_available(encoding.syntax) else "", encoding.options
    frames, _ = pixels.get_decoder(encoding.syntax).as_array(data, decoding_plugin=plugin, **options)
    if options["samples_per_pixel"] == 3:
        frames = (frames @ _LUMINANCE).astype(frames.dtype)
    return frames.reshape(-1, options["rows"], options["columns"])


def real_frames(instance: Instance, padding_as: int | None = None) -> list[NDArray[Any]]:
    """Each frame after its own rescale: int16 where that is exact, else float32. Brighter is always more."""
    encoding = instance.encoding
    assert encoding
    padding = encoding.padding if padding_as is not None else None
    # In CT the numbers are Hounsfield units whichever way the scanner chose to show them.
    is_inverted = encoding.options.get("photometric_interpretation") == "MONOCHROME1"
    is_inverted &= not instance.in_hounsfield_units
    try:
        data = instance.read()[encoding.place] if encoding.place else instance.dataset().PixelData
        stored = stored_frames(encoding, data)
        frames = []
        for raw, frame in zip(stored, instance.frames, strict=True):
            values = _rescaled(raw, frame.slope, frame.intercept)
            if padding:
                values[(raw >= padding[0]) & (raw <= padding[1])] = padding_as
            frames.append(-values if is_inverted else values)
    except Exception as error:  # each codec has its own errors for a damaged stream
        raise Refusal(f"damaged: its image cannot be decoded ({type(error).__name__})") from error
    return frames


def _rescaled(raw: NDArray[Any], slope: float, intercept: float) -> NDArray[Any]:
    ends = float(raw.min()) * slope + intercept, float(raw.max()) * slope + intercept
    if slope == 1 and intercept.is_integer() and max(*map(abs, ends), abs(intercept)) < 2**15:
        return np.add(raw, np.int16(intercept), dtype=np.int16, casting="unsafe")
    return raw.astype(np.float32) * np.float32(slope) + np.float32(intercept)
