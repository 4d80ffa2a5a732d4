"""The .deb and the portable archive."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

from installer.release import VERSION, Release
from scripts.tasks import call, require_programs

_PREFIX = Path("/opt/oncodesk")
_XZ_LEVEL = 2  # the default takes several times as long, for a download about a tenth smaller
_CONTROL = """\
Package: oncodesk
Version: {version}
Architecture: {architecture}
Maintainer: OncoDesk
Installed-Size: {kibibytes}
Depends: libc6 (>= {glibc})
Suggests: cups
Section: science
Priority: optional
Description: from referral disc to an explained oncology risk report
 For workstations with no network. For research and decision support; not a
 certified medical device. This is the {flavour} edition.
"""


def pack(release: Release) -> list[Path]:
    require_programs({"dpkg-deb": "dpkg", "xz": "xz-utils"})
    return [debian_package(release), portable_archive(release)]


def debian_package(release: Release) -> Path:
    """Every edition is the package `oncodesk`, so that one replaces another. It has no scripts to run."""
    root, package = release.work / "deb", release.download(".deb")
    shutil.rmtree(root, ignore_errors=True)

    def place(path: str | Path) -> Path:
        target = root / Path(path).relative_to("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    shutil.copytree(release.bundle, place(_PREFIX), symlinks=True)
    for program in ("oncodesk", "oncodesk-gui"):
        place(f"/usr/bin/{program}").symlink_to(_PREFIX / program)
    shutil.copy(release.bundle / "menu-entry.desktop", place("/usr/share/applications/oncodesk.desktop"))
    shutil.copy(release.bundle / "oncodesk.svg", place("/usr/share/icons/hicolor/scalable/apps/oncodesk.svg"))
    shutil.copy(release.bundle / "licences" / "README.txt", place("/usr/share/doc/oncodesk/copyright"))
    place("/etc/oncodesk").mkdir()
    control = _CONTROL.format(
        version=VERSION,
        architecture=subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
        kibibytes=sum(path.lstat().st_size for path in root.rglob("*")) // 1024,
        glibc=platform.libc_ver()[1],
        flavour=release.flavour,
    )
    place("/DEBIAN/control").write_text(control, "utf-8")
    call(["chmod", "-R", "u=rwX,go=rX", root])  # whatever the builder's umask
    call(["dpkg-deb", "--root-owner-group", "-Zxz", f"-z{_XZ_LEVEL}", "--build", root, package])
    shutil.rmtree(root)
    return package


def portable_archive(release: Release) -> Path:
    archive = release.download(".tar.xz")
    ownership = "--owner=0", "--group=0", "--mode=u=rwX,go=rX"
    command = "tar", "--create", "--xz", "--sort=name", *ownership, "--file", archive, release.bundle.name
    call([*command], cwd=release.work, env=os.environ | {"XZ_OPT": f"-{_XZ_LEVEL} --threads=0"})
    return archive
