"""Sets the size and the words of plots that are to be saved, beside a preview."""

import functools
from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal, Slot
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from mcstudio.core.errors import InputError
from mcstudio.core.plots import Layer, Plot, Rule
from mcstudio.files import figures
from mcstudio.files.figures import Size
from mcstudio.gui import dialogs, theme
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import Choice, Text, chain_tab_order, column, row

PRESETS = {
    "Document": figures.USUAL,
    "Slide": Size(25.4, 14.29, 192, 16),
    "Journal column": Size(8.5, 6.4, 600, 7),
    "Journal page": Size(17.5, 9, 600, 8),
}
CUSTOM = "Custom"
#: For each field of a size: its name, its unit, its least and greatest values, and its decimals.
_MEASURES = (
    ("Width", " cm", 3, 200, 2),
    ("Height", " cm", 3, 200, 2),
    ("Resolution", " dpi", 30, 2400, 0),
    ("Text size", " pt", 4, 72, 1),
)
_WORDS = {"title": "Title", "x_label": "Horizontal axis", "y_label": "Vertical axis"}
TYPING_MILLISECONDS = 120


class _Preview(QWidget):
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview")
        self.image = QImage()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.image.isNull():
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")
                return
            frame = self.rect().adjusted(1, 1, -1, -1)
            frame.setSize(self.image.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
            frame.moveCenter(self.rect().center())
            painter.fillRect(frame.adjusted(-1, -1, 1, 1), theme.colour("border"))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(frame, self.image)


class FigureDialog(QDialog):
    """It stays open after `save_wanted`, so that no edit is lost if nothing gets written."""

    save_wanted = Signal()

    def __init__(self, parent: QWidget, plots: Sequence[Plot], chosen: int | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save plots" if len(plots) > 1 else "Save the plot")
        self._originals, self._edited = list(plots), list(plots)
        self._tasks, self._is_stale, self._is_saving = Tasks(self), False, False
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MILLISECONDS)
        self._typing.timeout.connect(lambda: self._draw())
        self.preview, self.summary, self.problem = _Preview(), Text(), Text(style="error")
        self.preview.resized.connect(self._typing.start)
        self.picker, self.scope = Choice("Plot"), Choice("Save")
        for number, plot in enumerate(plots):
            self.picker.add(
                plot.title if plot.output in plot.title else f"{plot.output}: {plot.title}", number
            )
        self.picker.choose(chosen or 0)
        self.scope.add("This plot", False)
        self.scope.add(f"All {len(plots)} plots", True)
        self.kind, self.colours, self.preset = Choice("Format"), Choice("Colours"), Choice("Size")
        for kind in figures.FORMATS:
            self.kind.add(kind.upper(), kind)
        for name, dark in (("Light", False), ("Dark", True)):
            self.colours.add(name, dark)
        self.colours.choose(theme.is_dark())
        for name in (*PRESETS, CUSTOM):
            self.preset.add(name, name)
        self.measures = [self._measure(*each) for each in _MEASURES]
        self.words = {field: self._edit(name) for field, name in _WORDS.items()}
        self.legend = [
            self._edit(f"Legend {at + 1}") for at in range(max(len(_labels(each)) for each in plots))
        ]
        self.marker = QCheckBox("Show the marker")
        self.marker.setChecked(True)
        self.marker.toggled.connect(lambda: self._changed())
        self._lay_out()
        self._recall()
        self._show_words()
        self.picker.currentIndexChanged.connect(lambda: self._show_words())
        self.preset.activated.connect(
            lambda: self._show_size(PRESETS.get(self.preset.currentData(), self.figure_size))
        )
        for choice in (self.scope, self.kind, self.colours):
            choice.currentIndexChanged.connect(lambda: self._changed())

    @property
    def figure_size(self) -> Size:
        return Size(*(box.value() for box in self.measures))

    @property
    def plots(self) -> list[Plot]:
        """Those to save, with their edits."""
        numbers = range(len(self._edited)) if self.scope.currentData() else [self.picker.currentIndex()]
        return [self._finished(number) for number in numbers]

    def _finished(self, number: int) -> Plot:
        plot = self._edited[number]
        if self.marker.isChecked():
            return plot
        return plot.replace(layers=tuple(layer for layer in plot.layers if not _is_marker(layer)))

    @property
    def is_drawing(self) -> bool:
        return self._typing.isActive() or self._tasks.is_busy()

    def begin_saving(self) -> None:
        self._is_saving = True
        self.setEnabled(False)
        self.summary.say("Saving…")

    @Slot(str)
    def show_failure(self, message: str) -> None:
        if self._is_saving:
            self._changed()
            self.problem.say(message)

    def end_saving(self, worked: bool) -> None:
        self._is_saving = False
        self.setEnabled(True)
        if worked:
            self._remember()
            self.accept()

    def done(self, result: int) -> None:
        if not self._is_saving:
            super().done(result)
            self.deleteLater()

    def _measure(self, name: str, unit: str, least: float, most: float, decimals: int) -> QDoubleSpinBox:
        box = QDoubleSpinBox(suffix=unit, decimals=decimals, minimum=least, maximum=most)
        box.setAccessibleName(name)
        box.setToolTip(name)
        box.valueChanged.connect(lambda: self._changed())
        return box

    def _edit(self, name: str) -> QLineEdit:
        edit = QLineEdit(maxLength=figures.LONGEST_TEXT, placeholderText="None")
        edit.setAccessibleName(name)
        edit.textEdited.connect(lambda: self._take_words())
        return edit

    def _lay_out(self) -> None:
        fields = QWidget()
        form = self._form = QFormLayout(fields)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for choice in (self.picker, self.scope, self.kind, self.colours, self.preset):
            form.addRow(choice.accessibleName(), choice)
        for choice in (self.picker, self.scope):
            form.setRowVisible(choice, len(self._edited) > 1)
        form.addRow("Width, height", row(*self.measures[:2]))
        form.addRow("Resolution, text", row(*self.measures[2:]))
        form.addRow("", self.marker)
        form.setRowVisible(
            self.marker, any(_is_marker(layer) for plot in self._edited for layer in plot.layers)
        )
        for edit in (*self.words.values(), *self.legend):
            form.addRow(edit.accessibleName(), edit)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(fields)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.save = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.save.setObjectName("primary")
        self.save.setDefault(True)
        buttons.accepted.connect(self.save_wanted)
        buttons.rejected.connect(self.reject)
        beside, below = row(scroll, self.preview, spacing=12), row(self.summary, buttons)
        beside.setStretch(1, 1)
        below.setStretch(0, 1)
        column(beside, self.problem, below, on=self, margins=(12, 12, 12, 12)).setStretch(0, 1)
        theme.follow(
            self, lambda: scroll.setFixedWidth(max(theme.scaled(370), fields.minimumSizeHint().width() + 20))
        )
        room = self.screen().availableSize() * 0.92
        self.resize(min(theme.scaled(1040), room.width()), min(theme.scaled(560), room.height()))
        chain_tab_order(self)

    def _recall(self) -> None:
        settings = dialogs.settings()
        try:
            size = Size(*map(float, str(settings.value("figure/size", "")).split()))
        except (TypeError, ValueError):
            size = figures.USUAL
        self.kind.setCurrentIndex(max(self.kind.findData(settings.value("figure/kind", "")), 0))
        self._show_size(size)

    def _remember(self) -> None:
        settings = dialogs.settings()
        settings.setValue("figure/size", " ".join(map(str, self.figure_size)))
        settings.setValue("figure/kind", self.kind.currentData())

    def _show_size(self, size: Size) -> None:
        for box, value in zip(self.measures, size, strict=True):
            with QSignalBlocker(box):
                box.setValue(value)
        self._changed()

    def _show_words(self) -> None:
        number = self.picker.currentIndex()
        plot, original = self._edited[number], self._originals[number]
        names = {old.label: new.label for old, new in zip(original.layers, plot.layers, strict=True)}
        texts = [*(getattr(plot, field) for field in self.words), *map(names.get, _labels(original))]
        for at, edit in enumerate((*self.words.values(), *self.legend)):
            self._form.setRowVisible(edit, at < len(texts))
            edit.setText(texts[at] if at < len(texts) else "")
            edit.home(False)
        self._changed()

    def _take_words(self) -> None:
        number = self.picker.currentIndex()
        plot = self._originals[number]
        names = {label: edit.text().strip() for label, edit in zip(_labels(plot), self.legend, strict=False)}
        layers = tuple(layer.replace(label=names.get(layer.label, layer.label)) for layer in plot.layers)
        words = {field: edit.text().strip() for field, edit in self.words.items()}
        self._edited[number] = plot.replace(layers=layers, **words)
        self._changed()

    def _changed(self) -> None:
        size, kind, count = self.figure_size, self.kind.currentData(), len(self.plots)
        self.preset.choose(next((name for name, preset in PRESETS.items() if preset == size), CUSTOM))
        what = f"One {kind.upper()} file" if count == 1 else f"{count} {kind.upper()} files in a folder"
        what = f"One PDF file of {count} pages" if kind == "pdf" and count > 1 else what
        measured = (
            "{:,} × {:,} pixels".format(*size.pixels)
            if kind == "png"
            else f"{size.width:g} × {size.height:g} cm"
        )
        self.summary.say(f"{what}, {measured}")
        try:
            size.check()
            self.problem.say("")
        except InputError as error:
            self.problem.say(error.message)
        self.save.setEnabled(not self.problem.text())
        self._typing.start()

    def _draw(self) -> None:
        # Figures are drawn one at a time, so a queue of outdated ones would only hold up the newest.
        self._is_stale = self._tasks.is_busy()
        if self._is_stale:
            return
        size, room = self.figure_size, self.preview.size() * self.devicePixelRatioF()
        dots = figures.CM_AN_INCH * min(room.width() / size.width, room.height() / size.height)
        work = functools.partial(
            figures.rendered,
            [self._finished(self.picker.currentIndex())],
            "png",
            dark=self.colours.currentData(),
            # A font cannot be drawn under a dot or two high.
            size=size._replace(dots_per_inch=max(dots, 40)),
        )
        self._tasks.start("preview", work, self._show_preview, lambda error: self.problem.say(str(error)))

    def _show_preview(self, content: bytes) -> None:
        self.preview.image = QImage.fromData(content)
        self.preview.update()
        if self._is_stale:
            self._draw()


def _is_marker(layer: Layer) -> bool:
    return isinstance(layer, Rule) and layer.is_marker


def _labels(plot: Plot) -> list[str]:
    """The names in its legend and on its colour scale."""
    return list(dict.fromkeys(layer.label for layer in plot.layers if layer.label))[
        : figures.MOST_LEGEND_ENTRIES
    ]
