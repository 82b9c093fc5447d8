import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

import mcstudio
from mcstudio.engine.pace import Pace
from mcstudio.gui.plots.card import PlotCard
from mcstudio.plugin_host import registry
from mcstudio.study import examples
from mcstudio.study.files import read_study
from mcstudio.study.job import prepare
from tests.gui.user import pixels_in
from tests.toys import MEAN, bits, normal_sampler

R_EXPORT = '"","a","b","c"\n"a",1,-0.8,0.3\n"b",-0.8,1,0.1\n"c",0.3,0.1,1\n'


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_paste_a_matrix_pick_samplers_watch_it_converge_and_export(user, tmp_path):
    assert user.window.windowTitle().endswith("MC Studio")
    QApplication.clipboard().setText(R_EXPORT)
    user.click("Paste")
    editor = user.page.form.editor("matrix")
    user.wait_until(lambda: editor.model.sheet.row_labels == ("a", "b", "c"))
    user.page.pickers["normal"].set_value("normal/box-muller")
    user.page.pickers["sphere"].set_value("sphere/rejection")
    user.set_pace(Pace.WATCH)
    seen = set()
    user.window.workspace.changed.connect(lambda: seen.add(user.report and user.report.samples))
    report = user.run()
    assert len(seen) > 5
    truth = np.linalg.eigvalsh(editor.model.sheet.values)
    assert [estimate.value for estimate in report.estimates.values()] == pytest.approx(truth, abs=1e-12)
    assert bits(report) == bits(mcstudio.run(user.page.study()))
    for colour in range(3):
        assert pixels_in(user.window.views.results.plots.cards[0].canvas, colour) > 100
    user.answer(folder_to_fill=tmp_path)
    user.window.commands.export_tables.trigger()
    user.finish()
    assert [float(row["value"]) for row in rows_of(tmp_path / "estimates.csv")] == pytest.approx(
        truth, abs=1e-12
    )
    assert {"a", "b", "c"} <= rows_of(tmp_path / "eigenvectors.csv")[0].keys()
    user.window.commands.export_tables.trigger()
    user.finish()
    assert len(list(tmp_path.rglob("estimates.csv"))) == 2


def test_a_public_correlation_matrix_opens_and_runs(user, public_data):
    user.answer(file_to_open=public_data / "mtcars_cor_R.csv")
    user.click("Open…")
    user.wait_until(lambda: "5 × 5" in user.page.form.editor("matrix").origin.text())
    assert user.run().estimates["lambda_5"].value == pytest.approx(4.037939558)


@pytest.mark.parametrize("look", ["light", "dark"])
def test_pi_draws_hits_and_misses_in_proportion(user, look):
    user.window.commands.set_theme(look)
    user.open_example("pi-primer")
    user.run()
    canvas = user.window.views.results.plots.cards[0].canvas
    hits, misses = pixels_in(canvas, 0), pixels_in(canvas, 1)
    assert misses > 500
    assert 2 < hits / misses < 6  # pi/4 against the rest is 3.7.


def test_every_estimator_runs_from_a_new_form_and_draws_every_plot(user):
    card = PlotCard()
    card.resize(430, 230)
    for name in registry.current().names("estimator"):
        user.pick_estimator(name)
        report = user.run()
        assert (user.banner, report and report.status) == ("", "finished"), name
        results = user.window.views.results
        in_view = [each for each in report.estimates.values() if each.output in ("", results.card.output)]
        assert results.tables.view.content.row_count == len(in_view) > 0
        for plot in report.plots:
            card.present(plot.replace(layers=()))
            blank = card.canvas.grab().toImage()
            card.present(plot)
            assert card.canvas.grab().toImage() != blank, plot.title
            assert plot.title and plot.x_label
    card.deleteLater()


