"""The toolbar. Where it is short of room, as at a high zoom, it drops words before it drops buttons."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from mcstudio.gui import theme
from mcstudio.gui.widgets.basic import Line

_WITH_WORDS, _ICON = Qt.ToolButtonStyle.ToolButtonTextBesideIcon, Qt.ToolButtonStyle.ToolButtonIconOnly


class Toolbar(QToolBar):
    def __init__(
        self, actions: Mapping[str, QAction], pace: QWidget, gallery: QAction, views: QWidget, export: QMenu
    ) -> None:
        super().__init__("Run", movable=False)
        self.toggleViewAction().setVisible(False)
        self.buttons = {name: _button(action) for name, action in actions.items()}
        slots = {name: self.addWidget(button) for name, button in self.buttons.items()}
        #: It appears only for a run that cannot go on.
        self.rerun_slot = slots["rerun"]
        self.buttons["run"].setObjectName("primary")
        self.buttons["form"].setToolButtonStyle(_ICON)
        self.addSeparator()
        label = Line("&Pace")
        label.setBuddy(pace)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        menu = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        menu.setText("Export ▾")
        menu.setMenu(export)
        start = _button(gallery)
        start.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self._extras = [self.addWidget(label), self.addWidget(pace)]
        self.addWidget(gap)
        self.addWidget(views)
        self.addSeparator()
        self._extras.append(self.addWidget(start))
        self.addWidget(menu)
        theme.follow(self, self._follow_theme)

    def _follow_theme(self) -> None:
        self.setIconSize(QSize(theme.scaled(14), theme.scaled(14)))
        for name, button in self.buttons.items():
            action = button.defaultAction()
            action.setIcon(theme.icon(name.replace("rerun", "run"), "on_accent" if name == "run" else "ink"))
            action.setIconVisibleInMenu(False)
            button.setIconSize(self.iconSize())
        self.buttons["run"].setMinimumWidth(theme.scaled(92))
        self._fit()

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def _fit(self) -> None:
        for style, extras in ((_WITH_WORDS, True), (_ICON, True), (_ICON, False)):
            for name in ("pause", "step", "stop", "continue_run"):
                self.buttons[name].setToolButtonStyle(style)
            for slot in self._extras:
                slot.setVisible(extras)
            if self.sizeHint().width() <= self.width():
                return


def _button(action: QAction) -> QToolButton:
    made = QToolButton(toolButtonStyle=_WITH_WORDS)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setDefaultAction(action)
    return made
