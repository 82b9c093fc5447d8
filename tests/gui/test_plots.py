import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from mcstudio.api import Bars, Curve, Plot, Scatter
from mcstudio.gui.plots.card import PlotCard
from tests.gui.user import pixels_in

SHAPES = {
    "curve": lambda x, y: Curve(x, y),
    "scatter": lambda x, y: Scatter(x, y),
    "bars": lambda x, y: Bars(x, y, width=(x[1] - x[0]) / 2),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_layer_stays_in_view_as_its_data_moves_far_away(qtbot, shape):
    card = PlotCard()
    qtbot.addWidget(card)
    card.resize(430, 230)
    card.show()
    steps = np.linspace(0, 1, 30)
    for start, spread in ((0, 1), (8000, 50), (-3, 1), (1e9, 1e-3), (1e-30, 1e-30), (1e200, 1e200)):
        layer = SHAPES[shape](start + spread * steps, start + spread * steps**2)
        card.present(Plot("Moving", "x", "y", (layer,)))
        QApplication.processEvents()
        assert pixels_in(card.canvas, 0) > 100, (start, spread)
