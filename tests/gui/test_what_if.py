from mcstudio.study.files import read_study, write_study
from tests.gui.user import pixels_in
from tests.what_if.test_sweep import SD, model


def opened(user, path):
    write_study(path, model())
    user.open(path)
    user.window.views.bring_up(view := user.window.views.what_if)
    return view


def finish(user, view):
    user.wait_until(lambda: not view.is_busy and not view.plots.is_drawing)


def test_a_number_is_picked_swept_and_exported(user, tmp_path):
    view = opened(user, tmp_path / "a.toml")
    view.key.setCurrentIndex(view.key.findText("gap sd"))
    view.key.activated.emit(0)
    assert (view.first.text(), view.last.text()) == ("0.1", "0.3")
    view.count.setValue(3)
    user.click("Sweep")
    finish(user, view)
    assert view.summary.text().startswith("As gap sd goes from 0.1 to 0.3")
    assert view.result.plan.settings.vary == {SD: [0.1, 0.2, 0.3]}
    assert pixels_in(view.plots, 0) > 200
    user.answer(folder_to_fill=tmp_path / "out")
    user.click("Export…", view)
    user.finish()
    assert (tmp_path / "out" / "sweep.csv").is_file()
    assert not view.stale.text()
    user.type_in(view.last, "much")
    assert view.stale.text()
    user.click("Sweep")
    assert "“To” must be a number" in user.banner


def test_scenarios_are_kept_renamed_restored_and_saved(user, tmp_path):
    view = opened(user, tmp_path / "a.toml")
    user.answer(text="Base", confirm=True)
    user.click("Keep…", view)
    user.page.form.rows["formulas"].editor.set_value("Y = 3*gap")
    user.page.note_edit()
    user.answer(text="More")
    user.click("Keep…", view)
    user.answer(text="<b>Triple")
    user.click("Rename…", view)
    user.click("Run all", view)
    finish(user, view)
    assert [layer.label for layer in view.result.plots[0].layers] == ["Base", "<b>Triple"]
    view.scenarios.names.choose("Base")
    user.click("Go back to it", view)
    assert user.page.study()["parameters"]["formulas"] == "Y = 2*gap"
    assert not view.stale.text()
    user.window.commands.save.trigger()
    user.finish()
    saved = read_study(tmp_path / "a.toml")["scenarios"]
    assert saved == {"Base": {}, "<b>Triple": {"parameters.formulas": "Y = 3*gap"}}
    user.window.panel.undo.trigger()
    assert user.page.study()["parameters"]["formulas"] == "Y = 3*gap"
    user.click("Delete", view)
    assert list(user.page.study()["scenarios"]) == ["<b>Triple"]
    assert view.stale.text()
