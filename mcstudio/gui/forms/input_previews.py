"""The shape and figures of each input in view, worked out in the background."""

from PySide6.QtCore import QObject, QTimer, Signal

from mcstudio.formula import Distribution, unit_text
from mcstudio.gui.forms.input_kinds import READINGS
from mcstudio.gui.forms.input_row import InputRow
from mcstudio.gui.forms.preview import NO_PREVIEW, Preview, preview_of
from mcstudio.gui.tasks import Tasks, ignore
from mcstudio.toolkit.evaluations import of_readings, of_stated
from mcstudio.toolkit.input_fields import StatedInput


class Previews(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks = Tasks(self)
        self._made: dict[str, tuple[InputRow, Preview]] = {}
        self._wanted: dict[str, InputRow] = {}
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._start)

    def of(self, row: InputRow) -> Preview:
        """Its last one, until the new one has come."""
        source, preview = self._made.get(row.name, (None, NO_PREVIEW))
        if source is not row:
            self._wanted[row.name] = row
            self._soon.start()
        return preview

    def _start(self) -> None:
        if self._wanted and not self._tasks.is_busy():
            rows = list(self._wanted.values())
            self._tasks.start("previews", lambda: [(row, _preview(row)) for row in rows], self._take, ignore)

    def _take(self, made: list[tuple[InputRow, Preview]]) -> None:
        self._made |= {row.name: (row, preview) for row, preview in made}
        self._wanted.clear()  # Those that are still wanted ask again as they are drawn.
        self.arrived.emit()


def _preview(row: InputRow) -> Preview:
    if row.names:
        return NO_PREVIEW._replace(figures=f"depends on {', '.join(row.names)}")
    try:
        unit = unit_text(row.unit)
        if row.sample is None or not row.kind.is_sample:
            distribution = Distribution.parse(row.text, row.unit or None)
            unit = distribution.unit or unit
            if not row.df.strip():
                return preview_of(distribution, unit)
            found = of_stated(StatedInput.parse({**row.value, "distribution": distribution}))
        elif row.kind is READINGS:
            found = of_readings(row.sample)
        else:
            return preview_of(Distribution.of_data(row.sample), unit)
        return preview_of(found.drawn, unit, (found.value, found.uncertainty))
    except Exception:  # The form's own check says what is wrong.
        return NO_PREVIEW
