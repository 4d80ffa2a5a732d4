"""The setup program and the portable ZIP. Both can be packed on Linux too, from a bundle built on Windows."""

import os
import shutil
import sys
from pathlib import Path

from installer.release import ICONS, VERSION, Release
from scripts.tasks import call, require_programs


def pack(release: Release) -> list[Path]:
    archive = shutil.make_archive(str(release.download("")), "zip", release.work, release.bundle.name)
    return [setup_program(release), Path(archive)]


def setup_program(release: Release) -> Path:
    setup = release.download("-setup.exe")
    names = {
        "VERSION": VERSION,
        "FLAVOUR": release.flavour,
        "BUNDLE": release.bundle,
        "KIBIBYTES": sum(path.stat().st_size for path in release.bundle.rglob("*")) // 1024,
        "ICON": ICONS / "oncodesk.ico",
        "SETUP": setup,
    }
    definitions = (f"-D{name}={value}" for name, value in names.items())
    call([_makensis(), "-V2", "-WX", *definitions, Path(__file__).with_name("setup.nsi")])
    return setup


def _makensis() -> str:
    if sys.platform == "linux":
        require_programs({"makensis": "nsis"})
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")
    found = shutil.which("makensis") or shutil.which("makensis", path=usual)
    return found or sys.exit("Install NSIS 3, or put its makensis on the PATH.")
