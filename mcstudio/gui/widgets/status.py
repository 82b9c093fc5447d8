"""The status bar: what the run is doing, how fast, how long it has to go, and its seed."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from mcstudio.core import formatting, kernels
from mcstudio.engine.pace import WATCH_SECONDS
from mcstudio.gui.widgets.basic import Line, row
from mcstudio.workspace.workspace import Workspace

STEPS = 1000


class RunStatus(QStatusBar):
    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self.text, self.seed = Line(), Line()
        self.seed.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress = QProgressBar(maximum=STEPS, textVisible=False)
        self.progress.setFixedWidth(160)
        self.progress.setAccessibleName("Progress")
        self.addWidget(self.text, 1)
        right = QWidget()
        row(self.progress, self.seed, on=right)
        self.addPermanentWidget(right)

    def present(self, workspace: Workspace, opening: bool) -> None:
        state, result = workspace.state, workspace.result
        report = result.report if result and state != "preparing" else None
        self.seed.setText(f"Seed {report.seed}" if report else "")
        # A progress bar otherwise repaints the window at once, apart from the frame that is on its way.
        self.progress.setUpdatesEnabled(False)
        self.progress.setMaximum(0 if opening else STEPS)
        self.progress.setValue(round(STEPS * (report.progress or 0)) if report else 0)
        self.progress.setUpdatesEnabled(True)
        parts = []
        if result is not None and report is not None:
            noun = result.provenance.sample_noun
            parts = [
                f"{result.provenance.title}: {report.status if state == 'idle' else state}",
                f"{report.samples:,} {noun.removesuffix('s') if report.samples == 1 else noun}",
            ]
            if report.seconds > 0 and report.samples:
                parts += [
                    formatting.duration(report.seconds),
                    f"{formatting.count(report.samples / report.seconds)}/s"
                    + " (slowed for watching)" * (workspace.watched and report.seconds < 1.1 * WATCH_SECONDS),
                ]
            if state == "running" and report.progress and report.seconds > 3:
                parts.append(f"about {formatting.duration(report.seconds * (1 / report.progress - 1))} left")
        parts += ["Opening…"] * opening
        if kernels.is_compiling():
            parts.append("Compiling kernels for this processor; this happens once")
        self.text.setText(
            "   ·   ".join(parts) or ("Checking the study…" if state == "preparing" else "Ready")
        )
