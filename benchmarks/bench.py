"""One run: its folders, and a fresh process for each side."""

import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.clock import Measure
from benchmarks.peers import Environment

ROOT = Path(__file__).parents[1]
_PEERS_VARIABLES = dict(os.environ)
# A side imports NumPy before OncoDesk, so what OncoDesk sets for NumPy has to be inherited.
importlib.import_module("oncodesk")

Measures = dict[str, Measure]
"""By task."""


class SideFailed(Exception):
    pass


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    """Kept between runs."""
    scratch: Path
    newer_python: str

    def side(
        self, function: Callable[..., None], *arguments: object, peer: Environment | None = None
    ) -> Measures:
        """Calls `function(clock, *arguments)`. Paths arrive as text."""
        python = peer.python(self.work, self.newer_python) if peer else sys.executable
        out = self.scratch / "measures.json"
        call = [function.__module__, function.__name__, json.dumps(arguments, default=str)]
        done = subprocess.run(
            [python, "-m", "benchmarks.clock", *call, out],
            cwd=ROOT,
            env=_PEERS_VARIABLES if peer else None,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SideFailed(f"{' '.join(call)} failed:\n{done.stderr[-4000:]}")
        return {task: Measure(*parts) for task, parts in json.loads(out.read_text()).items()}
