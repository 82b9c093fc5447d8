"""Works the real window from a benchmark, and watches its event loop."""

import gc
import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mcstudio.api import Report
from mcstudio.engine.pace import Pace
from mcstudio.gui.launch import start_application
from mcstudio.plugin_host import registry
from mcstudio.study.fields import with_tables_read
from mcstudio.workspace.documents import Document

TICK_MILLISECONDS = 4


class Driver:
    def __init__(self) -> None:
        self._application = start_application()
        from mcstudio.gui.window import MainWindow

        self.window = MainWindow()
        self.window.resize(1280, 720)
        self.window.show()
        #: When each new report was shown in the last wait, in seconds from its start.
        self.frames: list[float] = []
        self.longest_stall = 0.0
        self.wait(seconds=0.5)
        gc.freeze()

    def wait(self, until: Callable[[], object] = lambda: False, seconds: float = math.inf) -> None:
        """Run the event loop, counting the reports shown and timing the longest gap between its turns."""
        from PySide6.QtCore import QEventLoop, Qt, QTimer

        loop, timer = QEventLoop(), QTimer(interval=TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        began = ticked = time.perf_counter()
        shown = self.window.views.results.report
        self.frames, self.longest_stall = [], 0.0

        def tick() -> None:
            nonlocal ticked, shown
            now = time.perf_counter()
            self.longest_stall, ticked = max(self.longest_stall, now - ticked), now
            if self.window.views.results.report is not shown:
                shown = self.window.views.results.report
                self.frames.append(now - began)
            if until() or now - began > seconds:
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()

    def show(self, study: Mapping[str, Any]) -> None:
        model = registry.current().estimator(study["estimator"]).Parameters
        parameters = with_tables_read(model, study.get("parameters", {}), Path())
        self.window.study_files.show(Document({**study, "parameters": parameters}))
        self.wait(seconds=0.5)

    def run(self, pace: Pace) -> Report:
        self.window.workspace.set_pace(pace)
        self.window.commands.run.trigger()
        self.wait(lambda: not self.window.workspace.has_work)
        return self.window.views.results.report
