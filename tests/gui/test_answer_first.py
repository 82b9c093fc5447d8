"""The answer card, the gallery and the sharing of the window's room."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication

from mcstudio.api import Answer, Estimate, Report
from mcstudio.gui import theme
from mcstudio.gui.forms.input_columns import ARGUMENTS
from mcstudio.storage import store
from mcstudio.study import examples
from mcstudio.workspace.documents import Document

TWO_OUTPUTS = {
    "estimator": "model",
    "seed": 1,
    "stop": {"samples": 20_000},
    "parameters": {"formulas": "cost = 100*X\nmass = X/10", "inputs": {"X": "normal(50, 1)"}},
}


@pytest.fixture(autouse=True)
def actual_size(qapp):
    yield
    theme.set_zoom(1.0)


def present(user, *answers, estimates=()):
    results = user.window.views.results
    results.present(Report("finished", 1, 10, 1.0, {each.name: each for each in estimates}, answers=answers))
    results.show_words()
    QApplication.processEvents()
    return results.card


def test_one_selector_picks_the_answer_the_plots_and_the_estimates(user):
    user.window.study_files.show(Document(TWO_OUTPUTS))
    user.run()
    results = user.window.views.results
    for output, opening in (("mass", "mass = 5.00 ± 0.20"), ("cost", "cost = 5000 ± 200")):
        results.card.outputs.choose(output)
        assert results.card.headline.text().startswith(opening)
        assert {plot.output for plot in results.plots.plots} - {""} == {output}
        mean = user.report.estimates[f"{output}.mean"]
        assert float(results.tables.view.content.cell(0, 1)) == pytest.approx(mean.value, abs=mean.half_width)
    results.tables.tabs.setCurrentIndex(1)
    assert results.tables.view.content.row_count == len(user.report.estimates)


def test_the_budget_and_the_notes_follow_the_output(user):
    formulas = "area = X*Y\nsquare = Z^2\ncube = Z^3"
    inputs = {"X": "normal(50, 1)", "Y": "normal(20, 1)", "Z": "normal(1, 1)"}
    user.window.study_files.show(
        Document(
            {**TWO_OUTPUTS, "parameters": {"formulas": formulas, "inputs": inputs, "measurement": "yes"}}
        )
    )
    user.run()
    card, tables = user.window.views.results.card, user.window.views.results.tables
    card.outputs.choose("cube")
    assert "cube" in tables.notes.toPlainText().splitlines()[0] and "square" in tables.notes.toPlainText()
    tables.tabs.setCurrentIndex(3)
    for output, names in (("cube", {"Z"}), ("area", {"X", "Y"})):
        card.outputs.choose(output)
        content = tables.view.content
        assert {content.cell(row, 0) for row in range(content.row_count)} == {*names, "(combined)"}


def test_an_estimator_that_says_nothing_has_its_first_estimate_stated_and_doubted(user):
    card = present(user, estimates=[Estimate("<b>x</b>", 2.0, 1.9, 2.1, trusted=False)])
    assert card.headline.text() == "Unreliable: <b>x</b> = 2.00 ± 0.10"
    assert card.headline.textFormat() == Qt.TextFormat.PlainText


@pytest.mark.parametrize("words", [3, 14, 70])
def test_an_answer_is_never_cut(user, words):
    headline = present(user, Answer(" ".join(["12.345"] * words))).headline
    needed = QFontMetrics(headline.font()).boundingRect(
        headline.rect(), Qt.TextFlag.TextWordWrap, headline.text()
    )
    assert needed.width() <= headline.width() and needed.height() <= headline.height()
    assert headline.font().pointSizeF() > QApplication.font().pointSizeF()


def test_the_gallery_is_searched_and_an_example_runs_at_a_click(user):
    gallery = user.window.views.results.gallery
    user.wait_until(lambda: gallery.tiles.entries)
    assert gallery.isVisible()
    assert {each.path for each in gallery.tiles.entries if each} == {None, *examples.paths().values()}
    user.type_in(gallery.search, "LAKES")
    assert [each.title for each in gallery.tiles.entries if each] == ["The area of a lake", "Integral"]
    tile = gallery.tiles.visualItemRect(gallery.tiles.item(1)).center()
    user.bot.mouseClick(gallery.tiles.viewport(), Qt.MouseButton.LeftButton, pos=tile)
    user.wait_until(lambda: user.report)
    assert user.finish().status == "finished" and user.page.estimator.name == "integral"
    assert not gallery.isVisible()
    user.window.commands.gallery.trigger()
    assert gallery.isVisible()


def test_a_saved_study_is_offered_beside_the_gallery(user, tmp_path):
    user.answer(file_to_save=tmp_path / "mine.toml")
    user.window.commands.save.trigger()
    user.finish()
    user.pick_estimator("pi")
    recent = user.window.views.results.gallery.recent
    recent.setCurrentRow(0)
    user.bot.keyClick(recent, Qt.Key.Key_Return)
    user.wait_until(lambda: user.page.model.path == (tmp_path / "mine.toml").resolve())
    assert recent.item(0).text() == "mine"


def test_the_form_hides_and_widens_and_comes_back_for_an_error(user):
    window = user.window
    window.commands.wide.trigger()
    assert window.panel.width() > window.views.width() and window.commands.wide.isChecked()
    user.press("form")
    assert not window.panel.isVisible()
    user.page.seed.set_value(-1)
    user.run()
    assert window.panel.isVisible() and window.commands.form.isChecked()


def test_zoom_enlarges_the_answer_and_tables_and_is_remembered(open_window):
    user = open_window()
    user.run()
    results = user.window.views.results

    def sizes():
        QApplication.processEvents()
        return (
            results.card.headline.height(),
            results.tables.view.rowHeight(0),
            user.window.menuBar().height(),
        )

    before = sizes()
    for _ in range(3):
        user.window.commands.zoom_in.trigger()
    assert all(large > 1.2 * small for large, small in zip(sizes(), before, strict=True))
    theme.set_zoom(1.0)
    open_window()
    assert theme.zoom() == 1.5


def test_presenting_leaves_the_answer_and_the_plots_and_is_undone_whole(user):
    user.run()
    window, results = user.window, user.window.views.results
    window.commands.present.trigger()
    assert window.isFullScreen() and not window.panel.isVisible() and not results.tables.isVisible()
    assert results.card.isVisible() and results.plots.isVisible()
    window.commands.zoom_in.trigger()
    window.commands.present.trigger()
    assert not window.isFullScreen() and window.panel.isVisible() and results.tables.isVisible()
    assert theme.zoom() == 1


def test_export_is_never_of_a_run_that_is_out_of_sight(user):
    user.run()
    commands, views = user.window.commands, user.window.views
    assert commands.export_tables.isEnabled()
    views.bring_up(views.lab)
    assert not commands.export_tables.isEnabled() and not commands.export_report.isEnabled()


def test_the_red_banner_goes_with_the_matrix_that_it_is_about(user):
    user.window.study_files.show(Document({"estimator": "eigen", "parameters": {"matrix": [[1, 2], [3, 4]]}}))
    user.run()
    assert "symmetric" in user.banner
    user.edit_cell(user.page.form.editor("matrix"), 0, 0, "7")
    assert user.banner == ""


def test_a_stepped_number_reruns_over_a_ghost_and_stores_nothing(user):
    user.window.study_files.show(Document({**TWO_OUTPUTS, "seed": None}))
    first = user.run()
    grid = user.page.form.editor("inputs").grid
    grid.setFocus()
    grid.go_to(0, ARGUMENTS[0])
    user.bot.keyClick(grid, Qt.Key.Key_Up, Qt.KeyboardModifier.AltModifier)
    report, results = user.finish(), user.window.views.results
    assert report.seed == first.seed
    shift = report.estimates["cost.mean"].value - first.estimates["cost.mean"].value
    assert shift == pytest.approx(100 * (float(grid.cell(0, ARGUMENTS[0]).text) - 50)) and shift > 0
    assert results.plots.cards[0].ghost in first.plots
    assert "Before: " + first.answers[0].text in results.card.standing.text()
    assert len(store.stored_runs()) == 1
    user.click("Keep")
    user.finish()
    assert len(store.stored_runs()) == 2 and results.card.standing.text() == ""


def test_a_plot_fills_the_window_until_it_is_sent_back(user):
    user.run()
    results = user.window.views.results
    results.plots.cards[0].fill_wanted.emit()
    user.wait_until(lambda: results.plots.cards[0].width() > 1200)
    assert not results.tables.isVisible()
    user.bot.keyClick(results.plots.cards[0].canvas, Qt.Key.Key_Escape)
    assert user.window.panel.isVisible() and results.tables.isVisible()


def test_every_example_has_its_pictures():
    wanted = {examples.thumbnail(name, dark=dark) for name in examples.paths() for dark in (False, True)}
    assert set(next(iter(wanted)).parent.iterdir()) == wanted
