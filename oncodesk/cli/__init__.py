"""`oncodesk`: arguments in, workflows called, text or JSON out.

A command lives in a module of this package and is imported only when it runs, so that none pays for
another's libraries.
"""

import atexit
import gc
import importlib
import io
import sys
from typing import Any

import click

from oncodesk import __version__
from oncodesk.cli.output import json_option, store_option
from oncodesk.records.problems import BadValue, Refusal

# Command name to module; the function is `<name>_command`.
COMMANDS = {
    "init": "stores",
    "demo": "stores",
    "inspect": "discs",
    "import": "discs",
    "export": "discs",
    "list": "charts",
    "record": "charts",
    "outline": "charts",
    "assess": "charts",
    "report": "charts",
    "patient": "patients",
    "models": "prediction",
    "predict": "prediction",
    "train": "training",
    "validate": "training",
    "pack": "site_packs",
    "follow-up": "site_packs",
    "segment": "images",
    "radiomics": "images",
    "backup": "stores",
    "restore": "stores",
    "verify": "stores",
    "audit": "accounts",
    "user": "accounts",
    "recover": "accounts",
    "settings": "accounts",
    "selftest": "selftest",
}
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _Commands(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        # Nearly all that a command makes lasts to its end. Searching it for cycles took a fifth of the time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Redirected on Windows it has a code page, which cannot spell every name.
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().__call__(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"oncodesk.cli.{COMMANDS[cmd_name]}")
        return getattr(module, f"{cmd_name.replace('-', '_')}_command")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BadValue as refusal:
            raise click.ClickException(f"{refusal} [{refusal.name}]") from refusal
        except Refusal as refusal:
            raise click.ClickException(str(refusal)) from refusal
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            from oncodesk.workflows.diagnostics import apologise

            raise click.ClickException(apologise(error)) from error


@click.group(cls=_Commands)
@click.version_option(__version__)
@json_option
@store_option
def main() -> None:
    """OncoDesk without a screen. For research and decision support; not a certified medical device."""
