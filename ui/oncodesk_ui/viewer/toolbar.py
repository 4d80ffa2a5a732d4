"""The viewer's controls and their keys."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from oncodesk.imaging.display import PRESETS, Window
from oncodesk_ui.kit.sheet import Sheet
from oncodesk_ui.kit.widgets import Chooser, column, form, label, row, shortcut, tool_button
from oncodesk_ui.viewer.tools import TOOLS, Box, Brush, Look, Polygon, Segment, Toolbox

_BRUSHES_MM = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50)
_HU_RANGES = {
    None: "Any HU",
    (-300, 300): "Solid, −300 to 300",
    (-750, 300): "Not air, −750 to 300",
    (0, 200): "Soft, 0 to 200",
}
_SLABS = {0: "Thin", 5: "MIP 5 mm", 10: "MIP 10 mm", 20: "MIP 20 mm"}
_MOUSE = (
    ("Wheel, ↑ ↓", "Slices"),
    ("Left drag", "Window and level, or the tool"),
    ("Right drag, Ctrl+wheel", "Zoom"),
    ("Middle drag", "Pan"),
    ("Shift+move", "Crosshair"),
    ("Double click", "Maximise a view"),
    ("1, 2, 3, 4", ", ".join(PRESETS).capitalize()),
    ("[ and ]", "Brush size"),
    ("Esc", "Put the tool down"),
    ("Delete", "Delete the selection"),
    ("Ctrl+1 to Ctrl+6", "Tabs"),
    ("Ctrl+F, Ctrl+I", "Find a patient, import"),
    ("Ctrl+P, Ctrl+L", "Print, lock"),
)
# Name: icon, key, and whether it stays pressed.
COMMANDS = {
    "Undo": ("undo", "Ctrl+Z", False),
    "Redo": ("redo", "Ctrl+Y", False),
    "One view": ("square-outline", "", False),
    "Three planes": ("view-dashboard-outline", "", False),
    "Compare with the earlier scan": ("compare", "C", False),
    "Fit to the view": ("fit-to-screen-outline", "F", False),
    "Cine": ("play", "Space", True),
    "Hide outlines": ("eye-off-outline", "H", True),
    "Heat map": ("fire", "M", True),
    "Key image for the report": ("star-outline", "K", False),
}


class Toolbar(QFrame):
    commanded = Signal(str)
    window_chosen = Signal(object)
    slab_chosen = Signal(float)

    def __init__(self, toolbox: Toolbox) -> None:
        super().__init__()
        self.setProperty("look", "bar")
        self._toolbox = toolbox
        self._tools = {
            kind: tool_button(kind.icon, kind.name, partial(toolbox.choose, kind), kind.key, True)
            for kind in TOOLS
        }
        self.commands: dict[str, QToolButton] = {
            name: tool_button(icon, name, partial(self.commanded.emit, name), key, stays)
            for name, (icon, key, stays) in COMMANDS.items()
        }
        self._preset = Chooser(
            "Window preset",
            {None: "Custom"} | {w: name for name, w in PRESETS.items()},
            lambda window: self.window_chosen.emit(window) if window else None,
        )
        self.slab = Chooser("Slab", _SLABS, self.slab_chosen.emit)
        self._brush = Chooser(
            "Brush size", {mm: f"{mm} mm" for mm in _BRUSHES_MM}, self._set_brush
        ).show_value(toolbox.brush_mm)
        self._range = Chooser("HU range", _HU_RANGES, lambda chosen: setattr(toolbox, "hu_range", chosen))
        for chooser, width in ((self._preset, 112), (self.slab, 108), (self._brush, 80), (self._range, 165)):
            chooser.setFixedWidth(width)
            # The letter keys belong to the tools again as soon as a choice is made.
            chooser.activated.connect(chooser.clearFocus)
        buttons = list(self.commands.values())
        keys = tool_button("keyboard-outline", "Mouse and keys", self._show_keys, "?")
        parts = [
            *self._tools.values(),
            _divider(),
            *buttons[:2],
            _divider(),
            self._preset,
            self.slab,
            *buttons[2:],
            _divider(),
        ]
        self.setLayout(row(*parts, self._brush, self._range, None, keys, margin=4, gap=2))
        for number, window in enumerate(PRESETS.values(), 1):
            shortcut(self, str(number), partial(self.window_chosen.emit, window))
        shortcut(self, "[", lambda: self._step_brush(-1))
        shortcut(self, "]", lambda: self._step_brush(1))
        shortcut(self, "Esc", lambda: toolbox.choose(Look))
        shortcut(self, "Ctrl+Shift+Z", self.commands["Redo"].click)
        toolbox.changed.connect(self._show_tool)
        self._show_tool()

    def allow(self, can_draw: bool, can_outline: bool, can_segment: bool) -> None:
        for kind, tool in self._tools.items():
            if issubclass(kind, Brush | Polygon | Box):
                suits = can_outline
            else:
                suits = can_segment or kind is not Segment
            tool.setEnabled(kind is Look or (can_draw and suits))
        self.commands["Key image for the report"].setEnabled(can_draw)

    def show_window(self, window: Window) -> None:
        self._preset.show_value(window)

    def _show_tool(self) -> None:
        tool = self._toolbox.tool
        for kind, button in self._tools.items():
            button.setChecked(type(tool) is kind)
        self._brush.setVisible(isinstance(tool, Brush))
        self._range.setVisible(isinstance(tool, Brush | Polygon | Box))

    def _set_brush(self, size_mm: float) -> None:
        self._toolbox.brush_mm = size_mm
        self._brush.show_value(size_mm)
        self._toolbox.changed.emit()

    def _step_brush(self, step: int) -> None:
        self._set_brush(_BRUSHES_MM[max(0, min(self._brush.currentIndex() + step, len(_BRUSHES_MM) - 1))])

    def _show_keys(self) -> None:
        keys = [(kind.key, kind.name) for kind in TOOLS] + [
            (key, name) for name, (_, key, _) in COMMANDS.items() if key
        ]
        lists = [column(form((key, label(does)) for key, does in rows), None) for rows in (_MOUSE, keys)]
        Sheet(self, "Mouse and keys", 780).present(row(*lists, gap=30), leave="Close")


def _divider() -> QWidget:
    gap = QWidget()
    gap.setFixedWidth(10)
    return gap
