"""Opens the window, or says what is missing where Qt would abort."""

import atexit
import gc
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

from mcstudio.core.errors import RunError

WITHOUT_A_WINDOW = "To work without a window, use 'mcstudio run'; 'mcstudio --help' lists the commands."
NO_DISPLAY = (
    "There is no display to open the window on. Start MC Studio from a desktop, or connect with 'ssh -X'.\n"
    + WITHOUT_A_WINDOW
)
NO_LIBRARIES = (
    "Qt needs system libraries that seem to be missing. On Debian or Ubuntu:\n"
    "  sudo apt install libegl1 libgl1 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0\n"
    "On Fedora:\n"
    "  sudo dnf install mesa-libEGL libxkbcommon-x11 xcb-util-cursor xcb-util-wm xcb-util-keysyms\n"
    + WITHOUT_A_WINDOW
)
#: Painting takes the GIL back hundreds of times a frame, so at Python's default of 5 ms a thread
#: that is compiling or running a pure-Python plugin would freeze the window.
SWITCH_SECONDS = 1e-4


def launch(study: Path | None) -> NoReturn:
    application = start_application()
    from mcstudio.gui.placement import show_fitted
    from mcstudio.gui.window import MainWindow
    from mcstudio.workspace.warm_up import warm_up

    window = MainWindow(study)
    window.panel.checked.connect(warm_up)

    def report(kind: type[BaseException], error: BaseException, trace: Any) -> None:
        traceback.print_exception(kind, error, trace)
        window.banner.say(f"Something went wrong, but your work is still here. {kind.__name__}: {error}")

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: window.close())
    signal.signal(signal.SIGTERM, lambda *_: window.terminate())
    show_fitted(window)
    gc.freeze()
    status = application.exec()
    # Everything is on disk by now. A plugin that hangs, or a kernel that is being compiled, may still
    # hold a thread, and tearing Qt and LLVM down under it can crash.
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(status)


def start_application() -> Any:
    gc.disable()
    sys.setswitchinterval(SWITCH_SECONDS)
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise RunError(NO_DISPLAY)
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise RunError(f"{error}\n{NO_LIBRARIES}") from None
    heard: list[str] = []

    def listen(kind: QtMsgType, context: object, message: str) -> None:
        heard.append(message)
        if kind == QtMsgType.QtFatalMsg:
            unreachable = next((text for text in heard if "connect to display" in text), "")
            advice = f"Qt {unreachable}. {NO_DISPLAY}" if unreachable else f"{heard[0]}\n{NO_LIBRARIES}"
            print(f"Error: {advice}", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(listen)
    application = QApplication(["mcstudio"])
    qInstallMessageHandler(None)
    application.setApplicationName("MC Studio")
    return application
