"""A list whose long rows take as many lines as they need."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize
from PySide6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem

from oncodesk_ui.kit.widgets import list_box

_SIDE_PADDING = 6
"""As in the style sheet."""


def wrapping_list(name: str) -> QListWidget:
    widget = list_box(name)
    widget.setWordWrap(True)
    widget.setItemDelegate(_PaddedRows(widget))
    return widget


class _PaddedRows(QStyledItemDelegate):
    """Qt counts a row's lines without its padding, and then cuts off the one that the padding adds."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        inside = QStyleOptionViewItem(option)
        inside.rect = option.rect.adjusted(_SIDE_PADDING, 0, -_SIDE_PADDING, 0)
        return super().sizeHint(inside, index)
