"""The one file in which hospital IT fixes a workstation's settings. What it sets, no store can change."""

import configparser
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from oncodesk.records.problems import Refusal
from oncodesk.records.site import IDLE_MINUTES, LONGEST_HOSPITAL_NAME, PAPERS

FILE_NAME = "site.ini"
_SECTION = "site"


@dataclass(frozen=True)
class Site:
    file: Path | None = None
    store: Path | None = None
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """By their names in `Settings`."""


def current_site() -> Site:
    if named := os.environ.get("ONCODESK_SITE"):
        return read_site(Path(named))
    for folder in _folders():
        # Windows hides this ending, which Notepad adds unasked.
        if os.path.lexists(misnamed := folder / f"{FILE_NAME}.txt") and not os.path.lexists(
            folder / FILE_NAME
        ):
            raise Refusal(f"The site settings are in {misnamed}. Rename that file to {FILE_NAME}.")
        if os.path.lexists(folder / FILE_NAME):
            return read_site(folder / FILE_NAME)
    return Site()


def _folders() -> list[Path]:
    """The workstation's own, then that of a portable copy."""
    system = platformdirs.site_config_path("OncoDesk", False) if os.name == "nt" else Path("/etc/oncodesk")
    return [system, Path(sys.executable).parent] if getattr(sys, "frozen", False) else [system]


def read_site(path: Path) -> Site:
    try:
        values = dict(_setting(key, text) for key, text in _entries(path).items())
    except ValueError as fault:
        raise Refusal(f"The site settings in {path} cannot be used: {fault}.") from None
    stated = {name: value for name, value in values.items() if value is not None}
    return Site(path, stated.pop("store", None), stated)


def _entries(path: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, delimiters=("=",), inline_comment_prefixes=(";",))
    try:
        text = path.read_text("utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        if path.is_file() and not text:
            raise ValueError("it is empty, as a failed copy leaves a file")
        # An indented line would be read as more of the value above it.
        parser.read_file(line.strip() for line in text.split("\n"))
    except OSError as error:
        raise ValueError(error.strerror) from None
    except UnicodeDecodeError:
        raise ValueError("the file must be saved as UTF-8") from None
    except configparser.MissingSectionHeaderError as error:
        raise ValueError(f"line {error.lineno} comes before [{_SECTION}], or the file is not UTF-8") from None
    except configparser.ParsingError as error:
        raise ValueError(f"line {error.errors[0][0]} is not of the form name = value") from None
    except (configparser.DuplicateOptionError, configparser.DuplicateSectionError) as error:
        raise ValueError(f"line {error.lineno} repeats an earlier one's name") from None
    sections = parser.sections()
    if parser.defaults() or [name.strip().lower() for name in sections] not in ([], [_SECTION]):
        raise ValueError(f"its one section must be [{_SECTION}]")
    return dict(parser[sections[0]]) if sections else {}


def _setting(key: str, text: str) -> tuple[str, Any]:
    """An empty value sets nothing."""
    if key not in _SETTINGS:
        raise ValueError(f"“{key}” is not a setting. The settings are {', '.join(_SETTINGS)}")
    name, parse = _SETTINGS[key]
    text = re.sub(r"""^["'“‘]([^"“”]*)["'”’]$""", r"\1", text).strip()
    try:
        return name, parse(text) if text else None
    except ValueError as fault:
        raise ValueError(f"{key} is “{text}”, but {fault}") from None


def _folder(text: str) -> Path:
    expanded = os.path.expandvars(text)
    if unknown := re.search(r"%\w+%|\$\{?\w+\}?", expanded):
        raise ValueError(f"{unknown[0]} is not a variable here")
    if re.search(r"\s#", text):
        raise ValueError("a comment after a value starts with a semicolon")
    if not (expanded.startswith("~") or Path(expanded).is_absolute()):
        raise ValueError("it must be a whole path")
    try:
        return Path(expanded).expanduser()
    except RuntimeError:
        raise ValueError("there is no such user") from None


def _hospital(text: str) -> str:
    if len(text) > LONGEST_HOSPITAL_NAME:
        raise ValueError(f"it can have at most {LONGEST_HOSPITAL_NAME} characters")
    return text


def _one_of(options: Mapping[str, object]) -> Callable[[str], object]:
    def parse(text: str) -> object:
        for option, value in options.items():
            if option.lower() == text.lower():
                return value
        raise ValueError(f"it must be {' or '.join(options)}")

    return parse


def _minutes(text: str) -> int:
    if not (text.isdecimal() and int(text) in IDLE_MINUTES):
        raise ValueError(f"it must be a whole number from {IDLE_MINUTES[0]} to {IDLE_MINUTES[-1]}")
    return int(text)


_SETTINGS: dict[str, tuple[str, Callable[[str], object]]] = {
    "store": ("store", _folder),
    "hospital": ("hospital", _hospital),
    "units": ("conventional_units", _one_of({"SI": False, "conventional": True})),
    "paper": ("paper", _one_of({paper: paper for paper in PAPERS})),
    "idle_minutes": ("idle_minutes", _minutes),
}
