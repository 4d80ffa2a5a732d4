"""One look for every figure, on paper and in either theme, and Matplotlib set to it."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FONTS = Path(str(files("oncodesk_resources") / "fonts"))
# Matplotlib's settings are global, and the window draws from more than one thread.
_DRAWING = threading.RLock()


@dataclass(frozen=True)
class Ink:
    """`raises` is much darker or lighter than `lowers`, so that they differ in greyscale too."""

    text: str = "#1a2230"
    muted: str = "#5a6675"
    faint: str = "#d5dbe3"
    raises: str = "#9a3412"
    lowers: str = "#7fb6d9"
    accent: str = "#14508c"
    real_text: bool = True
    """False turns letters into shapes, for a viewer that lays out text in its own way."""


PAPER = Ink()


@dataclass
class Drawing:
    figure: "Figure"
    svg: str = ""
    """Set when the `with` block ends."""


@contextmanager
def drawing(width_in: float, height_in: float, ink: Ink) -> Iterator[Drawing]:
    import matplotlib
    from matplotlib.figure import Figure

    with _DRAWING, matplotlib.rc_context(_style(ink)):
        sheet = Drawing(Figure((width_in, height_in)))
        yield sheet
        text = io.StringIO()
        sheet.figure.savefig(text, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
        # The glyph of a space has no outline, and Qt warns of every path without one.
        sheet.svg = re.sub(r'(<path id="[^"]+") (?=transform=)', r'\1 d="M 0 0" ', text.getvalue())


@cache
def _font_family() -> str:
    from matplotlib import font_manager

    for name in ("NotoSans-Regular.ttf", "NotoSans-Bold.ttf"):
        font_manager.fontManager.addfont(FONTS / name)
    return "Noto Sans"


def _style(ink: Ink) -> dict[Any, Any]:
    return {
        "font.family": [_font_family(), "DejaVu Sans"],
        "font.size": 8,
        "text.parse_math": False,
        "text.color": ink.text,
        "axes.labelcolor": ink.muted,
        "axes.edgecolor": ink.muted,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "xtick.color": ink.muted,
        "ytick.color": ink.muted,
        "grid.color": ink.faint,
        "grid.linewidth": 0.5,
        "legend.frameon": False,
        "svg.fonttype": "none" if ink.real_text else "path",
        "svg.hashsalt": "oncodesk",
    }
