"""What the comparison and the sampler lab share: a long task with progress, a table and plots."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QProgressBar, QWidget

from mcstudio.core.tasks import Task
from mcstudio.gui import theme
from mcstudio.gui.plots.grid import PlotGrid
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import Text, button
from mcstudio.gui.widgets.remarks import Remarks
from mcstudio.gui.widgets.tables import Content, TableView

#: How long stopped work may take to hand over its result so far, before it is abandoned.
GRACE_MILLISECONDS = 1500


Result = TypeVar("Result")


class TaskView(QWidget, Generic[Result]):
    complained = Signal(str)
    #: Work has begun or ended, or `can_export` has changed.
    changed = Signal()

    def __init__(self, verb: str, placeholder: str, table: TableView) -> None:
        super().__init__()
        self.start_button = button(verb, self.start, primary=True)
        self.stop_button = button("Stop", self.stop)
        self.export_button = button("Export CSV…", self.export)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.summary = Text(style="heading")
        theme.follow(
            self,
            lambda: self.summary.setStyleSheet(f"font-size: {1.2 * QApplication.font().pointSizeF():.1f}pt"),
        )
        self.table = table
        self.plots = PlotGrid(placeholder)
        self.remarks = Remarks()
        self._tasks = Tasks(self)
        self._task: Task[Any] | None = None
        self._shown: Any = None
        #: What the work gave, for as long as it is shown.
        self.result: Result | None = None
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._read_progress)
        self._grace = QTimer(self, interval=GRACE_MILLISECONDS, singleShot=True)
        self._grace.timeout.connect(self._abandon)
        self._rest()

    @property
    def can_export(self) -> bool:
        return self.result is not None

    @property
    def is_busy(self) -> bool:
        return self._tasks.is_busy("work")

    def start(self) -> None:
        raise NotImplementedError

    def export(self) -> None:
        """Write what the view shows."""
        raise NotImplementedError

    def show_progress(self, progress: Any) -> None:
        raise NotImplementedError

    def show_result(self, result: Result) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        if self._task is not None and self.is_busy:
            self._task.cancelled.set()
            self._grace.start()

    def clear(self) -> None:
        """Drop the result, and any work under way."""
        self.result = None
        self._rest()
        self.summary.say("")
        self.table.present(Content())
        self.plots.present(())
        self.remarks.present(())

    def launch(self, work: Callable[..., Result]) -> None:
        """`work` takes the keywords `progress` and `cancelled`."""
        self.clear()

        def done(result: Result) -> None:
            self.result = result
            self._rest()
            self.show_result(result)

        def fail(error: BaseException) -> None:
            self._rest()
            self.summary.say("")
            self.complained.emit(str(error))

        self._task = self._tasks.start("work", work, done, fail, monitored=True)
        self.complained.emit("")
        self.summary.say("Starting…")
        self.progress.setValue(0)
        self.progress.show()
        self.start_button.setEnabled(False)
        self.stop_button.setEnabled(True)
        self._timer.start()
        self.changed.emit()

    def _abandon(self) -> None:
        self._rest()
        self.summary.say("Stopped.")

    def _rest(self) -> None:
        self._tasks.cancel("work")
        self._timer.stop()
        self._grace.stop()
        self.progress.hide()
        self.start_button.setEnabled(True)
        self.stop_button.setEnabled(False)
        self.export_button.setEnabled(self.can_export)
        self.changed.emit()

    def _read_progress(self) -> None:
        if self._task is not None and (latest := self._task.progress) not in (None, self._shown):
            self._shown = latest
            self.show_progress(latest)
