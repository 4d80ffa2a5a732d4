"""Failed sign-ins. They slow the next try, and wait here for the audit log until someone unlocks the store.

Only a slot and a time are kept: what was typed as a name may well have been a password.
"""

import json
import math
import time
from pathlib import Path

from oncodesk.records.problems import Refusal
from oncodesk.store.disk import write_durably

FILE_NAME = "failures.json"
FREE_TRIES = 3
LONGEST_DELAY_S = 15 * 60
MOST_KEPT = 10_000


class FailedSignIns:
    """Use while holding the store's lock."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        try:
            content = json.loads(self._path.read_bytes())
        except (FileNotFoundError, ValueError):
            content = {"runs": {}, "queue": []}
        self._runs: dict[str, tuple[int, float]] = content["runs"]
        self.queue: list[tuple[str, float]] = content["queue"]

    def require_wait_over(self, slot: str) -> None:
        count, last = self._runs.get(slot, (0, 0.0))
        if count >= FREE_TRIES and time.time() >= last:
            delay = min(2 ** min(count - FREE_TRIES + 1, 16), LONGEST_DELAY_S)
            if (wait := math.ceil(last + delay - time.time())) > 0:
                raise Refusal(f"Too many failed sign-ins. Try again in {wait} s.")

    def add(self, slot: str) -> None:
        self._runs[slot] = (self._runs.get(slot, (0, 0.0))[0] + 1, time.time())
        self.queue = [*self.queue, (slot, time.time())][-MOST_KEPT:]
        self._save()

    def settle(self, slot: str, logged: int) -> None:
        """This slot's wait is over, and so many of the queue are now in the audit log."""
        if self._runs.pop(slot, None) or logged:
            self.queue = self.queue[logged:]
            self._save()

    def _save(self) -> None:
        write_durably(self._path, json.dumps({"runs": self._runs, "queue": self.queue}).encode())
