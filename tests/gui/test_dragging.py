import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QTableView, QWidget

from mcstudio.gui.forms.dragging import PIXELS_TO_A_STEP, NumberDragger
from mcstudio.gui.forms.formulas import FormulaEditor
from mcstudio.gui.forms.numerals import numeral_at
from mcstudio.gui.forms.sheet import Sheet
from mcstudio.gui.forms.sheet_model import SheetModel
from mcstudio.gui.widgets.basic import Counter, column, discard

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key
NONE, ALT, SHIFT = (
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.AltModifier,
    Qt.KeyboardModifier.ShiftModifier,
)


@pytest.mark.parametrize(
    ("marked", "steps", "fine", "expected"),
    [
        ("|0.1", 2, False, "0.3"),
        ("|0.05", 5, False, "0.10"),
        ("|0.05", 1, True, "0.051"),
        ("|0", -2, False, "-2"),
        ("|0", 3, True, "0.3"),
        ("|100000", -1, False, "90000"),
        ("1_0|00_000", 1, False, "1_100_000"),
        ("|1e-6", -2, False, "8e-7"),
        ("|1e-06", 1, True, "1.1e-6"),
        ("|11.5e-6", 1, False, "11.6e-6"),
        ("|50000.623", 2, False, "50000.625"),
        ("|50000.623", 31, False, "51556.178"),
        ("|50000.623", 31, True, "50000.654"),
        ("normal(10, 0.|5)", 1, False, "normal(10, 0.6)"),
        ("normal(|-1, 2)", 3, False, "normal(2, 2)"),
        ("a - |2", -3, False, "a + 1"),
        ("f(a)+|2*b", -3, False, "f(a)-1*b"),
        ("a # note\n - |2", -3, False, "a # note\n + 1"),
        ("a * -|2", 3, False, "a * 1"),
        ("x^|2", -3, False, "x^-1"),
        ("-|2^2", -3, False, "-(-1)^2"),
        ("a - |2**x", -3, False, "a - (-1)**x"),
        ("x > 1 and −|2 < y", 1, False, "x > 1 and -1 < y"),
    ],
)
def test_a_step_suits_the_number_as_written(marked, steps, fine, expected):
    numeral = numeral_at(marked.replace("|", ""), marked.index("|"))
    assert numeral.replaced(numeral.stepped(numeral.value, steps, fine=fine, hasten=True))[0] == expected


@pytest.mark.parametrize(
    "marked", ["x|1 + 2", "a_1|2", "x # |3", "|inf", "1|0.0.0.1", "host:87|86", "|", "|0e99999999"]
)
def test_other_digits_are_left_alone(marked):
    assert numeral_at(marked.replace("|", ""), marked.index("|")) is None


class Desk:
    """A window whose fields are all made after its dragger."""

    def __init__(self, qtbot):
        self.root, self.heard = QWidget(), []
        qtbot.addWidget(self.root)
        self.layout = column(QLineEdit(), on=self.root)
        self.dragger = NumberDragger(self.root)
        for name in ("began", "moved", "cancelled", "ended"):
            getattr(self.dragger, name).connect(lambda name=name: self.heard.append(name))
        self.root.resize(400, 300)
        self.root.show()
        self.root.activateWindow()
        qtbot.waitUntil(self.root.isActiveWindow)

    def add(self, widget):
        self.layout.addWidget(widget)
        widget.show()
        QApplication.processEvents()
        return widget

    def hover(self, widget, point):
        self.place = widget.mapTo(self.root, point)
        QTest.mouseMove(self.root.windowHandle(), self.place)
        return widget.cursor().shape()

    def drag(self, widget, point, steps, keys=NONE, down=0, release=True):
        self.hover(widget, point)
        window = self.root.windowHandle()
        QTest.mousePress(window, LEFT, keys, self.place)
        self.place += QPoint(steps * PIXELS_TO_A_STEP, down)
        QTest.mouseEvent(QTest.MouseAction.MouseMove, window, Qt.MouseButton.NoButton, keys, self.place)
        if release:
            QTest.mouseRelease(window, LEFT, keys, self.place)


@pytest.fixture
def desk(qtbot):
    return Desk(qtbot)


