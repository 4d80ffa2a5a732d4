"""The manual, in a window of its own so that it can lie beside the work. It shows no patient."""

from pathlib import Path
from string import Template

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QListWidgetItem, QTextBrowser, QTextEdit, QWidget

from oncodesk.workflows.manual import Page, chapters
from oncodesk_ui.kit import theme
from oncodesk_ui.kit.widgets import column, frame, line_edit, row, shortcut
from oncodesk_ui.kit.wrapping_list import wrapping_list

_CONTENTS_WIDTH, _PICTURE_WIDTH, _MARGIN = 290, 760, 24
_STYLE = Template("""
    body { font-size: 14px; }
    p, li { line-height: 125%; }
    h2, h3 { margin-top: 22px; }
    a { color: $accent; }
    code, pre { font-size: 13px; background-color: $field; }
    pre { white-space: pre-wrap; }
    table { border-collapse: collapse; margin-top: 8px; margin-bottom: 8px; }
    th, td { border: 1px solid $border; padding: 5px 9px; }
    th { background-color: $field; text-align: left; }
""")
_PAGE = Qt.ItemDataRole.UserRole


class ManualWindow(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("OncoDesk manual")
        self._chapters = chapters()
        self.page = self._chapters["Guides"][0]
        self._search = line_edit("Search the manual", hint="Search")
        self._search.textChanged.connect(self._find)
        self._contents = wrapping_list("Contents")
        self._contents.currentItemChanged.connect(lambda item: self._open(item.data(_PAGE)) if item else None)
        self.text = QTextBrowser(openLinks=False)
        self.text.setAccessibleName("Page")
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.document().setDocumentMargin(_MARGIN)
        self.text.anchorClicked.connect(self._follow)
        side = frame(column(self._search, self._contents, margin=10))
        side.setFixedWidth(_CONTENTS_WIDTH)
        self.setLayout(row(side, self.text, gap=0, grow=self.text))
        self.setMinimumSize(_CONTENTS_WIDTH + _PICTURE_WIDTH + 3 * _MARGIN, 480)
        self.resize(self.minimumWidth(), min(860, self.screen().availableSize().height() - 70))
        shortcut(self, "Escape", self.close)
        shortcut(self, "Ctrl+F", self._search.setFocus)
        self._find()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "text"):
            self._open(self.page)

    def _find(self) -> None:
        """Lists the pages that have every word, and stays on this one if it is among them."""
        words, found = self._search.text(), []
        with QSignalBlocker(self._contents):
            self._contents.clear()
        for chapter, pages in self._chapters.items():
            if listed := [page for page in pages if page.mentions(words)]:
                self._add_heading(chapter)
            for page in listed:
                QListWidgetItem(page.title, self._contents).setData(_PAGE, page)
            found += listed
        if found:
            self._open(self.page if self.page in found else found[0])
        else:
            self._add_heading("No page has these words")

    def _add_heading(self, text: str) -> None:
        item = QListWidgetItem(text, self._contents)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        font = self.font()
        font.setBold(True)
        item.setFont(font)

    def _open(self, page: Page) -> None:
        self.page = page
        listed = [self._contents.item(line).data(_PAGE) for line in range(self._contents.count())]
        with QSignalBlocker(self._contents):
            self._contents.setCurrentRow(listed.index(page) if page in listed else -1)
        self.text.document().setDefaultStyleSheet(_STYLE.substitute(theme.tokens))
        self.text.setHtml(f"<body>{page.as_html(picture=self._picture)}</body>")
        self._mark_words()

    def _picture(self, path: Path) -> str:
        """Qt's own scaling would leave a screenshot's text ragged."""
        image, address = QImage(str(path)), QUrl.fromLocalFile(str(path))
        width = min(image.width(), _PICTURE_WIDTH)
        pixels = round(width * self.devicePixelRatio())
        scaled = image.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
        self.text.document().addResource(QTextDocument.ResourceType.ImageResource, address, scaled)
        return f'src="{address.toString()}" width="{width}"'

    def _mark_words(self) -> None:
        document, marks = self.text.document(), []
        for word in self._search.text().split():
            cursor = QTextCursor(document)
            while not (cursor := document.find(word, cursor)).isNull():
                marks.append(mark := QTextEdit.ExtraSelection())
                mark.cursor = cursor
                mark.format.setBackground(theme.colour("warning"))
                mark.format.setForeground(theme.colour("base"))
        self.text.setExtraSelections(marks)
        if marks:
            first = QTextCursor(document)
            first.setPosition(marks[0].cursor.selectionStart())
            self.text.setTextCursor(first)

    def _follow(self, link: QUrl) -> None:
        target = (self.page.path.parent / link.path()).resolve() if link.path() else self.page.path
        for page in (page for pages in self._chapters.values() for page in pages if page.path == target):
            self._open(page)
            self.text.scrollToAnchor(link.fragment())
