"""The Plugins dialog, and the things that an author does from the window."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QInputDialog, QPlainTextEdit, QTreeWidget, QTreeWidgetItem, QWidget

from mcstudio.api.samplers import KINDS
from mcstudio.core import home
from mcstudio.core.errors import InputError
from mcstudio.gui import dialogs, theme
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import STRETCH, Text, button, column, row, show_in_desktop, stacked
from mcstudio.plugin_host import registry, scaffold
from mcstudio.plugin_host.discovery import Plugin, key_of


class PluginTools(QObject):
    #: With the full name of a sampler that has just been created, or "".
    reloaded = Signal(str)
    said = Signal(str, str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._tasks = Tasks(self)

    def reload(self, created: str = "", message: str = "The plugins were reloaded.") -> None:
        def done(_: object) -> None:
            self.reloaded.emit(created)
            if not self.announce_failures():
                self.said.emit(message, "note")

        self._tasks.start("reload", registry.reload, done, lambda error: self.said.emit(str(error), "error"))

    def announce_failures(self) -> bool:
        failed = [plugin for plugin in registry.current().plugins if plugin.error]
        if failed:
            more = f" So did {len(failed) - 1} more." if len(failed) > 1 else ""
            cause = f"The plugin '{failed[0].source.name}' failed to load: {failed[0].error.rstrip('.')}."
            self.said.emit(f"{cause}{more} Tools > Plugins has the details.", "warning")
        return bool(failed)

    def set_enabled(self, name: str, enabled: bool) -> None:
        try:
            registry.set_enabled(name, enabled)
        except OSError as error:
            self.said.emit(str(error), "error")
        self.reload()

    def open_folder(self) -> None:
        try:
            home.plugin_folder().mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self.said.emit(f"Could not make {home.plugin_folder()}: {error.strerror}.", "error")
            return
        show_in_desktop(home.plugin_folder())

    def new_sampler(self) -> None:
        kind = dialogs.pick(self._window, "What kind of sampler?", [*KINDS[1:], KINDS[0]])
        name, accepted = QInputDialog.getText(self._window, "MC Studio", "Its name:") if kind else ("", False)
        if kind is None or not accepted:
            return
        try:
            path = scaffold.write_single_file(home.plugin_folder(), name, kind)
        except (InputError, OSError) as error:
            self.said.emit(str(error), "error")
            return
        # The folder, not the file: some desktops run a .py file when asked to open it.
        self.open_folder()
        self.reload(
            f"{kind}/{scaffold.component_name(name)}",
            f"Edit {path}, then reload the plugins (F5) and check it.",
        )


class PluginsDialog(QDialog):
    def __init__(self, window: QWidget, tools: PluginTools) -> None:
        super().__init__(window)
        self.setWindowTitle("Plugins")
        self.resize(900, 560)
        self._plugins: list[Plugin] = []
        self.tree = QTreeWidget()
        self.tree.setRootIsDecorated(False)
        self.tree.setAccessibleName("Plugins")
        self.tree.setHeaderLabels(["Plugin", "Status", "Version", "Components", "Origin"])
        self.tree.currentItemChanged.connect(lambda: self._describe())
        self.tree.itemChanged.connect(
            lambda item: tools.set_enabled(item.text(0), item.checkState(0) == Qt.CheckState.Checked)
        )
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setAccessibleName("Details")
        self.details.setFont(theme.fixed_font())
        buttons = row(
            button("Write a sampler…", tools.new_sampler),
            button("Open the plugin folder", tools.open_folder),
            button("Reload", tools.reload),
            STRETCH,
            button("Close", self.accept, primary=True),
        )
        where = Text(
            f"Untick a plugin to switch it off. Single-file plugins go in {home.plugin_folder()}", "help"
        )
        column(
            where, stacked(self.tree, self.details, (6, 4)), buttons, on=self, margins=(10, 10, 10, 10)
        ).setStretch(1, 1)
        tools.reloaded.connect(self._list)
        self._list()

    def _list(self) -> None:
        chosen = current.text(0) if (current := self.tree.currentItem()) else ""
        self._plugins = sorted(
            registry.current().plugins, key=lambda plugin: (not plugin.error, plugin.source.built_in)
        )
        self.tree.blockSignals(True)
        self.tree.clear()
        for plugin in self._plugins:
            source, status = (
                plugin.source,
                "failed" if plugin.error else "loaded" if plugin.enabled else "off",
            )
            provides = ", ".join(map(key_of, plugin.components))
            item = QTreeWidgetItem(self.tree, [source.name, status, source.version, provides, source.origin])
            item.setCheckState(0, Qt.CheckState.Checked if plugin.enabled else Qt.CheckState.Unchecked)
            if plugin.error:
                item.setForeground(1, QColor(theme.colour("error")))
            if source.name == chosen or self.tree.currentItem() is None:
                self.tree.setCurrentItem(item)
        self.tree.blockSignals(False)
        for place in range(4):
            self.tree.resizeColumnToContents(place)
        self._describe()

    def _describe(self) -> None:
        if (index := self.tree.currentIndex().row()) >= 0:
            plugin = self._plugins[index]
            lines = [f"{key_of(component)}: {component.description}" for component in plugin.components]
            self.details.setPlainText("\n\n".join(filter(None, [*lines, plugin.error, plugin.traceback])))
