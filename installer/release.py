"""What is being built, and where."""

import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path

INSTALLER = Path(__file__).resolve().parent
ROOT = INSTALLER.parent
DIST = ROOT / "dist"
ICONS = ROOT / "resources" / "oncodesk_resources" / "icons"
VERSION = re.findall(r'__version__ = "(.+)"', (ROOT / "oncodesk" / "__init__.py").read_text("utf-8"))[0]
EDITIONS = ("clinical", "full")


@dataclass(frozen=True)
class Release:
    edition: str
    gpu: bool
    system: str = "windows" if sys.platform == "win32" else sys.platform

    @property
    def trains(self) -> bool:
        return self.edition == "full"

    @property
    def flavour(self) -> str:
        return self.edition + "-gpu" * self.gpu

    @property
    def name(self) -> str:
        machine = platform.machine().lower().replace("amd64", "x86_64")
        return f"oncodesk-{VERSION}-{self.flavour}-{self.system}-{machine}"

    @property
    def work(self) -> Path:
        # Short, since Windows allows a path 260 characters and torch has deep folders.
        return ROOT / "build" / f"{self.system}-{self.flavour}"

    @property
    def bundle(self) -> Path:
        return self.work / "OncoDesk"

    def download(self, ending: str) -> Path:
        DIST.mkdir(exist_ok=True)
        return DIST / f"{self.name}{ending}"
