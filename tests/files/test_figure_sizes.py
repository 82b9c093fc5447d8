"""Figures of a chosen size, several at once, and what their axes say."""

import re
from xml.etree import ElementTree

import matplotlib.image
import numpy as np
import pytest

from mcstudio.api import Bars, Curve, InputError, Plot
from mcstudio.files import atomic
from mcstudio.files.figures import Size, figure_svg, save_each, save_figure, save_pages

X = np.arange(3.0)
LINE = Plot("Line", "x", "y", (Curve(X, X),))


def texts_of(plot):
    """Each text's distance from the top, by its words."""
    texts = ElementTree.fromstring(figure_svg(plot)).findall(".//{*}text")
    return {
        each.text: float(each.get("y") or re.findall(r"[\d.]+", each.get("transform"))[1]) for each in texts
    }


def test_a_png_has_the_pixels_asked_for(tmp_path):
    save_figure(tmp_path / "f.png", LINE, size=Size(25.4, 14.29, 192, 16))
    assert matplotlib.image.imread(tmp_path / "f.png").shape[:2] == (1080, 1920)


@pytest.mark.parametrize("size", [Size(200, 200, 2400), Size(0, 5), Size(text=float("nan"))])
def test_an_impossible_size_is_refused(size, tmp_path):
    with pytest.raises(InputError):
        save_figure(tmp_path / "f.png", LINE, size=size)
    assert not list(tmp_path.iterdir())


def test_a_pdf_has_a_page_of_that_size_for_each_plot(tmp_path):
    save_pages(tmp_path / "f.pdf", [LINE] * 3, size=Size(25.4, 12.7))
    boxes = re.findall(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+) \]", (tmp_path / "f.pdf").read_bytes())
    assert np.array(boxes, float) == pytest.approx(np.array([[720, 360]] * 3), abs=0.01)


def test_files_for_each_plot_replace_nothing_and_stay_in_their_folder(tmp_path):
    (tmp_path / "LINE.svg").write_text("mine")
    save_each(tmp_path, [LINE, LINE, LINE.replace(title="../up"), LINE.replace(title="")], "svg")
    names = {"LINE.svg", "line-2.svg", "line-3.svg", "up.svg", "plot.svg"}
    assert {path.name for path in tmp_path.iterdir()} == names
    assert (tmp_path / "LINE.svg").read_text() == "mine"


def test_if_one_file_cannot_be_written_none_is(tmp_path, hold_open):
    hold_open(tmp_path / "second.svg")
    with pytest.raises(atomic.WriteError):
        save_each(tmp_path, [LINE, LINE.replace(title="Second")], "svg")
    assert not list(tmp_path.iterdir())


def test_horizontal_bars_have_whole_names_with_the_first_at_the_top():
    names = tuple(f"the driver that is number {number}" for number in range(30))
    bars = Bars(np.arange(30.0), np.arange(30.0), horizontal=True)
    heights = texts_of(Plot("Drivers", "share", "", (bars,), y_ticks=names))
    assert (np.diff([heights[name] for name in names]) > 0).all()


def test_axis_numbers_have_no_factor_or_offset():
    texts = texts_of(Plot("Money", "x", "y", (Curve(50_000_000 + X, 1.65e7 * X),)))
    assert {"50,000,001", "20 M"} <= set(texts)
    assert not any("1e" in text or "." in text for text in texts)
