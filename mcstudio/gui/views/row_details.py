"""Everything that a table holds of one of its rows, such as each value in a trial."""

import math

from PySide6.QtWidgets import QWidget

from mcstudio.core import formatting
from mcstudio.core.answers import typeset
from mcstudio.core.report import Details
from mcstudio.gui.widgets.basic import Line, column, link, row
from mcstudio.gui.widgets.tables import Content, TableView

DIGITS = 10


class RowDetails(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.view = Line(), TableView("Details of the row")
        heading = row(self.title, link("Close", self.hide, "Close these details."))
        heading.setStretch(0, 1)
        column(heading, self.view, on=self, spacing=0)
        self.hide()

    def present(self, details: Details, at: int) -> None:
        values = details.values[at].tolist()
        columns = {
            "Name": details.names,
            "Value": [
                _text(value, name in details.conditions)
                for name, value in zip(details.names, values, strict=True)
            ],
            "Unit": details.units,
            "Description": details.descriptions,
        }
        cells = [each for each in columns.values() if any(each)]

        def cell(row: int, column: int) -> str:
            return cells[column][row]

        def shown(row: int, column: int) -> str:
            return (
                typeset(cell(row, column))
                if column == 1 and cell(row, 1)[-1].isdigit()
                else cell(row, column)
            )

        headings = [name for name, each in columns.items() if any(each)]
        self.title.setText(details.titles[at])
        self.view.present(Content(headings, len(values), cell, numeric={1}, shown=shown))
        self.show()


def _text(value: float, is_condition: bool) -> str:
    if math.isnan(value):
        return "undefined"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return ("true" if value else "false") if is_condition else formatting.number(value, DIGITS)
