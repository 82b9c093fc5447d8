"""The program as a user starts it: under a real X server, and without one."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from mcstudio.storage import store
from tests.toys import normal_sampler

PROGRAM = [sys.executable, "-m", "mcstudio"]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="X11 only")


def environment(**changes):
    kept = {
        key: value
        for key, value in os.environ.items()
        if key not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    return {**kept, **changes}


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def start(display):
    """Starts the program, and returns it with a function that sends it keys."""
    started = []

    def xdotool(*arguments):
        return subprocess.check_output(
            ["xdotool", *arguments], env=environment(DISPLAY=display), text=True, timeout=60
        )

    def start_one(*arguments):
        process = subprocess.Popen(
            [*PROGRAM, *arguments], env=environment(DISPLAY=display), stderr=subprocess.PIPE, text=True
        )
        started.append(process)
        window = xdotool("search", "--sync", "--onlyvisible", "--name", "MC Studio").split()[0]
        xdotool("windowfocus", "--sync", window)
        time.sleep(0.5)
        return process, lambda keys: xdotool("key", keys)

    yield start_one
    for process in started:
        process.kill()
        process.communicate()


def wait_until(holds, process):
    while not holds():
        assert process.poll() is None
        time.sleep(0.1)


def test_the_first_example_runs_and_is_drawn(start, display, tmp_path):
    process, press = start()
    press("ctrl+r")
    wait_until(lambda: [run for run in store.stored_runs().values() if run.status == "finished"], process)
    code = (
        "from PySide6.QtGui import QGuiApplication, QColor; application = QGuiApplication([]);"
        "shot = application.primaryScreen().grabWindow(0).toImage();"
        "plots = [shot.pixel(x, y) & 0xFFFFFF for x in range(420, 1280) for y in range(130, 300)];"
        "print(plots.count(0xD55E00))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code], env=environment(DISPLAY=display))) > 100
    press("ctrl+q")
    assert process.wait(60) == 0
    assert "Traceback" not in process.stderr.read()


def test_a_sampler_that_hangs_cannot_keep_the_window_open(add_plugin, start, tmp_path):
    sign = tmp_path / "hanging"
    add_plugin(
        "hangs", normal_sampler("hangs", f"open({str(sign)!r}, 'w').close()\n        while True: pass")
    )
    study = tmp_path / "study.toml"
    study.write_text('estimator = "eigen"\nsamplers.normal = "hangs"\nparameters.matrix = [[2, 1], [1, 2]]')
    process, press = start(str(study))
    press("ctrl+r")
    wait_until(sign.exists, process)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0


def test_without_a_display_it_says_what_to_do():
    done = subprocess.run(PROGRAM, env=environment(), capture_output=True, text=True)
    assert done.returncode == 1
    assert "no display" in done.stderr
    assert "mcstudio run" in done.stderr


def test_without_a_platform_plugin_it_names_the_libraries_instead_of_aborting():
    done = subprocess.run(PROGRAM, env=environment(QT_QPA_PLATFORM="absent"), capture_output=True, text=True)
    assert done.returncode == 1
    assert "libxcb-cursor0" in done.stderr
