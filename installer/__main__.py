"""Build OncoDesk's bundle for this system, test it, and pack it into dist/. It needs nothing but Python."""

import argparse
import hashlib
import sys

from installer import bundle, linux, windows
from installer.release import EDITIONS, Release


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m installer", description=__doc__)
    parser.add_argument("--edition", choices=EDITIONS, default=EDITIONS[0], help="the full one also trains")
    parser.add_argument("--gpu", action="store_true", help="add CUDA on Linux, DirectML on Windows")
    steps = parser.add_mutually_exclusive_group()
    steps.add_argument("--bundle-only", action="store_true", help="stop after the self-test")
    steps.add_argument(
        "--pack", choices=("linux", "windows"), help="only pack a bundle that is already built"
    )
    arguments = parser.parse_args()
    if sys.platform not in ("linux", "win32"):
        sys.exit("Installers are built on Linux and on Windows.")
    release = Release(arguments.edition, arguments.gpu, arguments.pack or Release.system)
    if not arguments.pack:
        bundle.build(release)
        bundle.test(release)
    if arguments.bundle_only:
        return
    if not (release.bundle / "SHA256SUMS").exists():
        sys.exit(f"There is no finished bundle in {release.bundle}.")
    for download in (windows if release.system == "windows" else linux).pack(release):
        with download.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        download.with_name(f"{download.name}.sha256").write_bytes(f"{digest}  {download.name}\n".encode())
        print(f"{download}: {download.stat().st_size / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
