import re
import time

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QWidget

from mcstudio.core import home
from mcstudio.gui import theme
from mcstudio.gui.manual import show_manual
from mcstudio.gui.manual_pages import FOLDER, page_for, read_pages
from mcstudio.plugin_host import registry


@pytest.fixture
def window(qtbot):
    theme.apply("light")
    made = QWidget()
    qtbot.addWidget(made)
    yield made
    theme.apply("light")


def settled(manual):
    while manual.is_loading:
        QApplication.processEvents()
        time.sleep(0.001)
    return manual


def top_line(manual):
    return settled(manual).text.cursorForPosition(QPoint(20, 5)).block().text()


def click_on(qtbot, manual, words):
    found = manual.text.document().find(words)
    found.setPosition(found.selectionStart() + 1)
    manual.text.setTextCursor(found)
    qtbot.mouseClick(manual.text.viewport(), Qt.MouseButton.LeftButton, pos=manual.text.cursorRect().center())
    settled(manual)


def test_every_link_leads_to_a_page_and_a_heading():
    pages = read_pages()
    markup = "".join(section.html for page in pages.values() for section in page.sections)
    links = re.findall(r'href="manual:([^"#]*)#([^"]*)"', markup)
    assert len(links) > 30
    for name, anchor in links:
        assert anchor in ("", *(section.anchor for section in pages[name].sections)), name
    assert all((FOLDER / image).exists() for page in pages.values() for image in page.images)
    assert all(page_for(name) == f"estimators/{name}" for name in ("pi", "linear-system"))


def test_one_window_follows_links_and_goes_back(window, qtbot):
    manual = show_manual(window, "formulas#distributions")
    assert top_line(manual) == "Distributions"
    assert show_manual(window, "reference") is manual
    assert "clip(x, low, high)" in settled(manual).text.toPlainText()
    click_on(qtbot, manual, "Formulas and distributions")
    assert top_line(manual) == manual.contents.currentItem().text() == "Formulas and distributions"
    manual.back.click()
    manual.back.click()
    assert top_line(manual) == "Distributions"
    theme.apply("dark", 1.5)
    assert top_line(manual) == "Distributions"
    manual.forward.click()
    assert top_line(manual) == "Quick reference"


def test_a_search_opens_the_section_and_marks_the_words(window, qtbot):
    manual = settled(show_manual(window, "no such page"))
    qtbot.keyClicks(manual.query, "Typeset SIGNS")
    qtbot.keyClick(manual.query, Qt.Key.Key_Return)
    assert settled(manual).text.page.name == "formulas"
    marks = manual.text.extraSelections()
    assert marks[0].cursor.selectedText() == "typeset"
    assert manual.text.viewport().rect().contains(manual.text.cursorRect(marks[0].cursor))
    qtbot.keyClicks(manual.query, "zzz")
    assert manual.contents.item(0).text() == "Nothing found"


def test_only_a_click_opens_the_browser(window, qtbot, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda link: opened.append(link.host()))
    manual = settled(show_manual(window, "long-runs"))
    assert not opened
    click_on(qtbot, manual, re.search(r"\[([^]]+)\]\(https", (FOLDER / "long-runs.md").read_text("utf-8"))[1])
    assert (opened, manual.text.page.name) == (["distributed.dask.org"], "long-runs")


def test_pictures_and_code_fit_the_width(window, tmp_path, monkeypatch):
    (tmp_path / "wide.md").write_text(f"# Wide\n\n![](images/window.png)\n\n```\n{'word ' * 90}\n```\n")
    monkeypatch.setattr("mcstudio.gui.manual_pages.FOLDER", tmp_path)
    manual = settled(show_manual(window, "wide"))
    heights = []
    for width in (900, 600):
        manual.resize(width, 500)
        QApplication.processEvents()
        assert settled(manual).text.horizontalScrollBar().maximum() == 0
        heights.append(manual.text.document().findBlockByNumber(1).layout().boundingRect().height())
    assert heights[0] > heights[1] > 100


def test_a_third_party_gets_a_page_of_its_own_words(window):
    folder = home.plugin_folders()[0]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "coins.py").write_text(
        "from mcstudio.api import Parameters, hookimpl, parameter\n"
        "from mcstudio_plugins.estimators.pi import Pi\n"
        "class Bias(Parameters):\n"
        "    bias: float = parameter(0.25, help='The chance of *heads* | tails.')\n"
        "class Coins(Pi):\n"
        "    name, title, description, Parameters = 'coins', 'Coins', 'Tosses <b>coins</b>.', Bias\n"
        "@hookimpl\n"
        "def mcstudio_estimators():\n"
        "    return [Coins]\n"
    )
    try:
        registry.reload()
        text = settled(show_manual(window, page_for("coins"))).text.toPlainText()
    finally:
        (folder / "coins.py").unlink()
        registry.reload()
    assert all(part in text for part in ("Tosses <b>coins</b>.", "The chance of *heads* | tails.", "0.25"))
