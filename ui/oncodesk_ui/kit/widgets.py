"""Small builders, so that a screen reads as its layout. Labels are always plain text, never markup."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut, QWheelEvent
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListWidget,
    QPushButton,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from oncodesk_ui.kit import theme

Part = QWidget | QLayout | None
"""In a row or column, None is space that stretches."""
Action = Callable[[], object]
_SCROLLING_KEYS = {
    Qt.Key[f"Key_{name}"] for name in ("Up", "Down", "Left", "Right", "PageUp", "PageDown", "Home", "End")
}


def set_look(widget: QWidget, look: str) -> None:
    """Chooses a rule of the style sheet."""
    if widget.property("look") != look:
        widget.setProperty("look", look)
        widget.style().polish(widget)


def label(text: str = "", look: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("look", look)
    return widget


def button(text: str, action: Action | None, look: str = "", icon: str = "") -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"), autoDefault=True)
    widget.setProperty("look", look)
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    if icon:
        widget.setIcon(theme.icon(icon, "white" if look == "primary" else "text"))
    if action:
        widget.clicked.connect(lambda: action())
    return widget


def tool_button(icon: str, name: str, action: Action, key: str = "", checkable: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setCheckable(checkable)
    widget.setIcon(theme.icon(icon))
    widget.setIconSize(QSize(20, 20))
    widget.setAccessibleName(name)
    widget.setToolTip(f"{name} ({key})" if key else name)
    if key:  # a button's own shortcut acts only after an animation, too late for the click that follows it
        shortcut(widget, key, widget.click)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: action())
    return widget


def shortcut(owner: QWidget, key: str, action: Action) -> None:
    """It works while its owner is on screen."""
    QShortcut(QKeySequence(key), owner).activated.connect(action)


def line_edit(name: str, text: str = "", hint: str = "", secret: bool = False) -> QLineEdit:
    widget = QLineEdit(text, placeholderText=hint)
    widget.setAccessibleName(name)
    if secret:
        widget.setEchoMode(QLineEdit.EchoMode.Password)
    return widget


def list_box(name: str) -> QListWidget:
    widget = QListWidget()
    widget.setAccessibleName(name)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return widget


class Chooser(QComboBox):
    """`options` are labels by value."""

    def __init__(
        self, name: str, options: Mapping[Any, str], chosen: Callable[[Any], object] | None = None
    ) -> None:
        super().__init__(maxVisibleItems=24, minimumContentsLength=8)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.set_options(options)
        if chosen:
            self.activated.connect(lambda index: chosen(self._values[index]))

    def set_options(self, options: Mapping[Any, str]) -> None:
        self._values = list(options)
        self.clear()
        self.addItems(list(options.values()))

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def show_value(self, value: Any) -> "Chooser":
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)
        return self

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # No key changes the value on its way to another: it opens the list, and Enter chooses.
        is_letter = event.text().isalnum()
        if not (is_letter or event.key() in _SCROLLING_KEYS):
            super().keyPressEvent(event)
            return
        self.showPopup()
        if is_letter:
            self.view().keyboardSearch(event.text())

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling down a form must not change the stage that happens to pass under the mouse.
        event.ignore()


def named(options: Iterable[str]) -> dict[Any, str]:
    return {option: option.capitalize() for option in options}


def _filled(layout: QBoxLayout, parts: Sequence[Part], margin: int, gap: int, grow: Part) -> None:
    layout.setContentsMargins(*[margin] * 4)
    layout.setSpacing(gap)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))


def row(*parts: Part, margin: int = 0, gap: int = 8, grow: Part = None) -> QHBoxLayout:
    layout = QHBoxLayout()
    _filled(layout, parts, margin, gap, grow)
    return layout


def column(*parts: Part, margin: int = 0, gap: int = 8, grow: Part = None) -> QVBoxLayout:
    layout = QVBoxLayout()
    _filled(layout, parts, margin, gap, grow)
    return layout


def form(rows: Iterable[tuple[str, QWidget | QLayout]]) -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=14, verticalSpacing=7)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for caption, field in rows:
        layout.addRow(label(caption, "muted"), field)
    return layout


def grid(header: Sequence[str], rows: Iterable[Sequence[str | QWidget]]) -> QGridLayout:
    layout = QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setHorizontalSpacing(18)
    layout.setVerticalSpacing(5)
    for y, cells in enumerate([[label(text, "muted") for text in header], *rows]):
        for x, cell in enumerate(cells):
            layout.addWidget(label(cell) if isinstance(cell, str) else cell, y, x)
    layout.setColumnStretch(len(header), 1)
    return layout


def frame(layout: QLayout, look: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("look", look)
    widget.setLayout(layout)
    return widget


def panel(title: str, *parts: Part, beside: Sequence[Part] = (), grow: Part = None) -> QFrame:
    return frame(
        column(row(label(title, "heading"), None, *beside), *parts, margin=14, gap=10, grow=grow), "panel"
    )


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame(layout))
    return area


class Slot(QWidget):
    """A place whose content is replaced whole, so that nothing old can linger in it."""

    def __init__(self) -> None:
        super().__init__()
        self._layout = column()
        self.setLayout(self._layout)
        self._content: QWidget | None = None

    def fill(self, content: Part) -> None:
        if self._content:
            self._content.hide()
            self._content.deleteLater()
        self._content = frame(content) if isinstance(content, QLayout) else content
        if self._content:
            self._layout.addWidget(self._content)


class Note(QFrame):
    """A message where it happened. It takes no room while it has nothing to say."""

    def __init__(self, text: str = "", kind: str = "info", extra: QWidget | None = None) -> None:
        super().__init__()
        self._icon, self._words = label(), label(wrap=True)
        self._words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(row(self._icon, self._words, *([extra] if extra else []), margin=7, grow=self._words))
        self._set(text, kind)
        if not text:
            self.hide()

    @property
    def text(self) -> str:
        return self._words.text()

    def say(self, text: str, kind: str = "info") -> None:
        self._set(text, kind)
        if text and not self.parentWidget():
            # Shown now, it would flash up as a window and take the keyboard. Its layout will show it.
            self.setAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide, False)
        else:
            self.setVisible(bool(text))

    def error(self, text: str) -> None:
        self.say(text, "error")

    def clear(self) -> None:
        self.say("")

    def _set(self, text: str, kind: str) -> None:
        self._words.setText(text)
        if text:
            name, token = {
                "error": ("alert-circle-outline", "danger"),
                "warning": ("alert-outline", "warning"),
            }.get(kind, ("information-outline", "accent"))
            self._icon.setPixmap(theme.icon(name, token).pixmap(18, 18))
            set_look(self, f"{kind}-note")


def empty(text: str) -> QLabel:
    """What an empty screen says to do next."""
    widget = label(text, "muted", wrap=True)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    widget.setMargin(14)
    return widget


def svg(picture: str, name: str, width: int) -> QSvgWidget:
    widget = QSvgWidget()
    widget.load(QByteArray(picture.encode()))
    widget.setAccessibleName(name)
    shape = widget.renderer().viewBoxF()
    widget.setFixedSize(width, round(width * shape.height() / shape.width()))
    return widget
