import os
import shutil
import subprocess
import tarfile

import pytest

from installer import linux, release
from installer.release import ICONS, INSTALLER, Release
from oncodesk import __version__

pytestmark = pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs Debian's tools")


@pytest.fixture
def built(tmp_path, monkeypatch):
    """A bundle as a builder with a private umask leaves it."""
    monkeypatch.setattr(release, "ROOT", tmp_path / "a folder")
    monkeypatch.setattr(release, "DIST", tmp_path / "dist")
    built = Release("clinical", gpu=False)
    (built.bundle / "licences").mkdir(0o700, parents=True)
    (built.bundle / "licences" / "README.txt").touch(0o600)
    (built.bundle / "oncodesk-gui").touch(0o700)
    for file in (ICONS / "oncodesk.svg", *(INSTALLER / "linux").glob("*menu*")):
        shutil.copy(file, built.bundle)
    return built


def test_the_deb_needs_only_glibc_and_is_open_to_every_user(built):
    package = linux.debian_package(built)
    fields = subprocess.check_output(["dpkg-deb", "--field", package, "Version", "Depends"], text=True)
    assert fields.startswith(f"Version: {__version__}\nDepends: libc6 (>= 2.") and "," not in fields
    lines = subprocess.check_output(["dpkg-deb", "--contents", package], text=True).splitlines()
    listed = {line.split()[5]: line.split()[:2] for line in lines}
    assert listed["./opt/oncodesk/oncodesk-gui"] == ["-rwxr-xr-x", "root/root"]
    assert listed["./opt/oncodesk/licences/README.txt"] == ["-rw-r--r--", "root/root"]
    assert {"./usr/bin/oncodesk", "./usr/share/applications/oncodesk.desktop"} <= set(listed)


def test_the_portable_copy_puts_itself_in_the_menu_and_takes_itself_out(built, tmp_path):
    with tarfile.open(linux.portable_archive(built)) as archive:
        archive.extractall(tmp_path / "R&D copy", filter="tar")
    copy = tmp_path / "R&D copy" / "OncoDesk"
    entry = tmp_path / "applications" / "oncodesk.desktop"
    environment = os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    subprocess.run([copy / "add-to-menu"], env=environment, check=True)
    assert f'Exec="{copy}/oncodesk-gui"\nIcon={copy}/oncodesk.svg\n' in entry.read_text()
    subprocess.run([copy / "add-to-menu", "--remove"], env=environment, check=True)
    assert not entry.exists()
