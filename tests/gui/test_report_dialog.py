import openpyxl
from pypdf import PdfReader

from mcstudio.gui.report_dialog import ReportDialog
from mcstudio.storage.ownership import is_own
from mcstudio.workspace.runs import stored_result


def open_dialog(user):
    user.window.commands.export_report.trigger()
    return next(each for each in user.window.findChildren(ReportDialog) if each.isVisible())


def test_words_added_after_a_run_reach_its_files_and_leave_it_fresh(user, tmp_path):
    user.open_example("pi-primer")
    report, workspace = user.run(), user.window.workspace
    dialog = open_dialog(user)
    user.type_in(dialog.author, "Ann Lee")
    user.type_in(dialog.notes, "<b>Checked</b>")
    user.answer(file_to_save=None)
    user.click("Save…", dialog)
    assert dialog.isVisible()
    user.answer(file_to_save=tmp_path / "r.pdf")
    user.click("Save…", dialog)
    assert user.finish() is report and not workspace.is_stale
    text = "".join(page.extract_text() for page in PdfReader(tmp_path / "r.pdf").pages)
    assert "Ann Lee" in text and "<b>Checked</b>" in text
    assert user.page.study()["notes"] == "<b>Checked</b>"
    folder = workspace.result.folder
    stored = stored_result(folder)
    assert stored.provenance.study["author"] == "Ann Lee" and stored.can_continue
    assert is_own(folder / "study.toml", folder)

    user.answer(file_to_save=tmp_path / "t.xlsx")
    user.window.commands.export_workbook.trigger()
    user.finish()
    assert ("Author", "Ann Lee") in openpyxl.load_workbook(tmp_path / "t.xlsx")["Summary"].values

    user.open_example("eigen-paper")
    user.run()
    dialog = open_dialog(user)
    assert (dialog.author.text(), dialog.notes.toPlainText()) == ("Ann Lee", "")
    dialog.reject()
