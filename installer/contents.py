"""What a bundle needs that PyInstaller cannot see, and what it would take that is not needed."""

import importlib.metadata
import os
import sys
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files

from installer.libraries import Entry
from installer.release import Release
from oncodesk.workflows.selftest.installation import TRAINING_ONLY, file_hash

STARTING_WEIGHTS = {
    "timm/tf_efficientnetv2_b0.in1k": "e134f5fc07f28cff44a0601a13d79d2eff6304fa7ed7d64332984e227c2785b3"
}
AS_SOURCE = {
    "pycdlib": "py",  # under the LGPL, so a user must be able to replace it
}
_CODECS = ("_imcd", "_jpeg2k", "_jpeg8", "_jpegls", "_shared", "_shared_cython")
_NEVER = (
    "huggingface_hub",  # nothing is downloaded
    "PySide6.QtNetwork",
    "PySide6.QtTest",
    "readline",  # under the GPL, as the next is
    "dbm",
    "curses",
    "_curses",
    "tkinter",
    "setuptools",
    "pkg_resources",
    "defusedxml",  # here for the bill of materials alone
    "imageio",
    "jpeg_ls",  # imagecodecs decodes JPEG-LS
    "imagecodecs._imagecodecs",
    "tifffile",
    "PIL._avif",
    "PIL._webp",
)
_UNWANTED_FILES = (
    "pydicom/data/*_files/*",  # other people's test images
    "matplotlib/mpl-data/sample_data/*",
    "skimage/data/*.*[!i]",
    "*/translations/*.qm",
    "*/opengl32sw.dll",
    "PySide6/Qt6Network.dll",
    "*.dist-info/direct_url.json",  # names the folder that it was built in
    "torch/bin/*test*",
    "torch/include/*",
    "torch/test/*",
    "*/libonnxruntime.so*",  # the Python module has its own copy
    "*/libonnxruntime_providers_tensorrt.so",
)
# The window is painted in software on X11 or Windows. Among the others is a VNC server.
_QT_PLUGINS = (
    "iconengines/*",
    "imageformats/*qsvg.*",
    "platforminputcontexts/*compose*",
    "platforminputcontexts/*ibus*",
    "platforms/*qoffscreen.*",
    "platforms/*qwindows.*",
    "platforms/*qxcb.*",
    "printsupport/*",
)


def hidden_imports() -> list[str]:
    """Commands, methods and codecs are loaded by name."""
    return [
        *_modules("oncodesk"),
        *_modules("oncodesk_ui"),
        "oncodesk_resources",
        "sqlalchemy.dialects.sqlite",
        "PySide6.QtOpenGL",
        *(f"imagecodecs.{codec}" for codec in _CODECS),
    ]


def excluded(release: Release) -> list[str]:
    return [*_NEVER, *(() if release.trains else (*TRAINING_ONLY, "sympy", "networkx"))]


def data(release: Release) -> list[tuple[str, str]]:
    packages = ["oncodesk_models", "oncodesk_resources", "highdicom", "lightgbm"]
    found = [pair for package in packages for pair in collect_data_files(package, excludes=["lib"])]
    # Alembic looks for these as files.
    found += collect_data_files("oncodesk", True, subdir="store/migrations", includes=["**/*.py"])
    return found + (list(_starting_weights()) if release.trains else [])


def gpu_libraries(release: Release) -> list[tuple[str, str]]:
    """NVIDIA's libraries open each other by name as they run."""
    if not release.gpu:
        return []
    wheels = (wheel for wheel in importlib.metadata.distributions() if wheel.name.startswith("nvidia"))
    files = (file for wheel in wheels for file in wheel.files or () if ".so." in file.name)
    return [(str(file.locate()), str(file.parent)) for file in files]


def wanted(entries: Iterable[Entry]) -> list[Entry]:
    def is_wanted(name: str) -> bool:
        if name.startswith("PySide6/") and (plugin := name.partition("/plugins/")[2]):
            return any(fnmatch(plugin, pattern) for pattern in _QT_PLUGINS)
        return not any(fnmatch(name, pattern) for pattern in _UNWANTED_FILES)

    return [entry for entry in entries if is_wanted(Path(entry[0]).as_posix())]


def _modules(package: str) -> Iterator[str]:
    """From the files, since a module for training cannot be imported where the clinical edition is built."""
    spec = find_spec(package)
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    for path in sorted(folder.rglob("*.py")):
        if (path.parent / "__init__.py").exists():
            yield ".".join(path.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__")


def _starting_weights() -> Iterator[tuple[str, str]]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    for name, digest in STARTING_WEIGHTS.items():
        path = Path(hf_hub_download(name, "model.safetensors"))
        if file_hash(path) != digest:
            sys.exit(f"The weights {name} are not the ones that are pinned.")
        yield str(path), f"oncodesk_models/starting-weights/{name}"
