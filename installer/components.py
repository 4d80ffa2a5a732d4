"""Whose each bundled file is, and whether its licence lets OncoDesk pass it on. Any doubt stops the build."""

import importlib.metadata
import os
import platform
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from installer.release import INSTALLER, ROOT

TEXTS = INSTALLER / "licences"
REVIEW = tomllib.loads((INSTALLER / "licences.toml").read_text("utf-8"))
_PAPER = re.compile(r"licen[cs]e|copying|notice|/sboms/.*json", re.IGNORECASE)


@dataclass(frozen=True)
class Component:
    name: str
    version: str
    licence: str
    """An SPDX expression."""
    texts: dict[str, Path] = field(default_factory=dict, compare=False)
    purl: str = ""
    source: str = ""
    note: str = ""


def components_of(sources: Iterable[str]) -> list[Component]:
    wheels = {
        _plain(str(file.locate())): wheel
        for wheel in importlib.metadata.distributions()
        for file in wheel.files or ()
    }
    files = {_plain(source) for source in sources}
    used = {wheels[file] for file in files if file in wheels}
    found = {from_wheel(wheel) for wheel in used if wheel.name != "oncodesk"}
    strangers = []
    for file in sorted(Path(file) for file in files if file not in wheels):
        if component := _from_elsewhere(file):
            found.add(component)
        elif not file.is_relative_to(_plain(str(ROOT))):
            strangers.append(f"Nobody is known to own {file}.")
    found |= {_reviewed(name, "") for name in REVIEW["always"]}
    require_allowed(found, strangers)
    return sorted(found, key=lambda component: component.name.lower())


def require_allowed(components: Iterable[Component], other_faults: Iterable[str] = ()) -> None:
    faults = list(other_faults)
    for component in components:
        terms = set(re.split(r"\s+(?:AND|OR)\s+", re.sub(r"[()]", "", component.licence)))
        if not terms <= set(REVIEW["allowed"]):
            faults.append(f"{component.name} is under “{component.licence[:60] or 'no stated licence'}”.")
        elif not component.texts:
            faults.append(f"{component.name} has no licence text.")
    if faults:
        sys.exit("\n".join([*sorted(faults), "Read the terms, then record them in installer/licences.toml."]))


def from_wheel(wheel: importlib.metadata.Distribution) -> Component:
    def first(key: str) -> str:
        return str(about.get_all(key, [""])[0])

    name, about = re.sub(r"[-_.]+", "-", wheel.name).lower(), wheel.metadata
    is_mit = "License :: OSI Approved :: MIT License" in (about.get_all("Classifier") or ())
    stated = first("License-Expression") or "MIT" * is_mit or first("License")
    papers = (
        f for f in wheel.files or () if _PAPER.search(str(f)) and f.suffix not in (".py", ".pyc", ".pyi")
    )
    return _reviewed(
        name,
        wheel.version,
        stated,
        {re.sub(r"^[^/]*(/licenses)?/", "", file.as_posix()): Path(str(file.locate())) for file in papers},
        f"pkg:pypi/{name}@{wheel.version.replace('+', '%2B')}",
        f"https://pypi.org/project/{name}/{wheel.version.partition('+')[0]}/",
    )


def _from_elsewhere(file: Path) -> Component | None:
    for name, review in REVIEW["component"].items():
        if any(fnmatch(file.name.lower(), pattern) for pattern in review.get("files", ())):
            return _reviewed(name, "")
    is_pythons = file.is_relative_to(_plain(sys.base_prefix))
    if is_pythons and (sys.base_prefix != "/usr" or "python" in str(file)):
        folders = Path(sys.base_prefix), Path(os.__file__).parent
        texts = {path.name: path for folder in folders for path in folder.glob("LICENSE*.txt")}
        return _reviewed("python", platform.python_version(), texts=texts)
    return _from_debian(file) if sys.platform == "linux" else None


def _from_debian(file: Path) -> Component | None:
    def ask(*arguments: str) -> str:
        return subprocess.run(["dpkg-query", *arguments], text=True, capture_output=True).stdout

    real = str(file.resolve())  # dpkg may know it under /lib or /usr/lib
    package = ask("--search", real, real.removeprefix("/usr")).partition(": ")[0]
    if not package:
        return None
    name, version, source = ask("-W", "-f=${Package} ${Version} ${source:Package}", package).split()
    vendor = platform.freedesktop_os_release()["ID"]
    texts = {"copyright": Path("/usr/share/doc", name, "copyright")}
    for common in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", texts["copyright"].read_text("utf-8")):
        texts |= {Path(common).name: Path(common)} if Path(common).is_file() else {}
    stated = next((terms for family, terms in REVIEW["system"].items() if fnmatch(source, family)), "")
    purl = f"pkg:deb/{vendor}/{name}@{version.replace('+', '%2B')}"
    return Component(name, version, stated, texts, purl, f"apt-get source {source}")


def _reviewed(
    name: str,
    version: str,
    stated: str = "",
    texts: dict[str, Path] | None = None,
    purl: str = "",
    source: str = "",
) -> Component:
    reviews = (entry for pattern, entry in REVIEW["component"].items() if fnmatch(name, pattern))
    review: dict[str, Any] = next(reviews, {})
    more = {text: TEXTS / text for text in review.get("texts", ())}
    licence, source = review.get("licence", stated), review.get("source", source)
    return Component(name, version, licence, (texts or {}) | more, purl, source, review.get("note", ""))


def _plain(path: str) -> str:
    return os.path.normcase(os.path.normpath(path))
