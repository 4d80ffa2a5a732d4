"""python -m benchmarks [AREA...] [--write]"""

import argparse
import importlib
import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import table
from benchmarks.areas import AREAS
from benchmarks.bench import ROOT, Bench, SideFailed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time OncoDesk and its peers.")
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}; by default all")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the public data")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(tempfile.gettempdir(), "oncodesk-benchmarks"),
        help="keeps the peers and each area's latest rows",
    )
    parser.add_argument("--newer-python", default="python3.12", help="3.12 or newer, to install pictologics")
    parser.add_argument("--write", action="store_true", help="put each area's latest rows in docs/speed.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.areas) - set(AREAS):
        parser.error(f"there is no area {', '.join(unknown)}")
    areas, work = arguments.areas or AREAS, arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        bench = Bench(arguments.data.resolve(), work, Path(scratch), arguments.newer_python)
        failed = [area for area in areas if not _measure(bench, area)]
    print(table.markdown(work, [area for area in areas if area not in failed]))
    if failed:
        sys.exit(f"These failed, and can be run again by name: {' '.join(failed)}")
    if arguments.write:
        table.write_between_markers(ROOT / "docs/speed.md", table.markdown(work, AREAS))


def _measure(bench: Bench, area: str) -> bool:
    started, load = time.perf_counter(), os.getloadavg()[0]
    try:
        rows = list(importlib.import_module(f"benchmarks.areas.{area}").rows(bench))
    except SideFailed as failure:
        print(failure, file=sys.stderr)
        return False
    table.keep(bench.work, area, rows, max(load, os.getloadavg()[0]))
    print(f"{area}: {len(rows)} rows in {time.perf_counter() - started:.0f} s", file=sys.stderr)
    return True


if __name__ == "__main__":
    main()
