"""A plot in a window of its own."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from mcstudio.gui import theme
from mcstudio.gui.plots.card import PlotCard
from mcstudio.gui.widgets.basic import Text, column

LEFT_BEHIND = "The results in the main window no longer have this plot, so it is not updated."


class DetachedPlot(QWidget):
    closed = Signal()

    def __init__(self, owner: QWidget, title: str) -> None:
        super().__init__(owner, Qt.WindowType.Window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title.replace("[*]", "[*][*]"))
        self.card = PlotCard()
        self.note = Text(LEFT_BEHIND, "caution")
        column(self.card, self.note, on=self, margins=(4, 4, 4, 4)).setStretch(0, 1)
        self.note.hide()
        self.card.canvas.setFocus()
        self.resize(QSize(theme.scaled(720), theme.scaled(480)).boundedTo(owner.screen().availableSize()))
        theme.follow(self, lambda: self.setMinimumSize(theme.scaled(280), theme.scaled(180)))
        QShortcut(QKeySequence.StandardKey.Close, self, self.close)
        owner.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The main window may refuse to close, so it is its hiding that counts. Minimising is spontaneous.
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self.close()
        return False

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()
