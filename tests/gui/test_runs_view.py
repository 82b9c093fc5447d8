from PySide6.QtCore import Qt

from benchmarks.stored_runs import fill
from mcstudio.gui.views.prune import PruneDialog
from mcstudio.storage import store
from tests.gui.user import pixels_in


def listed(user, count):
    folders, runs = fill(count), user.window.views.runs
    user.window.views.bring_up(runs)
    user.wait_until(lambda: len(runs.runs) == count)
    return folders, runs


def test_the_list_leads_with_the_answer_and_acts_on_what_search_and_sorting_show(user):
    folders, runs = listed(user, 12)
    assert runs.table.content.cell(0, 0) == store.stored_runs()[folders[0]].headline
    assert runs.total.text().startswith("12 runs (")
    assert not runs.table.horizontalScrollBar().isVisible()
    user.type_in(runs.search, "TRIAL play")
    assert list(runs.runs) == folders[1:]
    assert runs.total.text().startswith("11 of 12 runs")
    runs.table.horizontalHeader().setSortIndicator(2, Qt.SortOrder.AscendingOrder)
    runs.table.selectRow(0)
    user.answer(ask="Delete")
    user.click("Delete…", runs)
    user.wait_until(lambda: len(runs.runs) == 10)
    assert list(store.stored_runs()) == folders[:-1]
    user.type_in(runs.search, "nothing like it")
    assert not runs.runs and not runs.can_export


def test_selected_runs_are_drawn_each_in_its_colour(user):
    _, runs = listed(user, 2)
    runs.table.selectAll()
    user.wait_until(lambda: not runs.is_busy and not runs.plots.is_drawing)
    assert runs.plots.plots[0].title == "Distribution of play"
    assert pixels_in(runs.plots, 1) > 500


def test_prune_deletes_just_what_it_said_and_never_the_run_in_view(user):
    folders, runs = listed(user, 5)
    user.window.workspace.open_run(folders[4])
    user.wait_until(lambda: user.report and not user.window.workspace.is_stale)
    user.window.views.bring_up(runs)
    user.click("Prune…", runs)
    dialog = runs.findChild(PruneDialog)
    user.wait_until(lambda: "No run" in dialog.outcome.text())
    assert not dialog.delete_button.isEnabled()
    dialog.count.setValue(2)
    size = sum(path.stat().st_size for folder in folders[2:4] for path in folder.iterdir())
    assert dialog.outcome.text().startswith("2 runs")
    assert f"{size:,} bytes" in dialog.rest.text() and "1 in use" in dialog.rest.text()
    user.click("Delete", dialog)
    user.wait_until(lambda: len(runs.runs) == 3)
    assert list(store.stored_runs()) == [*folders[:2], folders[4]]


def test_the_papers_comparison_fits_beside_the_form_and_shows_one_estimate_at_a_time(user):
    user.open_example("eigen-compare-paper")
    view = user.window.views.compare
    view.stop()
    user.wait_until(lambda: not view.is_busy)
    view.repeats.setValue(20)
    view.start()
    user.wait_until(lambda: view.result and not view.plots.is_drawing)
    assert user.window.width() == 1280 and user.window.panel.isVisible()
    assert not view.table.horizontalScrollBar().isVisible()
    assert {"Slope", "Coverage %"} < set(view.table.content.columns)
    assert view.varied[0].key.currentText() == "Normal sampler"
    assert "λ₁" in view.summary.text()
    assert pixels_in(view.table, 1) > 50
    view.estimate.setCurrentIndex(2)
    view.estimate.activated.emit(2)
    assert "λ₃" in view.summary.text()
    assert view.table.content.cell(0, len(view.table.content.columns) - 1).startswith("4.60273")
