"""The window shows and exports a table of millions of numbers without going through them."""

import numpy as np
from PySide6.QtGui import QGuiApplication

from mcstudio.core import formatting
from tests.toys import WIDE


def test_a_wide_table_is_shown_lazily_and_exported(add_plugin, open_window, monkeypatch, tmp_path):
    add_plugin("wide", WIDE)
    user = open_window()
    user.pick_estimator("wide")
    user.run()
    rows, results = user.report.tables["vectors"].rows, user.window.views.results
    worded = []
    monkeypatch.setattr(formatting, "resolved", lambda value, step: worded.append(value) or str(value))
    results.tables.tabs.setCurrentIndex(1)
    assert results.tables.view.model().columnCount() == 1000
    assert len(worded) < 2000
    results.tables.first_column.setValue(119_990)
    assert (results.tables.view.content.columns[-1], results.tables.view.content.cell(9, 10)) == (
        "x120000",
        str(rows[9, -1]),
    )

    QGuiApplication.clipboard().setText("before")
    user.click("Copy", results)
    assert "1,200,000 cells are too many" in user.banner
    assert QGuiApplication.clipboard().text() == "before"

    user.answer(file_to_save=tmp_path / "v.npy")
    user.window.commands.export_table.trigger()
    user.wait_until((tmp_path / "v.npy").exists)
    assert (np.load(tmp_path / "v.npy") == rows).all()
