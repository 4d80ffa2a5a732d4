"""A Linux bundle carries every shared library that it links to, except glibc, and no other."""

import re
import subprocess
import sys
from pathlib import Path

Entry = tuple[str, str, str]
"""As PyInstaller lists it: the name in the bundle, the source, and the kind."""

_GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl))\.so.*")
# These must match the workstation's print system and graphics driver. Without them, the rest still works.
_THE_WORKSTATIONS_OWN = ("libcups.so.2", "libcuda.so.1")


def self_contained(binaries: list[Entry], data: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """PyInstaller leaves out libGL and libxcb, which Qt cannot load without, and keeps what only a dropped
    plug-in needed."""
    if sys.platform != "linux":
        return binaries, data
    offered = {Path(entry[0]).name: entry for entry in binaries if entry[2] != "SYMLINK"}
    # The pinned CUDA, never the builder's own. These are opened by name, so each gets a link at the top.
    cuda = {Path(entry[0]).name: entry for entry in binaries if entry[0].startswith("nvidia/")}
    offered |= cuda
    kept = {entry for entry in binaries if entry[2] != "SYMLINK" and not _is_only_linked_to(entry)}
    waiting = sorted(kept)
    while waiting:
        _, source, _ = waiting.pop()
        for name in _needed(source):
            if not (_GLIBC.fullmatch(name) or name in _THE_WORKSTATIONS_OWN):
                library = offered.get(name) or offered.setdefault(name, (name, _find(name, source), "BINARY"))
                if library not in kept:
                    kept.add(library)
                    waiting.append(library)
    names = {name for name, _, _ in kept}
    links = {entry for entry in binaries + data if entry[2] == "SYMLINK" and entry[1] in names}
    links |= {(name, entry[0], "SYMLINK") for name, entry in cuda.items()}
    return sorted(kept | links), [entry for entry in data if entry[2] != "SYMLINK"]


def _is_only_linked_to(entry: Entry) -> bool:
    name, _, kind = entry
    is_shared = "/" not in name or name.startswith("PySide6/Qt/lib/")
    return kind == "BINARY" and is_shared and not name.startswith("libpython")


def _needed(library: str) -> list[str]:
    return re.findall(r"NEEDED\s+(\S+)", subprocess.check_output(["objdump", "-p", library], text=True))


def _find(name: str, user: str) -> str:
    listing = subprocess.run(["ldd", user], text=True, capture_output=True).stdout
    if found := re.search(rf"\s{re.escape(name)} => (/.*) \(", listing):
        return found[1]
    sys.exit(f"{Path(user).name} needs {name}, which this system lacks. Install it, and build again.")
