import gc
import sys

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from mcstudio.gui import dialogs
from mcstudio.gui.launch import SWITCH_SECONDS
from tests.gui.user import User


@pytest.fixture
def open_window(qtbot, monkeypatch):
    """Opens windows as `mcstudio` would, and checks that they close."""
    users = []
    interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()  # As at a real start, so that a collection does not walk all that was imported.

    def open_one(study=None):
        users.append(User(qtbot, monkeypatch, study))
        return users[-1]

    yield open_one
    monkeypatch.setattr(dialogs, "ask", lambda *_: "Discard")
    for user in users:
        user.window.close()
        user.wait_until(user.window.isHidden)
        user.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    users.clear()
    gc.collect()
    gc.unfreeze()
    gc.enable()
    sys.setswitchinterval(interval)


@pytest.fixture
def user(open_window):
    return open_window()
