"""The window's right side: one of the views, under a banner for messages."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.plots.grid import PlotGrid
from mcstudio.gui.plugins import PluginTools
from mcstudio.gui.views.compare import CompareView
from mcstudio.gui.views.lab import LabView
from mcstudio.gui.views.results import ResultsView
from mcstudio.gui.views.runs import RunsView
from mcstudio.gui.views.what_if import WhatIfView
from mcstudio.gui.widgets.basic import Banner, column

LEAST_SIZE = 380, 300


class Views(QWidget):
    #: It has something to show, so it must not stay hidden.
    wanted = Signal()

    def __init__(self, panel: StudyPanel, exporter: Exporter, plugin_tools: PluginTools) -> None:
        super().__init__()
        self._exporter = exporter
        self.banner = Banner()
        self.results = ResultsView()
        self.runs = RunsView(panel.workspace, exporter)
        self.compare = CompareView(panel, exporter)
        self.lab = LabView(exporter, plugin_tools.new_sampler, plugin_tools.reload)
        self.what_if = WhatIfView(panel, exporter)
        self._views: tuple[ResultsView | RunsView | CompareView | LabView | WhatIfView, ...] = (
            self.results,
            self.runs,
            self.compare,
            self.lab,
            self.what_if,
        )
        #: It stands in the toolbar.
        self.tabs = QTabBar(drawBase=False, usesScrollButtons=False)
        self.tabs.setObjectName("views")
        self.tabs.setAccessibleName("Views")
        stack = QStackedWidget()
        for title in ("Results", "Runs", "Compare", "Sampler lab", "What-if"):
            self.tabs.addTab(title)
        for view in self._views:
            stack.addWidget(view)
            view.plots.save_wanted.connect(exporter.plot)
        self.tabs.currentChanged.connect(stack.setCurrentIndex)
        self.tabs.tabBarClicked.connect(self.wanted)
        self.banner.spoke.connect(self.wanted)
        for source in (self.runs, self.compare, self.lab, self.what_if):
            source.complained.connect(self.banner.say)
        self.results.tables.view.refused.connect(self.banner.say)
        # Left to Qt, the widest view would set it, and at a high zoom push the window off the screen.
        self.setMinimumSize(*LEAST_SIZE)
        column(self.banner, stack, on=self, margins=(3, 6, 8, 6)).setStretch(1, 1)

    def bring_up(self, view: QWidget) -> None:
        self.wanted.emit()
        self.tabs.setCurrentIndex(next(at for at, known in enumerate(self._views) if known is view))

    @property
    def in_view(self) -> ResultsView | RunsView | CompareView | LabView | WhatIfView:
        return self._views[self.tabs.currentIndex()]

    @property
    def grids(self) -> list[PlotGrid]:
        return [view.plots for view in self._views]

    def show_results(self) -> None:
        self.bring_up(self.results)
        self.results.show_gallery(False)

    def show_gallery(self) -> None:
        self.bring_up(self.results)
        self.results.show_gallery()
        self.results.gallery.search.setFocus()
        self.results.gallery.search.selectAll()

    def plots_in_view(self) -> PlotGrid:
        return self.in_view.plots

    def export_plot(self) -> None:
        grid = self.plots_in_view()
        if not grid.plots:
            self.banner.say("There is no plot yet. Press Run first.", "note")
        else:
            self._exporter.plots(grid.as_shown(), grid.chosen)
