"""Work in a process of its own, which can be stopped at once and whose crash the app survives."""

import multiprocessing
import os
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

from oncodesk.records.problems import Refusal
from oncodesk.workflows.diagnostics import apologise

T = TypeVar("T")
Say = Callable[[str], None]

_POLL_S = 0.1
_NICENESS = 10


class Crashed(Refusal):
    pass


def run_apart(work: Callable[[Say], T], heard: Callable[[str | None], None]) -> T:
    """`work` must pickle, and travels through a pipe. `heard` gets what it says, and None while it is silent.

    Raising from `heard` kills the process.
    """
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(work, sender), daemon=True)
    with receiver:
        with sender:
            process.start()
        try:
            while True:
                kind, content = receiver.recv() if receiver.poll(_POLL_S) else ("said", None)
                if kind == "done":
                    return cast(T, content)
                if kind == "refused":
                    raise Refusal(content)
                heard(content)
        except (EOFError, BrokenPipeError):  # Windows gives the second
            raise Crashed(
                "Its process ended without a result. The computer may have run out of memory."
            ) from None
        finally:
            process.kill()
            process.join()


def _serve(work: Callable[[Say], Any], sender: Connection) -> None:
    # One core is left for the window. OpenMP threads that wait for a busy core also slow training badly.
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) - 1, 1)))
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        sender.send(("done", work(lambda message: sender.send(("said", message)))))
    except BrokenPipeError:
        return  # the app has gone
    except Refusal as refusal:
        sender.send(("refused", str(refusal)))
    except Exception as error:
        sender.send(("refused", apologise(error)))
