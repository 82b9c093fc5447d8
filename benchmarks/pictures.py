"""Makes the gallery's thumbnails or the manual's pictures: python -m benchmarks.pictures thumbnails|screens

It needs a display; on a server, put xvfb-run in front.
"""

import os
import sys
import tempfile
from pathlib import Path

import mcstudio
from benchmarks.driver import Driver
from mcstudio.api import Texts
from mcstudio.engine.loop import run_to_end
from mcstudio.engine.pace import Pace
from mcstudio.engine.workers import Threads
from mcstudio.study import examples
from mcstudio.study.files import read_study
from mcstudio.study.job import prepare

IMAGES = Path(mcstudio.__file__).parent.parent / "docs" / "images"
THUMBNAIL = 240, 128
#: By estimator, where another plot tells its examples apart better.
PICTURED = {"pca": 1}


def save(picture, path: Path) -> None:
    from PIL import ImageQt

    path.parent.mkdir(exist_ok=True)
    ImageQt.fromqpixmap(picture).convert("RGB").quantize(128).save(path, optimize=True)


def thumbnails(driver: Driver) -> None:
    from mcstudio.gui import theme
    from mcstudio.gui.plots.card import PlotCard

    for name, path in examples.paths().items():
        plots = run_to_end(prepare(read_study(path), path.parent), Threads(), plots=True).plots
        # A picture in the plane tells more at this size than a curve does.
        plane = (each for each in plots if each.equal_aspect)
        plot = (
            plots[PICTURED[estimator]]
            if (estimator := name.split("-")[0]) in PICTURED
            else next(plane, plots[0])
        )
        layers = tuple(layer for layer in plot.layers if not isinstance(layer, Texts))
        for dark in (False, True):
            theme.apply("dark" if dark else "light")
            card = PlotCard()
            card.canvas.setFixedSize(*THUMBNAIL)
            card.grab()
            card.present(plot.replace(layers=layers, axes=False, x_label="", cumulative=None))
            save(card.canvas.grab(), examples.thumbnail(name, dark=dark))
            card.deleteLater()
            driver.wait(seconds=0)


def screens(driver: Driver) -> None:
    from mcstudio.gui import theme

    window = driver.window

    def keep(name: str) -> None:
        driver.wait(seconds=1.5)
        window.grab().save(str(IMAGES / f"{name}.png"))

    def run(example: str, **changes) -> None:
        driver.show({**read_study(examples.paths()[example]), **changes})
        driver.run(Pace.FULL)

    theme.apply("light")
    keep("gallery")
    for sd in (0.15, 0.1, 0.05):
        parameters = read_study(examples.paths()["model-mass-calibration"])["parameters"]
        parameters["inputs"]["m"] = f"normal(mean=100000, sd={sd})"
        run("model-mass-calibration", parameters=parameters)
    runs = window.views.runs
    window.views.bring_up(runs)
    driver.wait(lambda: not runs.is_busy)
    runs.table.selectAll()
    keep("runs")
    run("model-gauge-block")
    tabs = window.views.results.tables.tabs
    tabs.setCurrentIndex([tabs.tabText(at) for at in range(tabs.count())].index("Uncertainty budget"))
    keep("window")
    run("model-cost-estimate")
    keep("costs")
    run("statistic-central-limit")
    window.workspace.begin_previews()
    window.panel.page.form.editor("size").set_value(6)
    window.panel.page.note_edit()
    window.workspace.preview()
    driver.wait(lambda: not window.workspace.has_work)
    keep("dragging")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["MCSTUDIO_HOME"]:
        {"thumbnails": thumbnails, "screens": screens}[sys.argv[1]](Driver())
