from xml.etree import ElementTree

import matplotlib.colors
import matplotlib.image
import numpy as np
import pytest

from mcstudio.api import Band, Bars, Curve, Image, InputError, Plot, Rule, Scatter, Steps
from mcstudio.core.palette import DARK, LIGHT
from mcstudio.files.figures import figure_svg, save_figure

X = np.array([1.0, 2, 3])


def every_layer(y, label):
    x = X[: len(y)]
    return (
        Image(y.reshape(1, -1), (0, 1, 0, 1), label, "diverging"),
        Band(x, y - 1, y + 1, label),
        Curve(x, y, label, "ink", dashed=True),
        Scatter(x, y, label, "muted"),
        Scatter(x, y, label, values=y),
        Steps(np.arange(len(y) + 1.0), y, label),
        Bars(x, y, label, low=y - 1, high=y + 1),
        Rule(y[0] if len(y) else np.nan, label),
    )


@pytest.mark.parametrize(("dark", "palette"), [(False, LIGHT), (True, DARK)])
def test_a_png_shows_the_data_in_the_palette(dark, palette, tmp_path):
    save_figure(tmp_path / "f.PNG", Plot("t", "x", "y", (Bars(X, X, colour=1),)), dark=dark)
    pixels = matplotlib.image.imread(tmp_path / "f.PNG")[..., :3]
    for colour in (palette.series[1], palette.background):
        assert np.isclose(pixels, matplotlib.colors.to_rgb(colour), atol=0.01).all(axis=2).mean() > 0.2


def test_users_text_is_neither_mathtext_nor_markup():
    text = "_$\\oops$<b>&身"
    svg = figure_svg(Plot(text, text, text + "\x01", every_layer(X, text), x_ticks=(text,)))
    shown = [part.strip() for part in ElementTree.fromstring(svg).itertext()]
    assert shown.count(text) == 12  # The title, two axes, a tick and eight layers.


@pytest.mark.parametrize("y", [np.empty(0), np.zeros(3), np.array([np.nan, np.inf, np.nan])])
def test_degenerate_data_still_gives_a_figure(y):
    assert "Title" in figure_svg(Plot("Title", "x", "y", every_layer(y, "a"), log_x=True, log_y=True))


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        save_figure(tmp_path / "f.gif", Plot("t", "x", "y", ()))
