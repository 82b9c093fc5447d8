import os

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog

from mcstudio.gui.plugins import PluginsDialog
from tests.gui.user import pixels_in
from tests.toys import normal_sampler


def offers(user, key):
    return user.page.pickers[key.partition("/")[0]].choice.findData(key) >= 0


def test_a_broken_plugin_is_shown_with_its_traceback_and_mended_without_a_restart(add_plugin, open_window):
    path = add_plugin("mine", "import sys; sys.exit(3)")
    user = open_window()
    assert "'mine' failed to load" in user.banner
    user.window.commands.plugins.trigger()
    dialog = user.window.findChild(PluginsDialog)
    assert "Traceback" in dialog.details.toPlainText()
    user.type_in(user.page.seed.line, "123")
    path.write_text(normal_sampler("mine", "return self.stream.generator.standard_normal(count)"))
    user.click("Reload", dialog)
    user.wait_until(lambda: offers(user, "normal/mine"))
    assert user.page.seed.value() == 123
    dialog.tree.findItems("mine", Qt.MatchFlag.MatchExactly)[0].setCheckState(0, Qt.CheckState.Unchecked)
    user.wait_until(lambda: not offers(user, "normal/mine"))


def test_a_new_sampler_is_written_and_checked_from_the_window(add_plugin, user, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("my polar", True))
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
    user.answer(pick="normal")
    user.window.plugin_tools.new_sampler()
    lab = user.window.views.lab
    user.wait_until(lambda: lab.picker.value() == "normal/my-polar")
    user.click("Check", lab)
    user.wait_until(lambda: lab.result and not lab.plots.is_drawing)
    assert lab.result.passed
    assert pixels_in(lab.plots.cards[1].canvas, 0) > 100


def test_the_papers_experiment_runs_at_a_click(user, tmp_path):
    menu = user.window.commands.examples
    menu.aboutToShow.emit()
    actions = [action for group in menu.actions() for action in group.menu().actions()]
    next(action for action in actions if "experiment" in action.text()).trigger()
    view = user.window.views.compare
    user.wait_until(lambda: view.result)
    assert (view.result.status, view.table.content.row_count) == ("finished", 6)
    assert any("printed" in name.lower() for name in view.table.content.columns)
    user.answer(folder_to_fill=tmp_path)
    user.click("Export CSV…", view)
    user.finish()
    assert (tmp_path / "comparison.csv").exists()


@pytest.mark.skipif(
    not os.environ.get("MCSTUDIO_EXAMPLE_INSTALLED"), reason="needs plugins/example installed"
)
def test_the_installed_example_is_in_the_pickers(user):
    assert offers(user, "normal/polar")
    assert user.window.panel.picker.findData("buffon") >= 0
    user.pick_estimator("buffon")
    assert user.run().status == "finished"
    assert pixels_in(user.window.views.results.plots.cards[0].canvas, 0) > 100
