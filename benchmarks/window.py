"""Start-up, frame rate, stalls and the cost of watching: python -m benchmarks.window [EXAMPLE...]

It needs a display; on a server, put xvfb-run in front.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np

import mcstudio
from benchmarks.driver import Driver
from mcstudio.engine.pace import Pace
from mcstudio.study import examples
from mcstudio.study.files import read_study

#: An example for each estimator, with any parameters that make it last.
LONG_RUNS = {
    "pi-billion": {},
    "model-mass-calibration": {},
    "statistic-central-limit": {},
    "integral-keister-9": {},
    "density-banana": {},
    "optimise-rastrigin": {},
    "linear-system-walks": {},
    "queue-root-heavy": {},
    "pca-plane": {},
    "eigen-drum": {"matrix": {"preset": "grid", "shape": [90, 90, 90]}},
    "spectrum-log-determinant": {},
}
#: A field of an example, and its value with a number to drag.
DRAGS = {
    "model-mass-calibration": ("formulas", "deviation = (m + d) * (1 + (a - {}) * (1/w - 1/r)) - 100000"),
    "statistic-central-limit": ("population", "exponential(mean={})"),
    "integral-lake": ("formula", "{}"),
    "density-banana": ("formula", "-x^2/2 - {}*(y - x^2)^2"),
    "optimise-can": ("formula", "{}*pi*radius*(radius + height)"),
    "queue-root-heavy": ("interarrival", "lognormal(mean={}, sd=1.5)"),
}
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
    example = read_study(examples.paths()[name])
    parameters = {**example.get("parameters", {}), **LONG_RUNS[name]}
    study = {**example, "parameters": parameters, "stop": {"seconds": RUN_SECONDS}}
    mcstudio.run({**study, "stop": {"seconds": 0.5}})
    driver.show(study)
    ratios, rates, worst, stalls = [], [], [], []
    for _ in range(ROUNDS):
        alone = mcstudio.run(study)
        watched = driver.run(Pace.WATCH)
        ratios.append(watched.samples / watched.seconds / (alone.samples / alone.seconds))
        rates.append(len(driver.frames) / watched.seconds)
        worst.append(np.histogram(driver.frames, np.arange(max(int(watched.seconds), 1) + 1))[0].min())
        stalls.append(driver.longest_stall)
    driver.window.commands.run.trigger()
    driver.wait(seconds=1)
    began = time.perf_counter()
    driver.window.workspace.stop()
    driver.wait(lambda: driver.window.views.results.report.status != "running")
    stop = time.perf_counter() - began
    driver.wait(lambda: not driver.window.workspace.has_work)
    print(
        f"| `{name}` | {statistics.median(ratios):.2f}x | {statistics.median(rates):.0f} "
        f"| {statistics.median(worst):.0f} | {max(stalls) * 1000:.0f} ms | {stop * 1000:.0f} ms |",
        flush=True,
    )


def drag(driver: Driver, name: str) -> None:
    """The time from a new number in the form until its plots are drawn."""
    field, text = DRAGS[name]
    driver.show(read_study(examples.paths()[name]))
    driver.run(Pace.FULL)
    workspace, page = driver.window.workspace, driver.window.panel.page
    plots = driver.window.views.results.plots
    workspace.begin_previews()
    waits = []
    for step in range(20):
        began, job = time.perf_counter(), workspace.result.job
        page.form.editor(field).set_value(text.format(round(1.1 + step / 100, 2)))
        page.note_edit()
        workspace.preview()
        driver.wait(lambda job=job: workspace.result.job is not job and not plots.is_drawing, seconds=10)
        waits.append(time.perf_counter() - began)
    workspace.stop()
    driver.wait(lambda: not workspace.has_work)
    print(f"| `{name}` | {statistics.median(waits) * 1000:.0f} ms | {max(waits) * 1000:.0f} ms |", flush=True)


def main(names: list[str]) -> None:
    if not names:
        print(f"The window is up in {median_seconds(lambda: python('-c', UNTIL_PAINTED)):.2f} s.")
        print(
            f"`mcstudio run pi` takes {median_seconds(lambda: python('-m', 'mcstudio', 'run', 'pi')):.2f} s."
        )
    driver = Driver()
    print("\n| Long run | Speed | Frames a second | In the worst second | Longest stall | Stop answers in |")
    print("|---|---|---|---|---|---|")
    for name in LONG_RUNS:
        if name in names or not names:
            long_run(driver, name)
    print("\n| Dragging a number in | First picture | At worst |\n|---|---|---|")
    for name in DRAGS:
        if name in names or not names:
            drag(driver, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["MCSTUDIO_HOME"]:
        main(sys.argv[1:])
