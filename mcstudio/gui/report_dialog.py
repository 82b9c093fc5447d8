"""Asks for a report's title, author and notes, and then where it should go."""

import functools

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from mcstudio.gui import dialogs, theme
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.widgets.basic import Choice, Text, column
from mcstudio.workspace import exports

KINDS = {"pdf": "PDF (*.pdf)", "html": "HTML (*.html)"}


class ReportDialog(QDialog):
    """It stays open until a file is chosen, so that nothing typed is lost."""

    def __init__(self, parent: QWidget, panel: StudyPanel, exporter: Exporter) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save a report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._panel, self._exporter, self._before = panel, exporter, panel.workspace.words
        self.title = QLineEdit(self._before["title"])
        self.author = QLineEdit(self._before["author"] or str(dialogs.settings().value("author", "")))
        self.notes = QPlainTextEdit(tabChangesFocus=True)
        self.notes.setPlainText(self._before["notes"])
        self.notes.setPlaceholderText("Conditions, assumptions, references: whatever a reader should know")
        self.kind = Choice("Format")
        self.kind.add("PDF, to print and sign", "pdf")
        self.kind.add("HTML, for a browser", "html")
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, field in {
            "Title": self.title,
            "Author": self.author,
            "Notes": self.notes,
            "Format": self.kind,
        }.items():
            field.setAccessibleName(name)
            form.addRow(f"&{name}", field)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole).setObjectName("primary")
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)
        remark = Text("These words are kept with the study. They change no number.", style="help")
        column(form, remark, buttons, on=self, margins=(14, 14, 14, 14), spacing=10)
        self.resize(theme.scaled(560), theme.scaled(340))

    def _save(self) -> None:
        workspace, page, kind = self._panel.workspace, self._panel.page, self.kind.currentData()
        title, author = self.title.text().strip(), self.author.text().strip()
        words = {"title": title, "author": author, "notes": self.notes.toPlainText().strip()}
        offered = ";;".join(KINDS[each] for each in sorted(KINDS, key=lambda each: each != kind))
        path = dialogs.file_to_save(
            self, "Save a report", f"{exports.file_stem(title or 'report')}.{kind}", offered
        )
        if path is None or workspace.result is None:
            return
        if author != self._before["author"]:  # A colleague's study does not change who the user is.
            dialogs.settings().setValue("author", author)
        if workspace.reword(**words) and page is not None and words != self._before:
            if title != self._before["title"]:
                page.retitle(title)
            page.annotate(author, words["notes"])
        self._exporter.write(
            path, functools.partial(exports.export_report, workspace.result, path, asked=True)
        )
        self.accept()