def after(line, text):
    return QPoint(line.fontMetrics().horizontalAdvance(text) + 4, line.height() // 2)


def test_a_drag_changes_the_number_under_the_pointer_again_and_again(desk):
    line = desk.add(QLineEdit("normal(10, 0.5)"))
    line.textEdited.connect(desk.heard.append)
    assert desk.hover(line, after(line, "normal(1")) == Qt.CursorShape.SizeHorCursor
    assert desk.hover(line, after(line, "nor")) == Qt.CursorShape.IBeamCursor
    desk.drag(line, after(line, "normal(10, 0."), 2)
    assert desk.heard == ["began", "normal(10, 0.7)", "moved", "ended"]
    desk.drag(line, after(line, "normal(1"), 3)
    assert line.text() == "normal(13, 0.7)"


def test_a_click_places_the_caret_and_then_only_alt_drags(desk):
    line = desk.add(QLineEdit("25"))
    assert desk.hover(line, QPoint(200, 10)) == Qt.CursorShape.IBeamCursor
    desk.drag(line, after(line, "2"), 0)
    assert (line.hasFocus(), line.cursorPosition(), desk.heard) == (True, 1, [])
    desk.drag(line, after(line, ""), 5)
    assert line.selectedText() == "25"
    desk.drag(line, after(line, "2"), 2, ALT)
    assert (line.text(), line.hasFocus()) == ("27", True)
    desk.drag(line, after(line, "2"), 2, ALT | SHIFT)
    assert line.text() == "27.2"


def test_escape_puts_the_number_back_and_reaches_no_shortcut(desk):
    QShortcut(Key.Key_Escape, desk.root, lambda: desk.heard.append("shortcut"))
    line = desk.add(QLineEdit("+.50"))
    desk.drag(line, after(line, "+."), 4, release=False)
    assert line.text() == "0.54"
    QTest.keyClick(desk.root.windowHandle(), Key.Key_Escape)
    QTest.mouseMove(desk.root.windowHandle(), desk.place + QPoint(30, 0))
    QTest.mouseRelease(desk.root.windowHandle(), LEFT, NONE, desk.place)
    assert (line.text(), desk.heard) == ("+.50", ["began", "moved", "cancelled", "ended"])


def test_a_formula_is_dragged_and_stepped_through_zero(desk):
    editor = desk.add(FormulaEditor(2))
    editor.set_value("y = 𝜎1\nz = y - 2")
    editor.changed.connect(lambda: desk.heard.append("changed"))
    cursor = editor.text.textCursor()
    cursor.movePosition(cursor.MoveOperation.End)
    desk.drag(editor.text.viewport(), editor.text.cursorRect(cursor).center() - QPoint(3, 0), -1)
    assert (editor.value(), desk.heard) == ("y = 𝜎1\nz = y - 1", ["began", "changed", "moved", "ended"])
    editor.text.setFocus()
    for _ in range(4):
        QTest.keyClick(editor.text, Key.Key_Down, ALT)
    assert editor.value() == "y = 𝜎1\nz = y + 3"


def test_a_counter_stays_whole_and_in_range(desk):
    counter = desk.add(Counter("Size", 1, 9, 4))
    line = counter.findChild(QLineEdit)
    desk.drag(line, QPoint(5, 8), 2, SHIFT)
    assert counter.value() == 6
    desk.drag(line, QPoint(5, 8), 20)
    assert counter.value() == 9


def test_cells_are_dragged_and_can_still_be_selected(desk):
    table = QTableView()
    model = SheetModel(table, Sheet(np.array([[1.5, 0.25], [0.25, 3]])), mirror=True)
    table.setModel(model)
    desk.add(table)
    box = table.visualRect(model.index(0, 1))
    digits = QPoint(box.right() - 10, box.center().y())
    desk.drag(table.viewport(), digits, -3)
    assert model.sheet.values.tolist() == [[1.5, 0.22], [0.22, 3]]
    desk.drag(table.viewport(), digits, 0, down=box.height())
    assert len(table.selectedIndexes()) == 2
    QTest.keyClick(table, Key.Key_Up, ALT)
    QTest.keyClick(table, Key.Key_F2)
    QTest.keyClick(QApplication.focusWidget(), Key.Key_Up, ALT)
    assert model.sheet.values.tolist() == [[1.5, 0.22], [0.22, 5]]


def test_a_field_that_goes_away_ends_its_drag(desk):
    line = desk.add(QLineEdit("25"))
    desk.drag(line, after(line, "2"), 2, release=False)
    discard(line)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    QTest.mouseRelease(desk.root.windowHandle(), LEFT, NONE, desk.place)
    desk.hover(desk.root, QPoint(5, 5))
    assert desk.heard == ["began", "moved", "ended"]


def test_a_dialog_of_the_form_is_served_too(desk, qtbot):
    dialog, line = QDialog(desk.root), QLineEdit("0.5")
    column(line, on=dialog)
    dialog.show()
    dialog.activateWindow()
    qtbot.waitUntil(line.hasFocus)
    QTest.keyClick(line, Key.Key_Up, ALT)
    assert line.text() == "0.6"


@pytest.mark.parametrize(
    ("text", "steps", "fine", "expected"),
    [
        ("30", -5, True, "25"),
        ("20000", 1, True, "20100"),
        ("30.0", 1, False, "31.0"),
        ("1e1", -2, True, "8e0"),
        ("2e0", -3, False, "-1e0"),
    ],
)
def test_a_whole_number_stays_whole(text, steps, fine, expected):
    numeral = numeral_at(text, 0)
    assert numeral.replaced(numeral.stepped(numeral.value, steps, fine=fine, whole=True))[0] == expected
