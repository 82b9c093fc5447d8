"""Questions to the user."""

import re
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from mcstudio.core import home
from mcstudio.files.tables import SUFFIXES
from mcstudio.gui.widgets.basic import menu_text

STUDIES = "Studies (*.toml)"
_TABLE_SUFFIXES = " ".join(f"*.{suffix}" for suffix in SUFFIXES)
TABLES = f"Tables and matrices ({_TABLE_SUFFIXES});;All files (*)"
ANYTHING = f"Studies, tables and matrices (*.toml {_TABLE_SUFFIXES});;All files (*)"
#: Those that people type when they mean a kind of file.
KNOWN_SUFFIXES = {
    *SUFFIXES,
    *("png", "svg", "pdf", "jpg", "jpeg", "gif", "tif", "tiff", "bmp", "webp", "eps", "ps", "emf"),
    *("html", "htm", "toml", "json", "yaml", "xml", "md", "tex", "doc", "docx", "odt", "pptx", "zip", "mat"),
}


def settings() -> QSettings:
    return QSettings(str(home.data_folder() / "window.ini"), QSettings.Format.IniFormat)


def _last_folder() -> Path:
    return Path(str(settings().value("folder", str(Path.cwd()))))


def _remembered(name: str) -> Path | None:
    if not name:
        return None
    settings().setValue("folder", str(Path(name).parent))
    return Path(name)


def file_to_open(parent: QWidget, title: str, kinds: str) -> Path | None:
    return _remembered(QFileDialog.getOpenFileName(parent, title, str(_last_folder()), kinds)[0])


def file_to_save(parent: QWidget, title: str, name: str, kinds: str) -> Path | None:
    """A typed suffix decides the kind. Without one, the name gets that of the kind chosen."""
    typed, kind = QFileDialog.getSaveFileName(parent, title, str(_last_folder() / name), kinds)
    path, offered = _remembered(typed), re.findall(r"\*(\.\w+)", kinds)
    if path is None or path.suffix.lower() in offered:
        return path
    suffix = re.findall(r"\*(\.\w+)", kind or kinds)[0]
    if path.suffix.lower()[1:] in KNOWN_SUFFIXES:
        refusal = f"This cannot be saved as {path.suffix}, only as {' or '.join(offered)}."
        path = path.with_suffix(suffix)
        if not confirm(parent, refusal, menu_text(f"Save as {path.name}")):
            return None
    else:  # Such as the end of "version 1.2".
        path = path.with_name(path.name.rstrip(".") + suffix)
    return path if not path.exists() or confirm(parent, f"{path} already exists.", "Replace") else None


def folder_to_fill(parent: QWidget, title: str) -> Path | None:
    return _remembered(QFileDialog.getExistingDirectory(parent, title, str(_last_folder())))


def pick(parent: QWidget, question: str, items: list[str]) -> str | None:
    item, accepted = QInputDialog.getItem(parent, "MC Studio", question, items, editable=False)
    return item if accepted else None


def text(parent: QWidget, question: str, offered: str) -> str | None:
    typed, accepted = QInputDialog.getText(parent, "MC Studio", question, text=offered)
    return typed if accepted else None


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """One of `answers`, or None for Cancel."""
    box = QMessageBox(
        QMessageBox.Icon.Question, "MC Studio", question, QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = {answer: box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers}
    box.setDefaultButton(buttons[answers[0]])
    box.exec()
    chosen = next((answer for answer, made in buttons.items() if made is box.clickedButton()), None)
    box.deleteLater()
    return chosen


def confirm(parent: QWidget, question: str, verb: str) -> bool:
    return ask(parent, question, verb) is not None
