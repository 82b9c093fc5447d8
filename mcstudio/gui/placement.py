"""The window's size and the positions of its dividers, which survive a restart."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtWidgets import QSplitter, QWidget

from mcstudio.gui import dialogs

USUAL_SIZE = QSize(1440, 900)


def restore(window: QWidget, splitters: Mapping[str, QSplitter]) -> None:
    settings = dialogs.settings()
    window.resize(USUAL_SIZE)
    if isinstance(stored := settings.value("geometry"), QByteArray):
        window.restoreGeometry(stored)
    for key, splitter in splitters.items():
        if isinstance(stored := settings.value(key), QByteArray):
            splitter.restoreState(stored)


def remember(window: QWidget, splitters: Mapping[str, QSplitter]) -> None:
    settings = dialogs.settings()
    settings.setValue("geometry", window.saveGeometry())
    for key, splitter in splitters.items():
        settings.setValue(key, splitter.saveState())


def show_fitted(window: QWidget) -> None:
    """Maximised, if the window and its frame would not fit on the screen."""
    size = window.size().boundedTo(window.screen().availableSize() * 0.95)
    if size != window.size():
        window.resize(size)
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()
