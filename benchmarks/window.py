"""Start-up, frame rate, stalls and the cost of watching: python -m benchmarks.window

It needs a display; on a server, put xvfb-run in front.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import mcstudio
from benchmarks.driver import Driver
from mcstudio.engine.pace import Pace
from mcstudio.study import examples
from mcstudio.study.files import read_study

LONG_RUNS = ("pi-billion", "model-mass-calibration")
RUN_SECONDS = 10
ROUNDS = 3
#: Ends the program at the window's first paint.
UNTIL_PAINTED = """
import os, sys
from mcstudio.cli.main import main
from mcstudio.gui.window import MainWindow
MainWindow.paintEvent = lambda *_: os._exit(0)
main([])
"""


def median_seconds(work: Callable[[], object], rounds: int = 5) -> float:
    def timed() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(timed() for _ in range(rounds))


def python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def long_run(driver: Driver, name: str) -> None:
    study = {**read_study(examples.paths()[name]), "stop": {"seconds": RUN_SECONDS}}
    mcstudio.run({**study, "stop": {"seconds": 0.2}})
    driver.show(study)
    ratios, rates, stalls = [], [], []
    for _ in range(ROUNDS):
        alone = mcstudio.run(study)
        watched = driver.run(Pace.WATCH)
        ratios.append(watched.samples / watched.seconds / (alone.samples / alone.seconds))
        rates.append(driver.frames / watched.seconds)
        stalls.append(driver.longest_stall)
    print(f"| `{name}`: speed with the window open | {statistics.median(ratios):.2f}x | 0.8x |")
    print(f"| `{name}`: frames a second | {statistics.median(rates):.0f} | 30 |")
    print(f"| `{name}`: longest stall | {max(stalls) * 1000:.0f} ms | 50 ms |")
    driver.window.commands.run.trigger()
    driver.wait(seconds=1)
    began = time.perf_counter()
    driver.window.workspace.stop()
    driver.wait(lambda: driver.window.views.results.report.status == "stopped")
    print(
        f"| `{name}`: Stop answers in | {(time.perf_counter() - began) * 1000:.0f} ms | 200 ms |", flush=True
    )


def main() -> None:
    print("| Measure | Reached | Target |\n|---|---|---|")
    print(f"| The window is up in | {median_seconds(lambda: python('-c', UNTIL_PAINTED)):.2f} s | 1.5 s |")
    print(
        f"| `mcstudio run pi` | {median_seconds(lambda: python('-m', 'mcstudio', 'run', 'pi')):.2f} s | 2 s |"
    )
    driver = Driver()
    for name in LONG_RUNS:
        long_run(driver, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["MCSTUDIO_HOME"]:
        main()
