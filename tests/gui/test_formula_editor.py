import time

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QKeySequence, QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from mcstudio.gui import theme
from mcstudio.gui.forms.colouring import COLOURS
from mcstudio.gui.forms.formulas import FormulaEditor
from mcstudio.gui.forms.typesetting import statements_of, typeset
from mcstudio.gui.widgets.basic import STRETCH, column

Key = Qt.Key


def spelt(box):
    """The words of a box in order, with ( for either round bracket, and _ for any other stroke."""
    if box.stroke is not None:
        return "(" if box.stroke.elementCount() == 4 else "_"
    return box.text.replace(" ", "") + "".join(spelt(part[0]) for part in box.parts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("((a)) - (b - c)", "a−(b−c("),
        ("-x^2 + (-x)^2", "−x2+(−x(2"),
        ("(a + b) / (2*c)", "a+b2·c_"),
        ("a / 2*c", "a2_·c"),
        ("x^(1/2*c)", "x(1/2(·c"),
        ("x^(1/(2*c))", "x1/(2·c("),
        ("a * -b", "a·(−b("),
        ("0 < x <= 1", "0<x≤1"),
        ("(0 < x) <= 1", "(0<x(≤1"),
        ("a or b and not c == 1", "aor(bandnot(c=1(("),
        ("lambda_max + Omega2 + Beta", "λmax+Ω2+Beta"),
        ("2e-3^x", "(2×10−3(x"),
        ("where(a, 1, where(b, 2, 3))", "_1ifa2elseifb3otherwise"),
        ("quantile(x, 0.9) - sqrt(n)", "quantile(x,0.9(−_n"),
    ],
)
def test_brackets_show_how_a_formula_was_read(qapp, text, expected):
    assert spelt(typeset(statements_of(text, named=False)[0], 0, 1e9, 1e9)) == expected


@pytest.mark.parametrize("operator", ["+", "*", "/", "<", " or "])
def test_a_long_formula_shows_the_part_at_the_caret(qapp, operator):
    text = operator.join(f"x{number}" for number in range(2000))
    box = typeset(statements_of(text, named=False)[0], text.index("x1234"), 2500, 450)
    assert box.width <= 2500 and box.height <= 450
    assert "x1234" in spelt(box) and spelt(box).count("⋯") == 2


@pytest.fixture
def editor(qtbot):
    theme.apply("light")
    window, made = QWidget(), FormulaEditor(2)
    column(made, QLineEdit(), STRETCH, on=window)
    qtbot.addWidget(window)
    window.resize(380, 400)
    window.show()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    made.setFocus()
    yield made
    theme.apply("light")


def picture(editor, widget):
    QApplication.processEvents()
    while editor.preview.is_reading:
        QApplication.processEvents()
        time.sleep(0.002)
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3].astype(int)


def count(pixels, colour):
    return (np.abs(pixels - QColor(colour).getRgb()[:3]).max(axis=1) < 30).sum()


def test_each_kind_of_word_has_its_colour_in_both_themes(editor):
    editor.set_value("width = sqrt(pi) > 1.25 and b # note")
    heard = []
    editor.changed.connect(lambda: heard.append(True))
    for dark, choice in enumerate(("light", "dark")):
        theme.apply(choice, 2)
        assert all(count(picture(editor, editor.text), shades[dark]) > 10 for shades in COLOURS.values())
    assert not heard


def test_the_bracket_at_the_caret_is_marked_with_its_partner(editor):
    QTest.keyClicks(editor.text, "y = (a * (b + c))")
    assert sorted(mark.cursor.selectionStart() for mark in editor.text.extraSelections()) == [4, 16]


def test_a_half_typed_formula_keeps_its_preview_dimmed(editor):
    QTest.keyClicks(editor.text, "y = a / b")
    whole = picture(editor, editor.preview)
    QTest.keyClicks(editor.text, " +")
    half = picture(editor, editor.preview)
    assert whole.shape == half.shape
    assert count(whole, theme.colour("ink")) > 10 and count(half, theme.colour("faded")) > 10
    assert count(half, theme.colour("ink")) == 0


def test_the_preview_follows_the_caret_from_line_to_line(editor):
    editor.set_value("z = sqrt(y)")
    alone = picture(editor, editor.preview)
    editor.set_value("y = a / b\nz = sqrt(y)")
    QTest.keyClick(editor.text, Key.Key_Home, Qt.KeyboardModifier.ControlModifier)
    assert (picture(editor, editor.preview) != alone).any()
    QTest.keyClick(editor.text, Key.Key_Down)
    assert (picture(editor, editor.preview) == alone).all()


def offered(editor):
    offers = editor.text.offers
    return [offers.item(row).text() for row in range(offers.count() - 1)] if offers else []


def test_a_completion_is_taken_only_when_chosen(editor):
    QTest.keyClicks(editor.text, "climb = cl")
    assert offered(editor) == ["climb", "clip(x, low, high)"]
    QTest.keyClick(editor.text, Key.Key_Return)
    QTest.keyClicks(editor.text, "y = cl")
    for key in (Key.Key_Down, Key.Key_Down, Key.Key_Return):
        QTest.keyClick(editor.text, key)
    QTest.keyClicks(editor.text, "si")
    QTest.keyClick(editor.text, Key.Key_Escape)
    assert not offered(editor)
    QTest.keyClicks(editor.text, ") # si")
    assert not offered(editor)
    assert editor.value() == "climb = cl\ny = clip(si) # si"


def test_tab_leaves_a_new_name_as_it_is(editor):
    QTest.keyClicks(editor.text, "y = co")
    QTest.keyClick(editor.text, Key.Key_Tab)
    QApplication.processEvents()
    assert (editor.value(), editor.text.hasFocus(), offered(editor)) == ("y = co", False, [])


def test_undo_is_left_to_the_form(editor):
    heard = []
    QShortcut(QKeySequence.StandardKey.Undo, editor.window(), lambda: heard.append("undo"))
    QTest.keyClicks(editor.text, "y = co")
    QTest.keyClick(editor.text, Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (editor.value(), heard) == ("y = co", ["undo"])


def test_a_statistic_is_offered_its_reductions(user):
    user.pick_estimator("statistic")
    editor = user.page.form.editor("statistic")
    user.type_in(editor.text, "me")
    assert offered(editor) == ["mean(x)", "median(x)"]
    user.type_in(editor.text, "tr")
    assert offered(editor) == ["trimmed_mean(x, 0.1)"]
