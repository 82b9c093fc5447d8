"""Works the window with clicks and keys, and answers its dialogs."""

import time

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QAbstractButton, QApplication

from mcstudio.engine.pace import Pace
from mcstudio.gui import dialogs, theme
from mcstudio.gui.window import MainWindow
from mcstudio.study import examples

PATIENCE = 90


class User:
    def __init__(self, qtbot, monkeypatch, study=None):
        self.bot, self._monkeypatch = qtbot, monkeypatch
        self.window = MainWindow(study)
        self.window.resize(1280, 720)
        self.window.show()
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)
        self.set_pace(Pace.FULL)

    @property
    def page(self):
        return self.window.panel.page

    @property
    def report(self):
        return self.window.views.results.report

    @property
    def banner(self):
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""

    def wait_until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline, self.banner
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            time.sleep(0.003)  # Unlike Qt's own waits, this lets other threads have the GIL.

    def answer(self, **answers):
        """Settle what the functions in `dialogs` return."""
        for name, answer in answers.items():
            self._monkeypatch.setattr(dialogs, name, lambda *_, answer=answer: answer)

    def press(self, command):
        self.bot.mouseClick(self.window.commands.buttons[command], Qt.MouseButton.LeftButton)

    def click(self, text, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        found = next(button for button in buttons if button.text() == text and button.isVisible())
        self.bot.mouseClick(found, Qt.MouseButton.LeftButton)

    def type_in(self, widget, text):
        widget.setFocus()
        widget.selectAll()
        self.bot.keyClick(widget, Qt.Key.Key_Backspace)
        self.bot.keyClicks(widget, text)

    def edit_cell(self, editor, row, column, text, *, commit=True):
        editor.view.setFocus()
        editor.view.setCurrentIndex(editor.model.index(row, column))
        self.bot.keyClick(editor.view, Qt.Key.Key_F2)
        self.type_in(QApplication.focusWidget(), text)
        if commit:
            self.bot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
            QApplication.processEvents()

    def click_cell(self, grid, row, column):
        centre = grid.visualRect(grid.model().index(row, column)).center()
        self.bot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=centre)

    def type_in_cell(self, grid, row, column, text, key=Qt.Key.Key_Return):
        grid.setFocus()
        grid.go_to(row, column)
        self.bot.keyClick(grid, Qt.Key.Key_F2)
        self.type_in(QApplication.focusWidget(), text)
        self.bot.keyClick(QApplication.focusWidget(), key)
        QApplication.processEvents()

    def set_pace(self, pace):
        self.window.commands.pace.choose(pace.value)

    def pick_estimator(self, name):
        self.window.panel.picker.choose(name)
        self.window.panel.picker.activated.emit(0)

    def open(self, path):
        before = self.page
        self.window.study_files.open_any(path)
        self.wait_until(lambda: self.page is not before or self.banner)

    def open_example(self, name):
        before = self.page
        self.window.study_files.open(examples.paths()[name], own_file=False)
        self.wait_until(lambda: self.page is not before)

    def reload_plugins(self):
        self.window.banner.say("")
        self.window.commands.reload.trigger()
        self.wait_until(lambda: "plugin" in self.banner)

    def finish(self):
        self.wait_until(lambda: not self.window.workspace.has_work and not self.window.exporter.is_busy)
        self.wait_until(lambda: not self.window.views.plots_in_view().is_drawing)
        return self.report

    def run(self):
        self.press("run")
        return self.finish()


def pixels_in(widget, colour):
    """How many of the widget's pixels are close to a colour of the palette."""
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3].astype(int)
    wanted = QColor(theme.plot_palette().colour(colour)).getRgb()[:3]
    return int((np.abs(pixels - wanted).max(axis=1) < 60).sum())