def test_every_example_passes_through_the_form_unchanged(user):
    for name, path in examples.paths().items():
        user.open_example(name)
        direct, through_form = prepare(read_study(path), path.parent), prepare(user.page.study())
        assert not user.page.model.modified, name
        assert through_form.stop == direct.stop
        short = {"stop": {"samples": 300}}
        assert bits(mcstudio.run({**through_form.study(), **short})) == bits(
            mcstudio.run({**direct.study(), **short})
        ), name


def test_step_pause_stop_and_continue_from_the_keyboard(user):
    user.pick_estimator("pi")
    user.type_in(user.page.seed.line, "3")
    user.type_in(user.page.stop.editor("samples").line, "1e5")
    counts = []
    for _ in range(3):
        user.bot.keyClick(user.window, Qt.Key.Key_F8)
        user.wait_until(
            lambda: user.report and user.report.status == "paused" and user.report.samples not in counts
        )
        counts.append(user.report.samples)
    assert counts == sorted(counts)
    user.bot.keyClick(user.window, Qt.Key.Key_Period, Qt.KeyboardModifier.ControlModifier)
    assert (user.finish().status, user.report.samples) == ("stopped", counts[-1])
    for total in (100_000, 200_000):
        user.bot.keyClick(user.window, Qt.Key.Key_G, Qt.KeyboardModifier.ControlModifier)
        assert bits(user.finish()) == bits(
            mcstudio.run({"estimator": "pi", "seed": 3, "stop": {"samples": total}})
        )
    assert user.window.status.seed.text() == "Seed 3"


def test_a_result_says_when_the_form_has_moved_on(user):
    report = user.run()
    assert user.window.views.results.card.standing.text() == ""
    user.pick_estimator("pi")
    assert user.report is None
    user.pick_estimator("eigen")
    assert user.report is report
    user.edit_cell(user.page.form.editor("matrix"), 0, 0, "7")
    assert "other settings" in user.window.views.results.card.standing.text()


def test_a_failed_run_shows_its_cause_and_leaves_the_window_usable(add_plugin, open_window):
    add_plugin("short", normal_sampler("short", "return np.zeros(count + 1)"))
    user = open_window()
    user.page.pickers["normal"].set_value("normal/short")
    assert user.run().status == "failed"
    assert "normal/short returned shape" in user.banner
    user.page.pickers["normal"].set_value("normal/ziggurat")
    assert (user.run().status, user.banner) == ("finished", "")


def test_a_plugin_estimator_gets_a_form_and_a_plot(add_plugin, open_window):
    add_plugin("mean", MEAN)
    user = open_window()
    user.pick_estimator("mean")
    assert [kind for kind, line in user.page.sampler_rows.items() if not line.isHidden()] == [
        "uniform",
        "normal",
    ]
    user.run()
    assert pixels_in(user.window.views.results.plots.cards[0].canvas, 0) > 200


def test_plots_draws_and_the_report_export(user, tmp_path):
    user.open_example("pi-primer")
    report = user.run()
    commands = user.window.commands
    for name, action in {
        "plot.png": commands.export_plot,
        "plot.svg": commands.export_plot,
        "draws.csv": commands.export_draws,
        "report.html": commands.export_report,
    }.items():
        user.answer(file_to_save=tmp_path / name, pick=report.plots[0].title)
        action.trigger()
        if action is not commands.export_draws:
            user.click("Save…")
        user.finish()
        assert user.banner == f"Wrote {tmp_path / name}"
    assert QImage(str(tmp_path / "plot.png")).width() > 300
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")
    draws = rows_of(tmp_path / "draws.csv")
    hits = sum(float(row["x"]) ** 2 + float(row["y"]) ** 2 <= 1 for row in draws)
    assert 4 * hits / len(draws) == pytest.approx(report.estimates["pi"].value, abs=1e-12)


def test_the_results_table_copies_as_shown(user):
    user.run()
    user.click("Copy")
    lines = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    assert lines[0][:2] == ["Estimate", "Value"]
    assert float(lines[1][1]) == pytest.approx(-2.5241972)
