"""Every estimator through every interface, on inputs that nothing was tuned to: python -m benchmarks.breadth

It needs a display; on a server, put xvfb-run in front. Peak memory is read as Linux reports it.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import mcstudio
from benchmarks.driver import Driver
from mcstudio.engine.pace import Pace
from mcstudio.storage.draws_export import export_draws
from mcstudio.study.files import write_study
from mcstudio.study.job import prepare
from mcstudio.study.settings import with_setting

RANDOM = np.random.default_rng(2027)
#: Runs the command line, then prints this process's own peak memory in kilobytes.
COMMAND = """
import re, sys
from mcstudio.cli.main import main
status = main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
sys.exit(status)
"""


def symmetric(size: int) -> Any:
    values = RANDOM.standard_normal((size, size))
    return values + values.T


def dominant(size: int) -> dict[str, Any]:
    return {"matrix": symmetric(size) + 2 * size * np.eye(size), "vector": RANDOM.standard_normal(size)}


def data_file(folder: Path, rows: int, columns: int) -> str:
    path = folder / f"data-{rows}-{columns}.csv"
    values = RANDOM.standard_normal((rows, columns)) @ RANDOM.standard_normal((columns, columns))
    np.savetxt(path, values, "%.8g", ",", header=",".join(f"c{at}" for at in range(columns)), comments="")
    return str(path)


def box(count: int, formula: Callable[[list[str]], str], ends: list[float]) -> dict[str, Any]:
    names = [f"x{at}" for at in range(count)]
    return {"formula": formula(names), "bounds": dict.fromkeys(names, ends)}


def model(count: int) -> dict[str, Any]:
    laws = [
        "normal(5, 0.2)",
        "uniform(1, 2)",
        "lognormal(mean=2, sd=0.3)",
        "triangular(1, 2, 4)",
        "t(8, 3, 0.1)",
    ]
    terms = " + ".join(f"X{at} * X{(at + 1) % count}" for at in range(count))
    return {"formulas": f"Y = sqrt({terms})", "inputs": {f"X{at}": laws[at % 5] for at in range(count)}}


def cases(folder: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    def wave(names: list[str]) -> str:
        return f"log(2 + sin({' + '.join(names)}))"

    def chain(names: list[str]) -> str:
        pairs = zip(names, [*names[1:], "0"], strict=True)
        return f"exp(-({' + '.join(f'({a} - {b} / 2)^2 + {a}^4 / 9' for a, b in pairs)}))"

    def bumps(names: list[str]) -> str:
        return " + ".join(f"{name}^4 - 16 * {name}^2 + 5 * {name}" for name in names)

    yield "pi", "", {}
    for size in (8, 150):
        yield "eigen", f"size {size}", {"matrix": symmetric(size)}
    for shape in ([40, 41], [300, 310]):
        size, grid = f"{shape[0]} x {shape[1]} grid", {"preset": "grid", "shape": shape}
        yield "eigen", f"subspace, {size}", {"matrix": grid, "method": "subspace"}
        yield "spectrum", size, {"matrix": grid, "formulas": "logdet = log(x)"}
    for count in (2, 60):
        yield "integral", f"{count} dimensions", box(count, wave, [0, 1])
    for count in (4, 50):
        yield "model", f"{count} inputs", model(count)
    yield (
        "statistic",
        "samples of 12",
        {"population": "weibull(shape=1.5, scale=2)", "size": 12, "statistic": "sd(x)"},
    )
    yield "statistic", "20,000 values", {"data": data_file(folder, 20_000, 1), "statistic": "median(x)"}
    for count in (2, 20):
        yield "density", f"{count} dimensions", box(count, chain, [-20, 20])
    for count in (2, 20):
        yield "optimise", f"{count} dimensions", box(count, bumps, [-5, 5])
    for rows, columns in ((200, 4), (1_000_000, 8)):
        yield "pca", f"{rows:,} x {columns} file", {"data": data_file(folder, rows, columns)}
    for size in (5, 500):
        yield "linear-system", f"size {size}", dominant(size)
    for load in (0.6, 0.98):
        yield (
            "queue-root",
            f"load {load}",
            {"interarrival": "gamma(shape=2, scale=0.5)", "service_rate": 1 / load},
        )


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def command_line(study: dict[str, Any], folder: Path) -> str:
    write_study(folder / "study.toml", study)
    arguments = [sys.executable, "-c", COMMAND, "run", str(folder / "study.toml"), "--json"]
    seconds, printed = timed(lambda: subprocess.check_output(arguments, text=True))
    return f"{seconds:.2f} s, {int(printed.split()[-1]) / 1000:.0f} MB"


def in_window(driver: Driver, seconds: float) -> str:
    return f"{seconds:.2f} s, {driver.longest_stall * 1000:.0f} ms"


def estimators(driver: Driver, folder: Path) -> None:
    print("| Estimator | Input | Samples | Python | Window, stall | Command, memory | 10 x samples |")
    print("|---" * 7 + "|")
    for name, size, parameters in cases(folder):
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        study = {"estimator": name, "seed": 1, "parameters": parameters}
        mcstudio.run(with_setting(study, "stop.seconds", 0.1), plots=True)
        seconds, report = timed(lambda study=study: mcstudio.run(study))
        driver.show(study)
        window = in_window(driver, timed(lambda: driver.run(Pace.FULL))[0])
        more = with_setting(study, "stop.samples", 10 * report.samples)
        cells = (
            f"{report.samples:,}",
            f"{seconds:.3f} s",
            window,
            command_line(study, folder),
            command_line(more, folder),
        )
        print("|", " | ".join([f"`{name}`", size, *cells]), "|", flush=True)


def chores(driver: Driver, folder: Path) -> None:
    window = driver.window

    def watch(title: str, begin: Callable[[], object], done: Callable[[], object]) -> None:
        from PySide6.QtCore import QTimer

        QTimer.singleShot(0, begin)
        print(f"| {title} | {in_window(driver, timed(lambda: driver.wait(done))[0])} |", flush=True)
        driver.wait(seconds=1)

    print("\n| In the window | Time, longest stall |\n|---|---|")
    np.savetxt(folder / "matrix.csv", symmetric(500), delimiter=",")
    driver.show({"estimator": "eigen", "parameters": {"matrix": [[1]]}})
    cells = window.panel.page.form.editor("matrix").model
    watch(
        "Open a 500 x 500 matrix",
        lambda: window.study_files.open_any(folder / "matrix.csv"),
        lambda: cells.rowCount() == 500,
    )
    watch(
        "Edit one of its cells",
        lambda: cells.setData(cells.index(1, 0), "7"),
        lambda: cells.sheet.values[0, 1] == 7,
    )
    table = Path(data_file(folder, 1_000_000, 8))
    driver.show({"estimator": "pca", "parameters": {"data": [[1, 2], [3, 5], [4, 4]]}})
    data = window.panel.page.form.editor("data")
    watch(
        "Open a table of 1,000,000 x 8",
        lambda: window.study_files.open_any(table),
        lambda: data.value().row_count > 3,
    )
    write_study(folder / "model.toml", {"estimator": "model", "parameters": model(50)})
    opened = folder / "model.toml"
    watch(
        "Open a model with 50 inputs",
        lambda: window.study_files.open_any(opened),
        lambda: window.panel.page.model.path == opened,
    )
    job = prepare({"estimator": "pi", "seed": 1})

    def export() -> None:
        window.exporter.write(folder, lambda: export_draws(folder / "draws.csv", job, 10**7))

    watch("Export ten million draws of `pi`", export, lambda: (folder / "draws.csv").exists())


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as os.environ["MCSTUDIO_HOME"],
        tempfile.TemporaryDirectory() as scratch,
    ):
        driver = Driver()
        estimators(driver, Path(scratch))
        if not sys.argv[1:] or "chores" in sys.argv:
            chores(driver, Path(scratch))
