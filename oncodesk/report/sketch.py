"""Lines, boxes, words and pixels, written straight to SVG.

A patient's figures need no more than this, and importing Matplotlib would take longer than the whole report.
"""

import base64
import io
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike, NDArray

Anchor = Literal["start", "middle", "end"]

_MIDDLE_OF_TEXT = 0.35
"""Above the baseline, in font sizes. Qt knows no `dominant-baseline`."""


class Sketch:
    """Everything is in points, from the top left corner."""

    def __init__(self, width: float, height: float) -> None:
        size = {"width": f"{width:g}", "height": f"{height:g}", "viewBox": f"0 0 {width:g} {height:g}"}
        self._root = Element("svg", size, xmlns="http://www.w3.org/2000/svg")

    @property
    def svg(self) -> str:
        return tostring(self._root, "unicode")

    def add(self, tag: str, **attributes: object) -> Element:
        written = {
            name.replace("_", "-"): f"{value:.2f}" if isinstance(value, float) else str(value)
            for name, value in attributes.items()
        }
        return SubElement(self._root, tag, written)

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.add("rect", x=x, y=y, width=width, height=height, fill=colour)

    def lines(self, lines: ArrayLike, colour: str, width: float, **style: object) -> None:
        """Each line is as many (x, y) points as the others."""
        self.add("path", d=_path(lines), fill="none", stroke=colour, stroke_width=width, **style)

    def area(self, corners: ArrayLike, colour: str, opacity: float) -> None:
        self.add("path", d=f"{_path(np.asarray(corners)[None])}z", fill=colour, fill_opacity=opacity)

    def text(
        self,
        x: float,
        y: float,
        words: str,
        colour: str,
        size: float,
        anchor: Anchor = "start",
        **style: object,
    ) -> None:
        """`y` is the middle of the line."""
        font = {"font_family": "Noto Sans", "font_size": size, "text_anchor": anchor}
        self.add("text", x=x, y=y + _MIDDLE_OF_TEXT * size, fill=colour, **font, **style).text = words

    def pixels(self, colours: NDArray[np.uint8], corner: NDArray, opposite: NDArray) -> None:
        from PIL import Image

        # Enlarged here, since viewers and printers each scale a small picture in their own way.
        factor, file = max(1, 400 // max(colours.shape)), io.BytesIO()
        size = [factor * n for n in colours.shape[1::-1]]
        Image.fromarray(colours).resize(size, Image.Resampling.BICUBIC).save(file, "png", compress_level=1)
        (x, y), (width, height) = corner, opposite - corner
        data = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
        self.add("image", x=x, y=y, width=width, height=height, preserveAspectRatio="none", href=data)


def _path(lines: ArrayLike) -> str:
    return "".join("M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in line) for line in np.asarray(lines).tolist())
