"""The manual's window: the contents, a search, and the page in view. It needs no network."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence, QMouseEvent, QShortcut
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QSplitter, QWidget

from mcstudio.gui import theme
from mcstudio.gui.manual_pages import FIRST_PAGE, Page, read_pages, search
from mcstudio.gui.manual_text import PageText
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import button, column, row, tooltip

MOST_HITS = 60
_ADDRESS = Qt.ItemDataRole.UserRole
_Keys = QKeySequence.StandardKey


def show_manual(window: QWidget, page: str) -> "Manual":
    """Bring up the window's one manual at a page such as "compare" or "formulas#distributions"."""
    manual = window.findChild(Manual, options=Qt.FindChildOption.FindDirectChildrenOnly) or Manual(window)
    manual.setWindowState(manual.windowState() & ~Qt.WindowState.WindowMinimized)
    manual.show()
    manual.raise_()
    manual.activateWindow()
    manual.load(page)
    return manual


class Manual(QWidget):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window, Qt.WindowType.Window)
        self.setWindowTitle("Manual")
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.pages: dict[str, Page] = {}
        self._tasks = Tasks(self)
        self._past: list[tuple[Page, str | int]] = []
        self._future: list[tuple[Page, str | int]] = []
        self.query = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.query.setAccessibleName("Search the manual")
        self.query.textChanged.connect(lambda: self._list())
        self.query.returnPressed.connect(self._open_first)
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.contents.setAccessibleName("Pages")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.currentItemChanged.connect(self._picked)
        self.text = PageText()
        self.text.anchorClicked.connect(self._follow)
        self.back = button("← Back", lambda: self._travel(self._past, self._future))
        self.forward = button("Forward →", lambda: self._travel(self._future, self._past))
        self._splitter = QSplitter(childrenCollapsible=False)
        side = QWidget()
        column(row(self.back, self.forward), self.query, self.contents, on=side)
        self._splitter.addWidget(side)
        self._splitter.addWidget(self.text)
        self._splitter.setStretchFactor(1, 1)
        column(self._splitter, on=self, margins=(8, 8, 8, 8))
        for keys, action in (
            (_Keys.Back, self.back.click),
            (_Keys.Forward, self.forward.click),
            (_Keys.Find, self._seek),
            (_Keys.Close, self.close),
            (_Keys.Cancel, self.close),
        ):
            QShortcut(keys, self).activated.connect(action)
        zooming = {*QKeySequence.keyBindings(_Keys.ZoomIn), *QKeySequence.keyBindings(_Keys.ZoomOut)}
        zooming.add(QKeySequence("Ctrl+0"))
        self.addActions([each for each in window.findChildren(QAction) if zooming & set(each.shortcuts())])
        room = self.screen().availableSize()
        self.resize(min(theme.scaled(1040), room.width()), min(theme.scaled(720), room.height() * 9 // 10))
        self._splitter.setSizes([self.width() // 4, self.width() * 3 // 4])
        self.text.setFocus()
        theme.follow(self, self._restyle)

    @property
    def is_loading(self) -> bool:
        return self._tasks.is_busy() or self.text.is_loading

    def load(self, address: str) -> None:
        """Read the pages afresh, as the plugins may have changed, and open one."""

        def opened(pages: dict[str, Page]) -> None:
            self.pages = pages
            self.query.clear()
            self._list()
            self.open(address)

        self._tasks.start(
            "pages",
            read_pages,
            opened,
            lambda error: self.text.setPlainText(f"The manual cannot be read. {error}"),
        )

    def open(self, address: str) -> None:
        name, _, anchor = address.partition("#")
        page = self.pages.get(name) or self.pages.get(FIRST_PAGE) or self.pages["reference"]
        if self.text.page is not None and (anchor or self.text.page is not page):
            self._past.append((self.text.page, self.text.place))
            self._future.clear()
        self._show(page, anchor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        buttons = {Qt.MouseButton.BackButton: self.back, Qt.MouseButton.ForwardButton: self.forward}
        if event.button() in buttons:
            buttons[event.button()].click()

    def _show(self, page: Page, place: str | int) -> None:
        self.text.present(page, place, self.query.text().split())
        self.setWindowTitle(f"{page.title} – Manual")
        self.back.setEnabled(bool(self._past))
        self.forward.setEnabled(bool(self._future))
        self._point_out()

    def _travel(
        self, source: list[tuple[Page, str | int]], destination: list[tuple[Page, str | int]]
    ) -> None:
        if source and self.text.page is not None:
            destination.append((self.text.page, self.text.place))
            self._show(*source.pop())

    def _follow(self, link: QUrl) -> None:
        if link.scheme() == "manual":
            self.contents.setCurrentRow(-1)
            self.open(f"{link.path()}#{link.fragment()}")
        elif link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)

    def _seek(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def _open_first(self) -> None:
        if self.query.text().strip():
            self.contents.setCurrentRow(1)
            self.contents.setFocus()

    def _picked(self, item: QListWidgetItem | None) -> None:
        if item is not None and item.data(_ADDRESS):
            self.open(item.data(_ADDRESS))

    def _restyle(self) -> None:
        colour, scaled = theme.colour, theme.scaled
        self.contents.setStyleSheet(
            f"QListView::item {{ padding: {scaled(2)}px 0; }}"
            f"QListView::item:disabled {{ color: {colour('accent')}; padding-top: {scaled(8)}px; }}"
            f"QListView::item:selected {{ color: {colour('ink')}; background: {colour('selection')}; }}"
        )
        self._list()

    def _list(self) -> None:
        self.contents.blockSignals(True)
        self.contents.clear()
        self.contents.setAlternatingRowColors(bool(self.query.text().strip()))
        if self.query.text().strip():
            hits = search(self.pages, self.query.text())
            shown = f"The best {MOST_HITS} of {len(hits)}" if len(hits) > MOST_HITS else f"{len(hits)} found"
            self._add(shown if hits else "Nothing found")
            for page, section in hits[:MOST_HITS]:
                text = page.title if section is page.sections[0] else f"{page.title} › {section.heading}"
                self._add(text, f"{page.name}#{section.anchor}")
        else:
            group = ""
            for page in self.pages.values():
                if page.group != group:
                    self._add(group := page.group)
                self._add(page.title, page.name)
        self.contents.blockSignals(False)
        self._point_out()

    def _add(self, text: str, address: str = "") -> None:
        """Without an address it is a heading."""
        item = QListWidgetItem(text, self.contents)
        item.setData(_ADDRESS, address)
        item.setToolTip(tooltip(text))
        if not address:
            item.setFlags(Qt.ItemFlag.NoItemFlags)
            font = item.font()
            font.setBold(True)
            item.setFont(font)

    def _point_out(self) -> None:
        """Select the page in view in the contents."""
        for place in range(self.contents.count()):
            if self.text.page and self.contents.item(place).data(_ADDRESS) == self.text.page.name:
                self.contents.blockSignals(True)
                self.contents.setCurrentRow(place)
                self.contents.blockSignals(False)
