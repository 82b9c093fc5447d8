"""Ranks the families that could describe a column of data, over its histogram."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QWidget

from mcstudio.core.errors import InputError
from mcstudio.core.tables import DataTable
from mcstudio.gui import theme
from mcstudio.gui.forms.base import Given
from mcstudio.gui.forms.data import SamplePicker
from mcstudio.gui.forms.input_kinds import label_of, title_of
from mcstudio.gui.plots.canvas import Canvas
from mcstudio.gui.plots.heading import Heading
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import STRETCH, Text, button, column, row
from mcstudio.gui.widgets.tables import Content, TableView
from mcstudio.toolkit import fitting

HEADINGS = ("Family", "Behind the best (AIC)", "Largest gap", "Arguments")
#: The best few stay in the plot, beside the one that is chosen.
ALWAYS_DRAWN = 3


class FitDialog(QDialog):
    #: The text of the distribution to use.
    chosen = Signal(str)

    def __init__(self, parent: QWidget, name: str, table: Given, column_name: str | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Fit a distribution for {name}")
        self._name, self._tasks = name, Tasks(self)
        self.fits: fitting.Fits | None = None
        self.picker, self.canvas, self.verdict = SamplePicker(), Canvas(), Text()
        self._legend = Heading(())
        self.ranking = TableView("Families")
        self.ranking.setSelectionBehavior(TableView.SelectionBehavior.SelectRows)
        self.ranking.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.use = button("Use it", self._use, primary=True)
        self.use.setDefault(True)
        self.picker.paired.hide()
        self.picker.setFixedWidth(theme.scaled(260))
        self.picker.restore((table, column_name, False))
        plot = column(self._legend, self.canvas, spacing=0)
        plot.setStretch(1, 1)
        upper = row(column(self.picker, STRETCH), plot)
        buttons = row(STRETCH, button("Cancel", self.reject), self.use)
        upper.setStretch(1, 1)
        layout = column(upper, self.verdict, self.ranking, buttons, on=self, margins=(12, 12, 12, 12))
        layout.setStretch(0, 3)
        layout.setStretch(2, 2)
        self.resize(
            min(theme.scaled(900), parent.window().width()), min(theme.scaled(600), parent.window().height())
        )
        self.picker.changed.connect(self._start)
        self.picker.complained.connect(self.verdict.say)
        self.ranking.selectionModel().selectionChanged.connect(lambda: self._draw())
        self.ranking.doubleClicked.connect(lambda: self._use())
        self.finished.connect(self.deleteLater)
        self._start()

    def _start(self) -> None:
        given, name, _ = self.picker.state()
        self._tasks.cancel("fit")
        if not isinstance(given.value, DataTable):
            self._present(None, "Open, paste or type the values to fit.")
            return
        self._present(None, "Fitting…")
        self._tasks.start(
            "fit",
            lambda: fitting.fit(given.value.column(name)),
            lambda fits: self._present(fits, fits.verdict),
            lambda error: self._present(None, error.message if isinstance(error, InputError) else str(error)),
        )

    def _present(self, fits: fitting.Fits | None, words: str) -> None:
        self.fits, ranked = fits, fits.ranked if fits else []
        self.verdict.say(words)
        self.use.setEnabled(fits is not None)
        rows = [
            (
                title_of(each.distribution.family),
                f"{each.aic - ranked[0].aic:,.1f}",
                f"{each.gap:.1%}" + ("" if each.is_plausible else ", too large"),
                ", ".join(
                    f"{label_of(key)} {text}" for key, text in each.distribution.argument_texts.items()
                ),
            )
            for each in ranked
        ]
        doubtful = [at for at, each in enumerate(ranked) if not each.is_plausible]
        self.ranking.present(Content.of_rows(HEADINGS, rows, doubtful))
        for part in (self._legend, self.canvas):
            part.setVisible(fits is not None)
        if fits is not None:
            self.ranking.selectRow(0)
            self.ranking.setFocus()

    def _chosen(self) -> fitting.Fit | None:
        rows = self.ranking.selected_rows()
        return self.fits.ranked[rows[0]] if self.fits and rows else None

    def _draw(self) -> None:
        if self.fits and (chosen := self._chosen()):
            others = [each for each in self.fits.ranked[:ALWAYS_DRAWN] if each is not chosen]
            self.canvas.start_afresh()
            self.canvas.present(plot := self.fits.plot([*others, chosen], self._name), None, False)
            self._legend.present(plot, 0, False, [plot.note] if plot.note else [])
            self.use.setText(f"Use {title_of(chosen.distribution.family)}")

    def _use(self) -> None:
        if chosen := self._chosen():
            self.chosen.emit(chosen.distribution.text)
            self.accept()
