"""One dark and one light theme from one set of tokens."""

import tomllib
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QSettings
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from oncodesk.report.drawing import FONTS, Ink
from oncodesk.workflows.locations import user_folder

_STYLES = Path(str(files("oncodesk_resources") / "styles"))
_THEMES = tomllib.loads((_STYLES / "themes.toml").read_text("utf-8"))
_FAMILIES = ["Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", "WenQuanYi Micro Hei"]
_ROLES = {
    QPalette.ColorRole.Window: "base",
    QPalette.ColorRole.Base: "panel",
    QPalette.ColorRole.AlternateBase: "field",
    QPalette.ColorRole.Button: "field",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Highlight: "selected",
    QPalette.ColorRole.HighlightedText: "text",
}

tokens: dict[str, str] = dict(_THEMES["dark"])


def _preferences() -> QSettings:
    return QSettings(str(user_folder() / "window.ini"), QSettings.Format.IniFormat)


def is_dark() -> bool:
    return tokens == _THEMES["dark"]


def start(app: QApplication) -> None:
    for path in FONTS.glob("*.tt[fc]"):
        QFontDatabase.addApplicationFont(str(path))
    font = QFont(_FAMILIES)
    font.setPixelSize(13)
    app.setStyle("Fusion")
    app.setFont(font)
    apply(str(_preferences().value("theme", "dark")))


def apply(name: str) -> None:
    tokens.update(_THEMES.get(name, _THEMES["dark"]))
    palette = QPalette()
    for role, token in _ROLES.items():
        palette.setColor(role, colour(token))
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    app.setPalette(palette)
    sheet = Template((_STYLES / "window.qss").read_text("utf-8"))
    families = ", ".join(f'"{family}"' for family in _FAMILIES)
    app.setStyleSheet(sheet.substitute(tokens, folder=_STYLES.as_posix(), families=families))


def toggle() -> None:
    name = "light" if is_dark() else "dark"
    _preferences().setValue("theme", name)
    apply(name)


def colour(token: str) -> QColor:
    return QColor(tokens[token])


def icon(name: str, token: str = "text") -> QIcon:
    """From Material Design Icons. `token` may also be a colour."""
    import qtawesome

    return qtawesome.icon(f"mdi6.{name}", color=tokens.get(token, token), color_disabled=tokens["border"])


def ink() -> Ink:
    """For the figures that the screen shares with the report."""
    names = ("text", "muted", "border", "raises", "lowers", "accent")
    text, muted, faint, raises, lowers, accent = (tokens[name] for name in names)
    return Ink(text, muted, faint, raises, lowers, accent, real_text=False)
