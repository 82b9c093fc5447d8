"""Hundreds of seeded random actions, with the window checked after each."""

import random
import threading
import time

import pytest
import shiboken6
from PySide6.QtWidgets import QSpacerItem, QWidgetItem

import mcstudio
from mcstudio.engine.pace import Pace
from mcstudio.plugin_host import registry
from tests.toys import bits

ACTIONS = 250
EXAMPLES = ["eigen-paper", "eigen-published", "pi-primer", "model-four-uniforms", "statistic-dice"]


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_random_use_leaves_no_crash_hang_stale_result_or_thread(add_plugin, open_window, tmp_path, seed):
    threads = set(threading.enumerate())
    chance = random.Random(seed)
    user = open_window()
    window, commands = user.window, user.window.commands
    user.answer(ask="Discard", folder_to_fill=tmp_path, file_to_save=tmp_path / "study.toml", pick=None)

    def edit():
        if "matrix" in user.page.form.rows and not window.panel.isHidden():
            user.edit_cell(user.page.form.editor("matrix"), 0, 0, chance.choice(["0.1", "0.25", "x"]))
        else:
            user.type_in(user.page.seed.line, str(chance.randrange(100)))

    def linger():
        until = time.monotonic() + chance.choice([0.01, 0.1])
        user.wait_until(lambda: time.monotonic() > until)

    def run_briefly():
        user.set_pace(Pace.FULL)
        user.type_in(user.page.stop.editor("samples").line, "2000")
        commands.stop.trigger()
        user.run()

    weighted = {
        run_briefly: 1.5,
        commands.run.trigger: 6,
        commands.pause.trigger: 2,
        commands.step.trigger: 3,
        commands.stop.trigger: 3,
        commands.continue_run.trigger: 2,
        commands.export_tables.trigger: 1,
        commands.save.trigger: 1,
        edit: 3,
        user.reload_plugins: 0.5,
        linger: 8,
        lambda: user.pick_estimator(chance.choice(registry.current().names("estimator"))): 2,
        lambda: user.open_example(chance.choice(EXAMPLES)): 2,
        lambda: user.set_pace(chance.choice(list(Pace))): 2,
        lambda: user.type_in(user.page.stop.editor("samples").line, chance.choice(["500", "20000", ""])): 1,
        lambda: window.views.tabs.setCurrentIndex(chance.randrange(4)): 1,
        lambda: window.views.results.plots.choose(chance.choice([None, 0, 1])): 1,
        lambda: window.commands.set_theme(chance.choice(["light", "dark"])): 0.3,
    }
    verified = set()
    for action in chance.choices(list(weighted), list(weighted.values()), k=ACTIONS):
        action()
        report = user.report
        assert report is None or report.status != "failed", report.error
        # Whatever is shown as the form's own result must be just what the form gives.
        if (
            report
            and report.samples
            and report not in verified
            and not window.workspace.has_work
            and not window.workspace.is_stale
        ):
            verified.add(report)
            assert window.views.results.card.standing.text() == ""
            study = {**user.page.study(), "seed": report.seed, "stop": {"samples": report.samples}}
            if (again := mcstudio.run(study)).samples == report.samples:
                assert bits(again)[1] == bits(report)[1]
    assert verified
    user.open_example("pi-billion")
    commands.run.trigger()
    linger()
    window.close()
    user.wait_until(lambda: window.isHidden() and set(threading.enumerate()) <= threads)


def test_python_holds_no_item_of_a_layout(open_window):
    """Qt frees one without a word to PySide, which then takes the next thing at that address for it."""
    user = open_window()
    for name in registry.current().names("estimator"):
        user.pick_estimator(name)
        user.window.focusNextChild()
    user.reload_plugins()
    assert not [each for each in shiboken6.getAllValidWrappers() if type(each) in (QWidgetItem, QSpacerItem)]
