"""Whether what is installed is what was released."""

import hashlib
import importlib
import pkgutil
import sys
from pathlib import Path

import oncodesk
from oncodesk.workflows.selftest.expecting import expect
from oncodesk.workflows.selftest.record import NotApplicable
from oncodesk.workflows.site_settings import current_site

CHECKSUMS = "SHA256SUMS"
LIBRARY_FOLDER = "_internal"
TRAINING_ONLY = ("lifelines", "onnx", "optuna", "pandas", "safetensors", "sklearn", "torch")
"""The libraries that the clinical edition leaves out."""
_MOST_NAMED = 10


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_files(_: Path) -> str:
    if not getattr(sys, "frozen", False):
        raise NotApplicable("Only an installer's files have checksums.")
    return verify_bundle(Path(sys.executable).parent)


def verify_bundle(bundle: Path) -> str:
    expect((bundle / CHECKSUMS).is_file(), f"{CHECKSUMS} is missing from {bundle}.")
    lines = (bundle / CHECKSUMS).read_text("utf-8").splitlines()
    released = {name: digest for digest, _, name in (line.partition("  ") for line in lines)}
    faults = [
        f"{name} {fault}" for name, digest in released.items() if (fault := _fault(bundle / name, digest))
    ]
    libraries = (path for path in sorted((bundle / LIBRARY_FOLDER).rglob("*")) if path.is_file())
    names = (path.relative_to(bundle).as_posix() for path in libraries)
    faults += [f"{name} is not part of this release" for name in names if name not in released]
    more = f"; and {len(faults) - _MOST_NAMED} more" * (len(faults) > _MOST_NAMED)
    expect(not faults, f"{'; '.join(faults[:_MOST_NAMED])}{more}. Install OncoDesk again.")
    own_hash = file_hash(bundle / CHECKSUMS)
    return f"{len(released):,} files in {bundle} match {CHECKSUMS}, whose own hash is {own_hash}."


def _fault(path: Path, digest: str) -> str:
    try:
        return "" if file_hash(path) == digest else "has changed"
    except FileNotFoundError:
        return "is missing"
    except OSError:
        return "cannot be read"


def check_modules(_: Path) -> str:
    """Most load only when they are first used, so a missing library would otherwise show months later."""
    loaded = 0
    for module in pkgutil.walk_packages(oncodesk.__path__, "oncodesk."):
        try:
            importlib.import_module(module.name)
            loaded += 1
        except ModuleNotFoundError as error:
            if error.name not in TRAINING_ONLY:
                raise
    return f"{loaded} modules load, with their libraries."


def check_site(_: Path) -> str:
    site = current_site()
    if site.file is None:
        raise NotApplicable("There is no site settings file.")
    values = {"store": site.store, **site.fixed} if site.store else site.fixed
    return (
        f"{site.file} sets {', '.join(f'{name} = {value}' for name, value in values.items()) or 'nothing'}."
    )
