"""The folder bundle: frozen in an environment of its own, to hold the pinned versions and no more."""

import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from installer.release import INSTALLER, ROOT, Release
from scripts import tasks
from scripts.tasks import call

_REQUIREMENTS = INSTALLER / "requirements"
# Qt's X11 plug-in needs these too; a desktop has them, and a build server may not.
_MORE_X11_LIBRARIES = {
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}


def build(release: Release) -> None:
    tasks.require_libraries(
        tasks.SCORING_LIBRARIES | tasks.QT_LIBRARIES | tasks.X11_LIBRARIES | _MORE_X11_LIBRARIES
    )
    if sys.platform == "linux":
        tasks.require_programs({"objdump": "binutils"})
    python = _environment(release)
    print("== Freezing", flush=True)
    shutil.rmtree(release.bundle, ignore_errors=True)
    folders = "--workpath", release.work / "freezing", "--distpath", release.work
    spec = INSTALLER / "oncodesk.spec", "--", release.edition, *["gpu"] * release.gpu
    call([python, "-I", "-m", "PyInstaller", "--clean", "--noconfirm", "--log-level=WARN", *folders, *spec])


def test(release: Release) -> None:
    """The self-test, then every screen of the window, with none of this user's settings or stores."""
    print("== Testing the bundle", flush=True)
    with tempfile.TemporaryDirectory() as home:
        private = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), home)
        private |= {"ONCODESK_SITE": os.devnull, "ONCODESK_STORE": str(Path(home, "store"))}
        environment = os.environ | private | {"QT_QPA_PLATFORM": "offscreen"}
        call([release.bundle / "oncodesk", "selftest"], env=environment)
        call([release.bundle / "oncodesk-gui", "--screenshot", release.work / "screens"], env=environment)


def _environment(release: Release) -> Path:
    """Kept between builds while the pins stay the same. OncoDesk itself is installed anew each time."""
    print("== Installing the pinned libraries", flush=True)
    venv = release.work / "venv"
    python, stamp = venv / tasks.BIN.name / "python", venv / "pins.sha256"
    pins = [tasks.CONSTRAINTS, ROOT / "pyproject.toml", *sorted(_REQUIREMENTS.iterdir())]
    digest = hashlib.sha256(b"".join([sys.version.encode(), *map(Path.read_bytes, pins)])).hexdigest()
    pip = python, "-I", "-m", "pip", "--quiet"
    install = *pip, "install", "--no-compile", "-c", tasks.CONSTRAINTS
    if stamp.exists() and stamp.read_text("ascii") == digest:
        call([*install, "--no-deps", "--force-reinstall", ROOT])
        return python
    tasks.make_venv(venv, "--clear")
    call([*install, "-r", _REQUIREMENTS / "tools.txt", f"{ROOT}[train]" if release.trains else ROOT])
    if release.gpu:
        call([*pip, "uninstall", "--yes", "onnxruntime"])
        call([*install, "-r", _REQUIREMENTS / "gpu.txt"])
    stamp.write_text(digest, "ascii")
    return python
