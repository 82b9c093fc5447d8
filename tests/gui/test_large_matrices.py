"""Large matrices, presets and the symmetric part in the editor."""

import pytest
import scipy.io
import scipy.sparse

from mcstudio.api import SparseMatrix
from mcstudio.api.presets import preset_matrix
from mcstudio.core.symmetry import PARTS
from mcstudio.study.files import read_study
from tests.toys import TRACE

GRID = preset_matrix({"preset": "grid", "shape": [50, 40]}, large=True).csr


@pytest.fixture
def user(add_plugin, open_window):
    add_plugin("trace", TRACE)
    user = open_window()
    user.pick_estimator("trace")
    user.wait_until(lambda: user.page.estimator.name == "trace")
    return user


@pytest.fixture
def matrix(user):
    return user.page.form.editor("matrix")


def test_a_large_file_is_a_picture_with_facts_and_is_read_once(user, matrix, tmp_path):
    scipy.io.mmwrite(tmp_path / "m.mtx", GRID)
    user.window.study_files.open_any(tmp_path / "m.mtx")
    assert matrix.busy.isVisible() and "Reading m.mtx" in matrix.origin.text()
    user.wait_until(lambda: "2,000" in matrix.pattern.facts.text())
    facts = ["2,000 × 2,000", "9,820", "yes", "40", "4", "126 kB, sparse"]
    assert matrix.pattern.facts.text().split("\n") == facts
    weights = matrix.pattern.picture.weights
    assert weights.diagonal().all() and not weights[0, 4:].any()
    assert matrix.pattern.isVisible() and not (matrix.view.isVisible() or matrix.busy.isVisible())
    (tmp_path / "m.mtx").unlink()
    assert user.run().status == "finished"
    user.window.panel.undo.trigger()
    assert matrix.value().values.tolist() == [[2, 1], [1, 3]] and not matrix.pattern.isVisible()


@pytest.mark.parametrize("size", [3, 2000])
@pytest.mark.parametrize("opened", ["m.mtx", "s.toml"])
@pytest.mark.parametrize(
    ("above", "button", "part", "entry"),
    [(0, "Mirror its triangle", "triangle", -1), (2, "Use its symmetric part", "symmetric", -1.5)],
)
def test_one_click_makes_it_symmetric(user, size, opened, above, button, part, entry, tmp_path):
    whole = GRID[:size, :size]
    scipy.io.mmwrite(tmp_path / "m.mtx", scipy.sparse.tril(whole) + above * scipy.sparse.triu(whole, 1))
    (tmp_path / "s.toml").write_text('estimator = "trace"\n[parameters]\nmatrix = "m.mtx"')
    user.window.study_files.open_any(tmp_path / opened)
    user.wait_until(lambda: f"row 1, column 2 is {-above}" in user.page.form.rows["matrix"].fault)
    assert "part =" not in user.page.form.rows["matrix"].fault
    user.click(button)
    matrix = user.page.form.editor("matrix")
    user.wait_until(lambda: PARTS[part][1] in matrix.origin.text())
    assert (matrix.value().csr if size > 1000 else matrix.value().values)[0, 1] == entry
    assert PARTS[part][1] in user.run().notes


def test_run_waits_for_a_file_that_is_being_read(user, matrix, tmp_path):
    scipy.io.mmwrite(tmp_path / "m.mtx", GRID)
    matrix.source.open(tmp_path / "m.mtx")
    user.window.commands.run.trigger()
    workspace = user.window.workspace
    user.wait_until(lambda: workspace.result is not None and not workspace.has_work)
    assert workspace.result.job.estimator.parameters.matrix.size == 2000


def test_a_preset_is_edited_and_saved_as_its_description(user, matrix, tmp_path):
    matrix.fill("grid")
    shape = matrix.preset.form.rows["shape"]
    user.type_in(shape.editor.line, "20, 0")
    user.wait_until(lambda: "greater than" in shape.fault)
    user.type_in(shape.editor.line, "20, 30, 4")
    before = user.run()  # Before the editor has made it.
    user.wait_until(lambda: "2,400" in matrix.pattern.facts.text())
    assert isinstance(matrix.value(), SparseMatrix) and before.status == "finished"
    assert not user.window.workspace.is_stale and shape.editor.line.isVisible()
    user.answer(file_to_save=tmp_path / "s.toml")
    user.window.study_files.save_in_view()
    user.finish()
    assert read_study(tmp_path / "s.toml")["parameters"] == {
        "matrix": {"preset": "grid", "shape": [20, 30, 4]}
    }
    user.open(tmp_path / "s.toml")
    assert user.page.form.editor("matrix").preset.form.values() == {"shape": [20, 30, 4]}


def test_a_preset_has_the_present_size_and_gives_way_to_edits(user, matrix):
    matrix.fill("chain")
    user.wait_until(matrix.view.isEnabled)
    assert matrix.value().preset == {"preset": "chain", "size": 2}
    user.edit_cell(matrix, 0, 0, "7")
    assert matrix.value().values.tolist() == [[7, -1], [-1, 2]] and matrix.value().preset is None
    assert not matrix.preset.isVisible()


def test_an_optional_matrix_is_empty_and_can_be_cleared(user):
    other = user.page.form.editor("other")
    assert other.value() is None and not other.view.isVisible()
    other.fill("identity")
    user.wait_until(other.view.isVisible)
    assert user.page.study()["parameters"]["other"].size == 2
    user.click("Clear", other)
    assert "other" not in user.page.study()["parameters"] and not other.view.isVisible()
