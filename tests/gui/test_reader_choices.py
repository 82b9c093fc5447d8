import openpyxl


def test_a_last_row_that_was_taken_for_a_total_can_be_brought_back(user, tmp_path):
    (tmp_path / "t.csv").write_text("name,x\na,1\nb,2\nc,4\n,7\n")
    (tmp_path / "s.toml").write_text(
        'estimator = "statistic"\nstop.samples = 64\n'
        'parameters.data = {file = "t.csv", labels = ["id", "mass"]}'
    )
    user.open(tmp_path / "s.toml")
    editor = user.page.form.editor("data")
    assert "Skipped line 5" in editor.choices.warnings.text()
    assert "Skipped line 5" in user.run().warnings[0]
    editor.choices.boxes[0].click()
    user.wait_until(lambda: editor.value().row_count == 4)
    assert editor.value().names == ("id", "mass")
    assert editor.choices.boxes[0].isChecked()
    assert not editor.choices.warnings.isVisible()
    assert "For the 4 values" in " ".join(user.run().notes)


def test_hidden_rows_of_a_matrix_can_be_left_out(user, tmp_path):
    book = openpyxl.Workbook()
    for row in ([2, 9, 1], [9, 9, 9], [1, 9, 3]):
        book.active.append(row)
    book.active.row_dimensions[2].hidden = book.active.column_dimensions["B"].hidden = True
    book.save(tmp_path / "m.xlsx")
    user.pick_estimator("eigen")
    editor = user.page.form.editor("matrix")
    editor.source.open(tmp_path / "m.xlsx")
    user.wait_until(lambda: editor.choices.boxes)
    assert "hidden row 2" in user.run().warnings[0]
    editor.choices.boxes[0].click()
    user.wait_until(lambda: editor.value().values.tolist() == [[2, 1], [1, 3]])
    assert not user.run().warnings
