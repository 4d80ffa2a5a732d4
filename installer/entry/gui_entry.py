"""The frozen `oncodesk-gui`."""

import multiprocessing
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    if sys.stderr is None:  # a Windows program with no console has no streams, and libraries write to them
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    multiprocessing.freeze_support()
    from oncodesk_ui.app import main

    main()
