"""Light and dark looks, and the icons that follow them."""

from collections.abc import Callable
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, QPointF, Qt, Signal, Slot
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap, QPolygonF
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

import mcstudio_resources
from mcstudio.core.palette import DARK, LIGHT, Palette

RESOURCES = Path(mcstudio_resources.__file__).parent
CHOICES = ("system", "light", "dark")

_COLOURS = {
    "panel": (LIGHT.background, DARK.background),
    "ink": (LIGHT.ink, DARK.ink),
    "window": ("#f1f3f7", "#161a21"),
    "field": ("#ffffff", "#282e39"),
    "line": ("#dde1e8", "#313845"),
    "border": ("#c2c8d3", "#465062"),
    "muted": ("#5f6878", "#9ba5b5"),
    "faded": ("#a5acb8", "#5d6677"),
    "accent": ("#0067a3", "#56b4e9"),
    "on_accent": ("#ffffff", "#0d1620"),
    "tint": ("#e4f0f9", "#24384a"),
    "selection": ("#c9e2f5", "#2c4d69"),
    "error": ("#b3261e", "#ff8a80"),
    "error_tint": ("#fdeceb", "#432526"),
    "caution": ("#8a5a00", "#f0c05a"),
    "caution_tint": ("#fff5dc", "#3b3220"),
}
_ROLES = {
    QPalette.ColorRole.Window: "window",
    QPalette.ColorRole.Base: "panel",
    QPalette.ColorRole.AlternateBase: "window",
    QPalette.ColorRole.Button: "field",
    QPalette.ColorRole.ToolTipBase: "panel",
    QPalette.ColorRole.WindowText: "ink",
    QPalette.ColorRole.Text: "ink",
    QPalette.ColorRole.ButtonText: "ink",
    QPalette.ColorRole.ToolTipText: "ink",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Highlight: "accent",
    QPalette.ColorRole.HighlightedText: "on_accent",
    QPalette.ColorRole.Link: "accent",
}
_BAR: list[tuple[float, float]] = [(3, 3), (6, 3), (6, 13), (3, 13)]
_SHAPES: dict[str, list[list[tuple[float, float]]]] = {
    "form": [
        [(2, 3), (6.5, 3), (6.5, 13), (2, 13)],
        [(8, 3), (14, 3), (14, 13), (8, 13), (8, 12), (13, 12), (13, 4), (8, 4)],
    ],
    "run": [[(4, 2.5), (13.5, 8), (4, 13.5)]],
    "pause": [[(x + 0.5, y) for x, y in _BAR], [(x + 6.5, y) for x, y in _BAR]],
    "step": [[(3, 3), (10.5, 8), (3, 13)], [(11, 3), (13, 3), (13, 13), (11, 13)]],
    "stop": [[(3.5, 3.5), (12.5, 3.5), (12.5, 12.5), (3.5, 12.5)]],
    "continue_run": [[(2, 3.5), (8, 8), (2, 12.5)], [(8, 3.5), (14, 8), (8, 12.5)]],
}
_dark = False
_zoom = 1.0


class _Looks(QObject):
    changed = Signal()


_looks = _Looks()


class _Follower(QObject):
    """Lives as long as its widget, so that Qt ends the connection with it."""

    def __init__(self, widget: QWidget, restyle: Callable[[], object]) -> None:
        super().__init__(widget)
        self._restyle = restyle
        _looks.changed.connect(self.restyle)

    @Slot()
    def restyle(self) -> None:
        self._restyle()


def follow(widget: QWidget, restyle: Callable[[], object]) -> None:
    """Call `restyle` now, and after each change of theme or zoom."""
    _Follower(widget, restyle).restyle()


def zoom() -> float:
    return _zoom


def scaled(pixels: float) -> int:
    """A length that grows with the text."""
    return round(pixels * _zoom)


def is_dark() -> bool:
    return _dark


def colour(name: str) -> str:
    return _COLOURS[name][_dark]


def plot_palette() -> Palette:
    return DARK if _dark else LIGHT


def set_zoom(zoom: float) -> None:
    """Qt restyles one window several times faster than the application, so the sheet goes there."""
    _take_zoom(zoom)
    for window in _main_windows():
        window.setStyleSheet(_sheet())
    _looks.changed.emit()


def _take_zoom(zoom: float) -> None:
    global _zoom
    if zoom != _zoom:
        font = QApplication.font()
        font.setPointSizeF(font.pointSizeF() * zoom / _zoom)
        QApplication.setFont(font)
        _zoom = zoom


def _main_windows() -> list[QMainWindow]:
    """Every other window belongs to one of these, and takes its sheet."""
    return [each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow)]


def _sheet() -> str:
    return Template((RESOURCES / "style.qss").read_text("utf-8")).substitute(
        {name: colour(name) for name in _COLOURS},
        icons=(RESOURCES / "icons").as_posix(),
        small=small_font().pointSizeF(),
        # Qt gives widgets a new font only when the sheet changes.
        zoom=_zoom,
        indicator=scaled(13),
        arrow=scaled(11),
        button=scaled(18),
    )


def apply(choice: str, zoom: float | None = None) -> None:
    """Without a `zoom`, it stays as it is."""
    global _dark
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _dark = choice == "dark" or (choice != "light" and system_is_dark)
    _take_zoom(zoom or _zoom)
    sheet, zoomed = _sheet(), [window for window in _main_windows() if window.styleSheet()]
    if sheet == application.styleSheet() and not zoomed:
        return
    for window in zoomed:
        window.setStyleSheet("")
    if not application.styleSheet():
        application.setStyle("Fusion")
    palette = QPalette(QColor(colour("field")), QColor(colour("window")))
    for role, name in _ROLES.items():
        palette.setColor(role, QColor(colour(name)))
        if name == "ink":
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colour("faded")))
    application.setPalette(palette)
    application.setStyleSheet(sheet)
    _looks.changed.emit()


def small_font() -> QFont:
    font = QApplication.font()
    font.setPointSizeF(max(font.pointSizeF() * 0.9, 8))
    return font


def fixed_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font


def application_icon() -> QIcon:
    return QIcon(str(RESOURCES / "icons" / "app.svg"))


def icon(name: str, tint: str = "ink") -> QIcon:
    made = QIcon()
    for mode, shade in ((QIcon.Mode.Normal, tint), (QIcon.Mode.Disabled, "faded")):
        pixmap = QPixmap(64, 64)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour(shade)))
            for shape in _SHAPES[name]:
                painter.drawPolygon(QPolygonF([QPointF(4 * x, 4 * y) for x, y in shape]))
        made.addPixmap(pixmap, mode)
    return made
