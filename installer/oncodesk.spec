"""Both programs of either edition, in one folder. `python -m installer` runs this."""

import sys
from pathlib import Path

sys.path.append(str(Path(SPECPATH).parent))  # last, so that `oncodesk` is the installed wheel

from installer import contents, libraries, papers
from installer.release import ICONS, INSTALLER, Release

release = Release(sys.argv[1], "gpu" in sys.argv[2:])
ENTRIES = {"oncodesk": "cli_entry", "oncodesk-gui": "gui_entry"}

found = Analysis(
    [str(INSTALLER / "entry" / f"{entry}.py") for entry in ENTRIES.values()],
    hiddenimports=contents.hidden_imports(),
    datas=contents.data(release),
    binaries=contents.gpu_libraries(release),
    excludes=contents.excluded(release),
    module_collection_mode=contents.AS_SOURCE,
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG"]}},
)
binaries, data = libraries.self_contained(contents.wanted(found.binaries), contents.wanted(found.datas))
modules = PYZ(found.pure)


def program(name, entry):
    # Matplotlib's start-up hook is for one-file builds: it would rebuild the font list at every start.
    others = {*ENTRIES.values(), "pyi_rth_mplconfig"} - {entry}
    return EXE(
        modules,
        [script for script in found.scripts if script[0] not in others],
        [("X utf8", None, "OPTION")],  # Windows would write a pipe in its ANSI code page
        name=name,
        console=name == "oncodesk",
        icon=str(ICONS / "oncodesk.ico") if release.system == "windows" else None,
        exclude_binaries=True,
    )


COLLECT(*(program(*named) for named in ENTRIES.items()), binaries, data, name=release.bundle.name)
papers.write(release, [*found.scripts, *found.pure, *binaries, *data])
