"""Makes the gallery's thumbnails and the manual's pictures: python -m benchmarks.pictures

It needs a display; on a server, put xvfb-run in front.
"""

import os
import tempfile
from pathlib import Path

import mcstudio
from benchmarks.driver import Driver
from mcstudio.api import Texts
from mcstudio.engine.loop import run_to_end
from mcstudio.engine.workers import Threads
from mcstudio.study import examples
from mcstudio.study.files import read_study
from mcstudio.study.job import prepare

IMAGES = Path(mcstudio.__file__).parent.parent / "docs" / "images"
THUMBNAIL = 240, 128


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
        plot = next((each for each in plots if each.equal_aspect), plots[0])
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


def main() -> None:
    thumbnails(Driver())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["MCSTUDIO_HOME"]:
        main()
