"""Saving plots from the window."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog

from mcstudio.api import Bars, Curve, Plot, Rule
from mcstudio.files import figures
from mcstudio.gui import dialogs
from mcstudio.gui.figure_dialog import FigureDialog
from tests.gui.user import pixels_in

X = np.arange(3.0)
PLOTS = (
    Plot("Line", "time", "height", (Curve(X, X, "rising"), Curve(X, -X, "falling"))),
    Plot("Bars", "kind", "count", (Bars(X, X + 1, colour=1),)),
)


def opened(user, chosen=None):
    user.window.exporter.plots(PLOTS, chosen)
    (dialog,) = (each for each in user.window.findChildren(FigureDialog) if each.isVisible())
    return dialog


def save(user, dialog):
    user.click("Save…", dialog)
    user.wait_until(lambda: not user.window.exporter.is_busy)


def test_the_preview_shows_the_chosen_plot_and_is_drawn_off_the_windows_thread(user, monkeypatch):
    threads, rendered = set(), figures.rendered
    monkeypatch.setattr(
        figures, "rendered", lambda *a, **k: threads.add(threading.current_thread()) or rendered(*a, **k)
    )
    dialog = opened(user, 1)
    user.wait_until(lambda: not dialog.is_drawing)
    assert pixels_in(dialog.preview, 1) > 20_000
    dialog.picker.choose(0)
    user.wait_until(lambda: not dialog.is_drawing)
    assert pixels_in(dialog.preview, 1) == 0 < pixels_in(dialog.preview, 0)
    assert threads and threading.main_thread() not in threads
    user.bot.keyClick(dialog, Qt.Key.Key_Escape)
    assert dialog.isHidden()


def test_the_marker_can_be_left_out(user):
    marked = PLOTS[0].replace(layers=(*PLOTS[0].layers, Rule(1, "marker", vertical=True, is_marker=True)))
    dialog = FigureDialog(user.window, [marked], None)
    assert dialog.plots[0].layers == marked.layers
    dialog.marker.click()
    assert dialog.plots[0].layers == PLOTS[0].layers
    dialog.reject()


def test_each_plot_keeps_its_own_edits_as_plain_text(user, tmp_path):
    dialog = opened(user)
    user.type_in(dialog.words["title"], "From $1 to $2")
    user.type_in(dialog.legend[0], "")
    user.type_in(dialog.legend[1], "<down>")
    dialog.picker.choose(1)
    user.type_in(dialog.words["y_label"], "How many")
    dialog.picker.choose(0)
    assert [edit.text() for edit in dialog.legend] == ["", "<down>"]
    dialog.scope.choose(True)
    dialog.kind.choose("svg")
    user.answer(folder_to_fill=tmp_path)
    save(user, dialog)
    line, bars = ((tmp_path / name).read_text("utf-8") for name in ("from-1-to-2.svg", "bars.svg"))
    assert ">From $1 to $2<" in line and ">&lt;down&gt;<" in line and "rising" not in line
    assert ">How many<" in bars and "How many" not in line


def test_all_plots_are_pages_of_one_pdf(user, tmp_path):
    dialog = opened(user)
    dialog.scope.choose(True)
    dialog.kind.choose("pdf")
    user.answer(file_to_save=tmp_path / "all.pdf")
    save(user, dialog)
    assert b"/Count 2" in (tmp_path / "all.pdf").read_bytes()


def test_a_size_is_used_and_remembered_and_one_too_large_is_refused(user, tmp_path):
    dialog = opened(user)
    for box, value in zip(dialog.measures, (200, 200, 2400), strict=False):
        box.setValue(value)
    assert "too many" in dialog.problem.text() and not dialog.save.isEnabled()
    assert dialog.preset.currentText() == "Custom"
    dialog.preset.choose("Slide")
    dialog.preset.activated.emit(0)
    user.answer(file_to_save=tmp_path / "slide.png")
    save(user, dialog)
    assert QImage(str(tmp_path / "slide.png")).size().toTuple() == (1920, 1080)
    assert opened(user).preset.currentText() == "Slide"


def test_edits_outlast_a_cancelled_or_failed_save(user, tmp_path):
    dialog = opened(user)
    user.type_in(dialog.words["title"], "Mine")
    (tmp_path / "taken.png").mkdir()
    for path in (None, tmp_path / "taken.png"):
        user.answer(file_to_save=path)
        save(user, dialog)
        assert dialog.isVisible() and dialog.save.isEnabled() and dialog.plots[0].title == "Mine"
    assert "Could not write" in dialog.problem.text()


@pytest.mark.parametrize(
    ("typed", "agrees", "saved", "asked"),
    [
        ("pi", True, "pi.png", ""),
        ("pi.", True, "pi.png", ""),
        ("pi 3.14", True, "pi 3.14.png", ""),
        ("pi.SVG", True, "pi.SVG", ""),
        ("pi.pdf", True, "pi.png", "cannot be saved as .pdf, only as .png or .svg"),
        ("pi.xlsx", False, None, "cannot be saved as .xlsx"),
        ("old", False, None, "already exists"),
        ("old.jpg", True, "old.png", "already exists"),
    ],
)
def test_a_suffix_is_honoured_added_or_refused_but_never_doubled(
    typed, agrees, saved, asked, qapp, tmp_path, monkeypatch
):
    (tmp_path / "old.png").touch()
    questions = [""]
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / typed), "PNG (*.png)"))
    monkeypatch.setattr(dialogs, "confirm", lambda _, question, verb: questions.append(question) or agrees)
    path = dialogs.file_to_save(None, "Save", "plot", "PNG (*.png);;SVG (*.svg)")
    assert (path and path.name) == saved
    assert asked in questions[-1] and bool(asked) == bool(questions[-1])
