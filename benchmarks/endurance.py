"""Memory during a long run with the window open: python -m benchmarks.endurance [MINUTES]

It needs a display and Linux; on a server, put xvfb-run in front.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.driver import Driver
from mcstudio.study import examples
from mcstudio.study.files import read_study


def megabytes() -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def main(minutes: int = 10) -> None:
    driver = Driver()
    driver.show({**read_study(examples.paths()["model-mass-calibration"]), "stop": {"samples": 10**14}})
    driver.window.commands.run.trigger()
    for minute in range(1, minutes + 1):
        driver.wait(seconds=60)
        print(
            f"{minute} min: {driver.window.views.results.report.samples:.2e} trials, {megabytes():.0f} MB",
            flush=True,
        )
    driver.window.workspace.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["MCSTUDIO_HOME"]:
        main(*map(int, sys.argv[1:]))
