"""Set up `.venv`, then run the app or its checks. It needs nothing but Python.

run [ARGUMENTS]   open the window or, with arguments, run `oncodesk`
test [ARGUMENTS]  run every check or, with arguments, only pytest
lock              pin today's newest versions in constraints.txt
"""

import ctypes
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
CONSTRAINTS = ROOT / "constraints.txt"

# What the wheels of Qt and LightGBM expect of a Linux system, and the Debian or Ubuntu package that has it.
SCORING_LIBRARIES = {"libgomp.so.1": "libgomp1"}
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
}


def run(arguments: list[str]) -> None:
    opens_window = not arguments or arguments[0] == "--screenshot"
    require_libraries(SCORING_LIBRARIES | (QT_LIBRARIES | X11_LIBRARIES if opens_window else {}))
    install({"train"} if arguments[:1] == ["train"] else set())
    program = BIN / ("oncodesk-gui" if opens_window else "oncodesk")
    call([program, *arguments], env={"PYTHONUTF8": "1"} | os.environ)  # or Windows writes pipes in ANSI


def test(arguments: list[str]) -> None:
    require_libraries(SCORING_LIBRARIES | QT_LIBRARIES)
    install({"train", "dev"})
    if arguments:
        call([BIN / "pytest", *arguments], cwd=ROOT)
        return
    for tool, *options in (["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"]):
        print(f"== {tool} {' '.join(options)}", flush=True)
        call([BIN / tool, *options], cwd=ROOT)
    print("== mypy and pytest", flush=True)
    # mypy uses one core, so it runs beside the tests.
    with subprocess.Popen([BIN / "mypy"], cwd=ROOT) as mypy:
        call([BIN / "pytest", "--numprocesses=2", "--dist=worksteal", "--durations=10"], cwd=ROOT)
    if mypy.returncode:
        sys.exit("mypy found errors: see above.")


def lock(keep: list[str]) -> None:
    """`keep` are requirements to hold back, such as torch==2.13.0."""
    install(set())
    command = [
        BIN / "python",
        "-m",
        "pip",
        "install",
        "--quiet",
        "--dry-run",
        "--ignore-installed",
        "--report=-",
    ]
    report = json.loads(subprocess.check_output([*command, f"{ROOT}[train,dev]", *keep]))
    packages = (item["metadata"] for item in report["install"] if item["metadata"]["name"] != "oncodesk")
    pins = sorted(
        f"{package['name'].lower()}=={package['version'].partition('+')[0]}" for package in packages
    )
    CONSTRAINTS.write_text("\n".join(["# Written by `python scripts/tasks.py lock`.", *pins, ""]))


def install(extras: set[str]) -> None:
    """Only when the dependencies or the wanted extras have changed."""
    stamp = VENV / "installed.json"
    digest = hashlib.sha256(CONSTRAINTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    installed = json.loads(stamp.read_text()).get(digest) if stamp.exists() else None
    if installed is not None and extras <= set(installed):
        return
    print("Setting up .venv. The first time takes a few minutes.", file=sys.stderr)
    if not shutil.which("pip", path=BIN):
        make_venv(VENV)
    wanted = sorted(extras | set(installed or ()))
    target = f"{ROOT}[{','.join(wanted)}]" if wanted else ROOT
    call(
        [BIN / "python", "-m", "pip", "install", "--quiet", "--no-compile", "-c", CONSTRAINTS, "-e", target],
        stdout=sys.stderr,
    )
    # Unlike pip, this uses every core, skips the libraries' own tests, and covers our source too.
    folders = VENV, ROOT / "oncodesk", ROOT / "ui"
    subprocess.call(
        [BIN / "python", "-m", "compileall", "-qq", "-j0", "-x", r"site-packages.*\Wtests\W", *folders]
    )
    stamp.write_text(json.dumps({digest: wanted}))


def make_venv(folder: Path, *options: str) -> None:
    if subprocess.call([sys.executable, "-m", "venv", *options, folder], stdout=sys.stderr):
        sys.exit(
            "Python cannot make a virtual environment. On Debian or Ubuntu: sudo apt-get install python3-venv"
        )


def require_libraries(libraries: dict[str, str]) -> None:
    if sys.platform == "linux":
        install_packages([package for library, package in libraries.items() if not loads(library)])


def require_programs(programs: dict[str, str]) -> None:
    install_packages([package for program, package in programs.items() if not shutil.which(program)])


def install_packages(missing: list[str]) -> None:
    if not missing:
        return
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        sys.exit(
            f"System packages are missing. On Debian or Ubuntu: sudo apt-get install {' '.join(missing)}"
        )
    call(["apt-get", "update", "-qq"], stdout=sys.stderr)
    call(["apt-get", "install", "-qq", "--yes", "--no-install-recommends", *missing], stdout=sys.stderr)


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def call(command: list[object], **options: Any) -> None:
    if status := subprocess.call(list(map(str, command)), **options):
        sys.exit(status)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("OncoDesk needs Python 3.11 or newer. Name one with PYTHON=python3.11.")
    task = {"run": run, "test": test, "lock": lock}.get("".join(sys.argv[1:2]))
    task(sys.argv[2:]) if task else sys.exit(__doc__)
