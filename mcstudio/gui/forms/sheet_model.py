"""A sheet behind a Qt table."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt, Signal
from PySide6.QtGui import QColor

from mcstudio.gui import theme
from mcstudio.gui.forms.sheet import Sheet
from mcstudio.gui.widgets.basic import tooltip
from mcstudio.gui.widgets.tables import ROOT, Index

LONGEST_LABEL = 16
_Role = Qt.ItemDataRole
_DISPLAY, _EDIT, _BACKGROUND, _ALIGNMENT, _TOOLTIP = map(
    int, (_Role.DisplayRole, _Role.EditRole, _Role.BackgroundRole, _Role.TextAlignmentRole, _Role.ToolTipRole)
)
_RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable


class SheetModel(QAbstractTableModel):
    edited = Signal()
    #: A number has come into view that is longer than `longest` was.
    outgrown = Signal()

    def __init__(self, parent: QObject, sheet: Sheet, mirror: bool) -> None:
        super().__init__(parent)
        self.sheet = sheet
        self.mirror = mirror
        self.digits = 5
        self._fault: tuple[int, int] | None = None
        self.longest = ""

    @property
    def mirrored(self) -> bool:
        rows, columns = self.sheet.values.shape
        return self.mirror and rows == columns

    def change(self, sheet: Sheet) -> None:
        old = self.sheet
        if (old.values.shape, old.row_labels, old.column_labels) == (
            sheet.values.shape,
            sheet.row_labels,
            sheet.column_labels,
        ):
            self.sheet = sheet
            self._repaint()
        else:
            self.beginResetModel()
            self.sheet = sheet
            self.endResetModel()
        self.edited.emit()

    def mark(self, cell: tuple[int, int] | None) -> None:
        if cell != self._fault:
            self._fault = cell
            self._repaint()

    def _repaint(self) -> None:
        # Naming the role spares an open cell editor from being refilled while the user types.
        self.dataChanged.emit(
            self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1), [_DISPLAY]
        )

    def rowCount(self, parent: Index = ROOT) -> int:
        return int(self.sheet.values.shape[0])

    def columnCount(self, parent: Index = ROOT) -> int:
        return int(self.sheet.values.shape[1])

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _RIGHT
        if role not in (_DISPLAY, _EDIT, _BACKGROUND, _TOOLTIP):
            return None
        cell = index.row(), index.column()
        if role == _BACKGROUND:
            if cell == self._fault or cell in self.sheet.strays:
                return QColor(theme.colour("error_tint"))
            return QColor(theme.colour("window")) if cell[0] == cell[1] and self.columnCount() > 1 else None
        if role == _TOOLTIP:
            return tooltip(self.sheet.text(*cell))
        if role == _EDIT or cell in self.sheet.strays:
            return self.sheet.text(*cell)
        text = f"{self.sheet.values[cell]:.{self.digits}g}"
        if len(text) > len(self.longest):
            self.longest = text
            self.outgrown.emit()
        return text

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if value != self.sheet.text(index.row(), index.column()):
            self.change(self.sheet.with_text(index.row(), index.column(), str(value), self.mirrored))
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP):
            return None
        labels = (
            self.sheet.column_labels if orientation == Qt.Orientation.Horizontal else self.sheet.row_labels
        )
        label = labels[section] if section < len(labels) else str(section + 1)
        if role == _TOOLTIP:
            return tooltip(label)
        return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"
