"""Finding the store and signing in, for every command that needs one."""

import functools
import os
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oncodesk.cli.output import json_option, store_option
from oncodesk.records.problems import Refusal
from oncodesk.workflows import locations

if TYPE_CHECKING:
    from oncodesk.workflows.session import Session


def store_folder() -> Path:
    return click.get_current_context().meta.get("store") or locations.store_folder()


def ask(variable: str, prompt: str, secret: bool = False, twice: bool = False) -> str:
    """From the environment or the terminal. Never from an argument, which other users can see."""
    if value := os.environ.get(variable):
        return value
    if not sys.stdin.isatty():
        raise Refusal(f"{prompt} is needed. Set {variable}, or run this in a terminal.")
    return str(click.prompt(prompt, hide_input=secret, confirmation_prompt=twice, err=True))


def credentials(new: bool = False) -> tuple[str, str]:
    return ask("ONCODESK_USER", "A user name"), ask("ONCODESK_PASSWORD", "A password", secret=True, twice=new)


def ask_recovery_key() -> str:
    return ask("ONCODESK_RECOVERY_KEY", "The recovery key", secret=True)


def signed_in(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command a `Session` as its first argument, and the `--store` and `--json` options."""

    @json_option
    @store_option
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        with closing(_sign_in(store_folder())) as session:
            command(session, **arguments)

    return run


def _sign_in(folder: Path) -> "Session":
    from oncodesk.workflows.session import is_demo, sign_in

    who = (locations.DEMO_USER, locations.DEMO_PASSWORD) if is_demo(folder) else credentials()
    return sign_in(folder, *who)
