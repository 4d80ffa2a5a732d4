"""A minimal Debian in a folder, with no network, where every system call that makes a socket is traced."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import Self

from oncodesk.workflows.selftest.expecting import expect
from scripts.tasks import call, require_programs

USER, PASSWORD, HOME = "clinician", "correct-horse", "/home/clinician"
X_SOCKETS = "/tmp/.X11-unix"
_SUITE = "bookworm"
_ENVIRONMENT = {
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": HOME,
    "ONCODESK_USER": USER,
    "ONCODESK_PASSWORD": PASSWORD,
}
# The mounts belong to the command's own namespace, and go with it.
_ENTER = f"""
    set -e; root=$1; shift
    mount -t proc proc "$root/proc"
    mount -t sysfs -o ro sysfs "$root/sys"
    mount -t tmpfs shm "$root/dev/shm"
    mount --bind {X_SOCKETS} "$root{X_SOCKETS}"
    exec "$@"
"""


class Workstation:
    def __init__(self, folder: Path) -> None:
        self.folder, self._root, self._trace = folder, folder / "root", folder / "sockets.log"

    def __enter__(self) -> Self:
        require_programs({"debootstrap": "debootstrap", "strace": "strace"})
        base = self.folder / _SUITE
        if not (base / "etc" / "debian_version").exists() or (base / "debootstrap").exists():
            shutil.rmtree(base, ignore_errors=True)
            base.mkdir(parents=True)
            call(["debootstrap", "--variant=minbase", _SUITE, base], stdout=subprocess.DEVNULL)
        shutil.rmtree(self._root, ignore_errors=True)
        self._trace.unlink(missing_ok=True)
        call(["cp", "--archive", base, self._root])
        for folder in (Path(X_SOCKETS), self.at(X_SOCKETS)):
            folder.mkdir(0o1777, exist_ok=True)
        self.as_root("useradd", "--create-home", USER)
        return self

    def __exit__(self, *_: object) -> None:
        print(f"The trace and the pictures are in {self.folder}.")

    def at(self, path: str) -> Path:
        return self._root / path.lstrip("/")

    def bring(self, file: Path) -> str:
        shutil.copy(file, self.at("/media"))
        return f"/media/{file.name}"

    def as_root(self, *command: str) -> None:
        call(
            [*self._inside("chroot", str(self._root), *command)], env=_ENVIRONMENT, stdout=subprocess.DEVNULL
        )

    def as_user(self, *command: str, status: int = 0) -> str:
        program = self.start(*command)
        output, errors = program.communicate()
        expect(
            program.returncode == status,
            f"{' '.join(command)} exited {program.returncode}:\n{output}{errors}",
        )
        return output

    def start(self, *command: str, **variables: str) -> subprocess.Popen[str]:
        trace = "strace", "--follow-forks", "--seccomp-bpf", "--trace=socket,socketpair,connect,bind,listen"
        log = "--quiet=all", "--signal=none", "--output-append-mode", f"--output={self._trace}"
        user = "chroot", f"--userspec={USER}:{USER}", str(self._root), "env", f"--chdir={HOME}"
        return subprocess.Popen(
            self._inside(*trace, *log, *user, *command),
            env=_ENVIRONMENT | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def socket_families(self) -> Counter[str]:
        return Counter(re.findall(r"socket(?:pair)?\((\w+)", self._trace.read_text("utf-8")))

    def peers(self) -> list[str]:
        return sorted(set(re.findall(r'sun_path=@?"([^"]+)"', self._trace.read_text("utf-8"))))

    def _inside(self, *command: str) -> list[str]:
        namespaces = "--net", "--mount", "--pid", "--kill-child"
        return ["unshare", *namespaces, "sh", "-c", _ENTER, "sh", str(self._root), *command]
