"""Timing one side, inside its own process: `python -m benchmarks.clock MODULE FUNCTION ARGUMENTS OUT`."""

import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

REPEATS = 7
REPEAT_SECONDS = 1.0
"""Repeats end once they have taken this long. There is always one."""


class Measure(NamedTuple):
    first: float
    repeated: float | None
    peak_mib: float
    answer: Sequence[float] = ()
    """Numbers that a peer should give too."""
    note: str = ""


class Clock:
    def __init__(self) -> None:
        self.measures: dict[str, Measure] = {}

    def time(
        self,
        task: str,
        work: Callable[[], Any],
        answer: Callable[[Any], Sequence[float]] = lambda _: (),
        repeats: int = REPEATS,
    ) -> Any:
        """Returns what `work` last did. Memory is the process's peak meanwhile, or its command's."""
        Path("/proc/self/clear_refs").write_text("5")
        times: list[float] = []
        while len(times) <= repeats and sum(times[1:]) < REPEAT_SECONDS:
            result = None  # or two results would count towards the peak
            started = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - started)
        peak = result.peak_mib if isinstance(result, Finished) else memory_mib("VmHWM")
        repeated = statistics.median(times[1:]) if repeats else None
        self.measures[task] = Measure(times[0], repeated, peak, [float(x) for x in answer(result)])
        return result

    def frames(self, task: str, step: Callable[[int], object], count: int) -> None:
        """Many short steps, of which the slow ones matter too."""
        times = []
        for number in range(count):
            started = time.perf_counter()
            step(number)
            times.append(time.perf_counter() - started)
        slow = f"95th percentile {1000 * statistics.quantiles(times, n=20)[-1]:.1f} ms"
        self.measures[task] = Measure(times[0], statistics.median(times), memory_mib("VmRSS"), note=slow)

    def amend(self, task: str, **parts: Any) -> None:
        self.measures[task] = self.measures[task]._replace(**parts)


class Finished(NamedTuple):
    output: bytes
    peak_mib: float


def run(*command: object, environment: Mapping[str, str] | None = None) -> Finished:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env={**os.environ, **(environment or {})}
        )
        _, status, used = os.wait4(process.pid, 0)
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{command[:2]} failed: {errors.read().decode()[-2000:]}")
        return Finished(output.read(), used.ru_maxrss / 1024)


def memory_mib(kind: str) -> float:
    found = re.search(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) / 1024


def _main(module: str, function: str, arguments: str, out: str) -> None:
    # Imported by name, since this file runs as __main__ and the sides must see the same classes.
    clock = importlib.import_module("benchmarks.clock").Clock()
    getattr(importlib.import_module(module), function)(clock, *json.loads(arguments))
    Path(out).write_text(json.dumps(clock.measures))
    os._exit(0)  # tearing down Qt or torch would only cost time


if __name__ == "__main__":
    _main(*sys.argv[1:])
