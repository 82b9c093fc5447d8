from PySide6.QtWidgets import QTableView

from mcstudio.gui.forms.typesetting import statements_of, typeset
from mcstudio.gui.plots.marker import MarkerLine


def test_units_are_typeset_as_they_are_printed(qapp):
    def spelt(box):
        return box.text + "".join(spelt(part[0]) for part in box.parts)

    box = typeset(statements_of("y = 9.81 m/s^2 * t", named=True)[0], 0, 1e9, 1e9)
    assert "9.81 m/s²" in spelt(box)


def test_units_reach_the_marker_and_the_estimates(user, tmp_path):
    path = tmp_path / "rod.toml"
    path.write_text(
        'estimator = "model"\nstop = { samples = 2000 }\n'
        '[parameters]\nformulas = "l = a + 500 um"\ninputs = { a = "normal(10 mm, 0.1 mm)" }\n'
    )
    user.open(path)
    user.press("run")
    user.finish()
    user.wait_until(
        lambda: any(" mm) " in each.accessibleName() for each in user.window.findChildren(MarkerLine))
    )
    tables = [each.model() for each in user.window.views.findChildren(QTableView) if each.isVisible()]
    assert "mm" in [each.index(0, each.columnCount() - 1).data() for each in tables]
