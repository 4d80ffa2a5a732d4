"""The peers' own Python environments, made on first use."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Environment:
    name: str
    installs: tuple[str, ...]
    """The arguments of each `pip install`, in order."""
    needs_newer_python: bool = False
    warm_up: str = "pass"

    def python(self, work: Path, newer_python: str) -> Path:
        folder = work / "peers" / self.name
        python, stamp = folder / "bin/python", folder / "installed.txt"
        if stamp.exists() and stamp.read_text() == repr(self.installs):
            return python
        print(f"Installing the peers in {folder}", file=sys.stderr)
        base = shutil.which(newer_python) if self.needs_newer_python else sys.executable
        if not base or subprocess.run([base, "-m", "venv", "--clear", folder]).returncode:
            sys.exit(f"{self.name} needs Python 3.12 or newer. Name one with --newer-python.")
        for arguments in self.installs:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments.split()], check=True)
        subprocess.run([python, "-c", self.warm_up], check=True)
        stamp.write_text(repr(self.installs))
        return python


GENERAL = Environment(
    "general",
    (
        "SimpleITK==2.6.0 dcm2niix==1.0.20260724 dicomsdl==0.109.4 pydicom==3.0.2 pyjpegls "
        "pylibjpeg[libjpeg,openjpeg] dice-ml==0.12 shap==0.51.0 lightgbm==4.7.0 pandas<3 "
        "pyqtgraph==0.14.0 PySide6-Essentials setuptools wheel",
        # Its build imports NumPy without asking for it.
        "--no-build-isolation pyradiomics==3.0.1",
    ),
)
# Its first import compiles for minutes, which no row should pay for.
PICTOLOGICS = Environment("pictologics", ("pictologics==0.9.0",), True, warm_up="import pictologics")
