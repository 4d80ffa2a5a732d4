"""A virtual display outside the workstation, and a hand on its mouse and keys."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from PIL import ImageGrab

from installer.linux.workstation import Workstation
from oncodesk.records.problems import Refusal
from oncodesk.workflows.selftest.expecting import expect
from scripts.tasks import call, require_programs

_POLL_SECONDS, _QUIET_POLLS, _LONGEST_SECONDS = 0.1, 8, 180
_LONGEST_JOB_SECONDS = 1200


class Desktop:
    def __init__(self, machine: Workstation) -> None:
        self._machine, self._running = machine, ExitStack()

    def __enter__(self) -> Self:
        require_programs({"Xvfb": "xvfb", "xdotool": "xdotool", "openbox": "openbox"})
        server = self._keep("Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp")
        assert server.stdout
        self._display = f":{server.stdout.readline().strip()}"
        self._environment = os.environ | {"DISPLAY": self._display}
        self._keep("env", f"DISPLAY={self._display}", "openbox")
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @contextmanager
    def window(self, *command: str) -> Iterator[None]:
        with self._machine.start(*command, DISPLAY=self._display) as program:
            try:
                print(f"The window showed after {self._seconds_until_shown(program):.1f} s.")
                self._wait_until_idle()
                yield
                self._xdotool("key", "alt+F4")
                _, errors = program.communicate(timeout=_LONGEST_SECONDS)
                expect(program.returncode == 0, f"The window exited {program.returncode}:\n{errors}")
            finally:
                program.kill()

    def step(self, name: str, *actions: str | tuple[int, int]) -> None:
        """Each action is a place to click, a <key>, or text to type. A picture is kept of the result."""
        for action in actions:
            if isinstance(action, tuple):
                self.click(action)
            elif action.startswith("<"):
                self._xdotool("key", action.strip("<>"))
            else:
                self._xdotool("type", action)
            self._wait_until_idle()
        self._photograph(name)

    def click(self, place: tuple[int, int]) -> None:
        self._xdotool("mousemove", *place, "click", 1)

    def watch(self, name: str, until: Callable[[], object]) -> None:
        """For a long job, during which the app is never idle."""
        deadline = time.monotonic() + _LONGEST_JOB_SECONDS
        while not (reached := until()) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        self._photograph(name)
        expect(bool(reached), f"The window did not get past {name}.png.")

    def _photograph(self, name: str) -> None:
        ImageGrab.grab(xdisplay=self._display).save(self._machine.folder / f"{name}.png")

    def _keep(self, *command: str) -> subprocess.Popen[str]:
        program = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self._running.enter_context(program)
        self._running.callback(program.terminate)
        return program

    def _xdotool(self, *arguments: object) -> None:
        call(["xdotool", *arguments], env=self._environment)

    def _seconds_until_shown(self, program: subprocess.Popen[str]) -> float:
        start, search = time.monotonic(), ["xdotool", "search", "--onlyvisible", "--name", "^OncoDesk$"]
        while subprocess.run(search, env=self._environment, capture_output=True).returncode:
            if program.poll() is not None or time.monotonic() > start + _LONGEST_SECONDS:
                program.kill()
                raise Refusal(f"The window did not show:\n{program.communicate()[1]}")
            time.sleep(_POLL_SECONDS / 2)
        return time.monotonic() - start

    def _wait_until_idle(self) -> None:
        """Until no thread of the app has been running, or waiting for the disk, for a while."""
        quiet, deadline = 0, time.monotonic() + _LONGEST_SECONDS
        while quiet < _QUIET_POLLS:
            expect(time.monotonic() < deadline, "The window stays busy.")
            time.sleep(_POLL_SECONDS)
            quiet = 0 if any(state in "RD" for state in self._thread_states()) else quiet + 1

    def _thread_states(self) -> Iterator[str]:
        root = self._machine.at("/")
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "root").samefile(root):
                    for stat in process.glob("task/*/stat"):
                        yield stat.read_text().rpartition(") ")[2][0]
            except OSError:  # it has ended
                continue
