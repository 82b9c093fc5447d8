"""A quick reference to formulas and distributions, built from the language's own tables."""

from html import escape

from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from mcstudio.formula import FAMILIES, FUNCTIONS
from mcstudio.gui.widgets.basic import STRETCH, button, column, row


class ReferenceDialog(QDialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Formulas and distributions")
        self.resize(760, 560)
        distributions = "".join(
            f"<tr><td><code>{escape(family.example(form))}</code></td><td>{escape(family.description)}</td></tr>"
            for family in FAMILIES.values()
            for form in range(len(family.forms))
        )
        text = QTextBrowser()
        text.setHtml(
            "<h3>Operators</h3><p><code>+ - * / ^ **</code>, "
            "the comparisons <code>&lt; &lt;= &gt; &gt;= == !=</code>, "
            "and <code>and or not</code>. A condition counts as 0 or 1. The constants are <code>pi</code>, "
            "<code>e</code> and <code>inf</code>; <code>log</code> is natural.</p>"
            f"<h3>Functions</h3><p><code>{escape(', '.join(sorted(FUNCTIONS)))}</code></p>"
            f'<h3>Distributions</h3><table cellpadding="3">{distributions}</table>'
        )
        column(
            text, row(STRETCH, button("Close", self.accept, primary=True)), on=self, margins=(10, 10, 10, 10)
        )
