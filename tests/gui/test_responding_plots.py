import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QLabel
from scipy.special import ndtr, ndtri

from mcstudio.api import Band, Bars, Curve, Image, Plot, Rule, Scatter, Steps, Texts
from mcstudio.files.figures import figure_svg
from mcstudio.gui import theme
from mcstudio.gui.plots.grid import PlotGrid
from mcstudio.gui.plots.layers import Shape
from mcstudio.stats.quantiles import Sketch
from mcstudio.toolkit.histograms import Histogram
from mcstudio.toolkit.output_plots import scatter_plot
from tests.gui.user import pixels_in

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
STEPS = np.arange(1.0, 11)


@pytest.fixture
def grid(qtbot):
    theme.apply("light", 1)
    made = PlotGrid("")
    qtbot.addWidget(made)
    made.resize(870, 360)
    made.show()
    made.activateWindow()
    qtbot.waitUntil(made.isActiveWindow)
    yield made
    theme.apply("light", 1)


def show(grid, *plots, **options):
    grid.present(plots, **options)
    return settle(grid)


def settle(grid):
    QApplication.processEvents()
    while grid.is_drawing:
        QApplication.processEvents()
    return grid.cards[0]


def titles(grid):
    settle(grid)
    return [card.plot.title for card in grid.cards if card.isVisible()]


def at(card, x, y):
    across, up = card.canvas.picture.axes.scales
    return QPointF(across.pixel(x), up.pixel(y))


def move(card, point, buttons=NONE):
    event = QMouseEvent(QEvent.Type.MouseMove, point, point, NONE, buttons, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(card.canvas, event)


def hover(card, x, y):
    move(card, at(card, x, y))
    return card.canvas.readout.lines


def scroll(card, notches):
    point, turn = QPointF(card.canvas.rect().center()), QPoint(0, 120 * notches)
    keys, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(card.canvas, QWheelEvent(point, point, QPoint(), turn, NONE, keys, phase, False))


def options(card):
    card.menu.aboutToShow.emit()
    return {action.text().replace("&", ""): action for action in card.menu.actions()}


def words(card):
    return [label.text for label in card.canvas.picture.axes.labels]


def painted(card, colour=0):
    """The rows and columns of the pixels in a colour of the palette."""
    image = card.canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., :3].astype(int)
    return np.nonzero(
        np.abs(pixels - QColor(theme.plot_palette().colour(colour)).getRgb()[:3]).max(axis=2) < 60
    )


def line(title="Line", slope=1.0):
    return Plot(title, "round", "cost", (Curve(STEPS, slope * STEPS**2, "best"),))


def uniform(high=10.0):
    edges = np.linspace(0, high, 1001)
    return Plot(
        "Spread",
        "l",
        "density",
        (Steps(edges[::100], np.ones(10) / high),),
        cumulative=Curve(edges, edges / high),
    )


def ranking(names):
    places = np.arange(len(names))
    return Plot("Drivers", "input", "share", (Bars(places, 1 / (1 + places)),), x_ticks=tuple(names))


def test_crowded_bars_turn_and_keep_their_names_with_the_first_on_top(grid):
    names = [f"expansion coefficient {number}" for number in range(8)]
    card = show(grid, ranking(names))
    assert set(names) <= set(words(card))
    rows, columns = painted(card)
    assert rows[columns.argmax()] < card.canvas.height() / 8
    assert not show(grid, ranking("abc")).canvas.is_turned


def test_names_too_long_or_too_many_can_still_be_read(grid):
    names = [f"{'long ' * 60}{number}" for number in range(60)]
    card, seen = show(grid, ranking(names)), set()
    for _ in range(20):
        frame = card.canvas.picture.axes
        seen |= {frame.whole_text_at(label.box.center()) for label in frame.labels}
        scroll(card, -1)
    assert set(names) <= seen
    assert frame.area.left() < 0.53 * card.canvas.width()


@pytest.mark.parametrize(
    "ranges", [{}, {"x_range": (-1.1, 1.1)}, {"x_range": (-2, 2), "y_range": (-1.1, 1.1)}]
)
def test_equal_scales_give_circles(grid, ranges):
    turn = np.linspace(0, 2 * np.pi, 200)
    plot = Plot("Disc", "x", "y", (Curve(np.cos(turn), np.sin(turn)),), equal_aspect=True, **ranges)
    for size in ((870, 360), (300, 600), (500, 200)):
        grid.resize(*size)
        rows, columns = painted(show(grid, plot))
        assert np.ptp(rows) == pytest.approx(np.ptp(columns), abs=2)


def test_axes_read_plainly_and_a_lone_point_shows(grid):
    assert {"20 M", "2", "round"} <= set(words(show(grid, line(slope=1e6))))
    one = np.ones(1)
    card = show(
        grid, Plot("Bounds", "round", "", (Band(one, one / 4, one / 2, colour=1), Curve(one, one / 3)))
    )
    assert pixels_in(card.canvas, 0) > 12
    assert words(card)[:2] == ["1", "round"]


def test_hovering_reads_every_kind_of_layer_and_follows_the_run(grid):
    band = Band(STEPS, STEPS**2 - 0.5, STEPS**2 + 1.25, "95% interval")
    card = show(grid, line().replace(layers=(band, *line().layers)))
    assert hover(card, 4.1, 17) == ("best", "round: 4", "cost: 16", "95% interval: 15.5 to 17.2")
    show(grid, line(slope=1.01), moving=True)
    assert card.canvas.readout.lines == ("best", "round: 4", "cost: 16.2")
    QApplication.sendEvent(card.canvas, QEvent(QEvent.Type.Leave))
    assert card.canvas.readout is None
    assert hover(show(grid, uniform()), 2.5, 0.05) == ("l: 2 to 3", "density: 0.1")
    assert hover(show(grid, ranking("abc")), 1, 0.2) == ("input: b", "share: 0.5")
    layers = (
        Image(np.array([[1, 2], [3, 4]]), (0, 2, 0, 2), "heat"),
        Scatter(np.ones(1) / 4, np.ones(1), "hit"),
    )
    card = show(grid, Plot("Map", "x", "y", layers))
    assert hover(card, 0.6, 1.7) == ("x: 0.5", "y: 1.5", "heat: 3")
    assert hover(card, 0.25, 1.01) == ("hit", "x: 0.25", "y: 1")


def test_an_image_has_its_first_row_at_the_bottom(grid):
    card = show(grid, Plot("Map", "x", "y", (Image(np.array([[0, 1], [np.nan, 0]]), (0, 2, 0, 2)),)))
    image = card.canvas.grab().toImage()
    found = [
        image.pixelColor(at(card, *place).toPoint()).name() for place in ((0.3, 0.3), (1.7, 0.3), (0.3, 1.7))
    ]
    assert found == ["#440154", "#fde725", "#ffffff"]


def test_the_marker_is_dragged_typed_and_nudged_and_stays_put(grid, qtbot):
    card = show(grid, uniform())
    value, percent = card.marker.value, card.marker.percent
    assert card.marker.accessibleName() == "P(l ≤ 9.5) = 95% · above: 5%"
    qtbot.mousePress(card.canvas, LEFT, pos=at(card, 9.5, 0.05).toPoint())
    move(card, at(card, 4, 0.05), LEFT)
    qtbot.mouseRelease(card.canvas, LEFT)
    assert (value.text(), percent.text()) == ("4", "40.0%")
    assert np.median(painted(card, "ink")[1]) == pytest.approx(at(card, 4, 0).x(), abs=2)
    show(grid, uniform(20))
    assert (value.text(), percent.text()) == ("4", "20.0%")
    percent.setFocus()
    percent.selectAll()
    qtbot.keyClicks(percent, "12.")
    show(grid, uniform(40))
    qtbot.keyClicks(percent, "5\r")
    assert (value.text(), percent.text()) == ("5", "12.5%")
    value.setFocus()
    value.selectAll()
    qtbot.keyClicks(value, "ten\r")
    assert value.property("invalid")
    value.selectAll()
    qtbot.keyClicks(value, "10\r")
    assert percent.text() == "25.0%"
    qtbot.keyClick(card.canvas, Qt.Key.Key_Right)
    assert value.text() == "10.4"


def test_log_axes_and_zoom_last_through_a_run_and_are_exported(grid):
    card = show(grid, line(), line("Falling", -1))
    assert not options(grid.cards[1])["Log y axis"].isEnabled()
    options(card)["Log y axis"].trigger()
    scroll(card, 2)
    show(grid, line(slope=2), line("Falling", -2), moving=True)
    assert card.canvas.picture.axes.scales[1].log
    saved = []
    grid.save_wanted.connect(saved.append)
    options(card)["Export…"].trigger()
    for plot in (saved[0], grid.as_shown()[0]):
        assert plot.log_y and 1 < plot.x_range[0] < plot.x_range[1] < 10
    grid.fit_views()
    assert (grid.as_shown()[0].log_y, grid.as_shown()[0].x_range) == (True, None)


def test_every_plot_can_be_reached_enlarged_and_left(grid, qtbot):
    show(grid, *map(line, "abcde"))
    assert titles(grid) == ["a", "b", "c"]
    (more,) = (card.more for card in grid.cards if card.more.isVisible())
    assert more.text().startswith("2 more plots")
    more.menu().aboutToShow.emit()
    more.menu().actions()[4].trigger()
    assert (titles(grid), grid.chosen) == (["e"], 4)
    show(grid)
    card = show(grid, *map(line, "ABCDE"))
    assert titles(grid) == ["E"]
    qtbot.mouseClick(card.back, LEFT)
    qtbot.mouseDClick(grid.cards[1].canvas, LEFT)
    assert titles(grid) == ["B"]
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Escape)
    filled = []
    grid.fill_wanted.connect(filled.append)
    options(grid.cards[2])["Fill the window"].trigger()
    assert (titles(grid), filled) == (["C"], [True])
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Escape)
    assert (titles(grid), filled) == (["A", "B", "C"], [True, False])


def test_a_detached_plot_stays_live_follows_the_looks_and_closes_with_the_window(grid, qtbot):
    qtbot.mouseClick(show(grid, line()).detach, LEFT)
    window = grid.detached["Line"]
    show(grid, line("Other"), others=[later := line(slope=3)])
    assert window.isWindow() and window.card.plot is later and window.note.isHidden()
    thin = pixels_in(window.card.canvas, 0)
    theme.apply("dark", 2)
    settle(grid)
    assert window.card.canvas.grab().toImage().pixelColor(1, 1).name() == theme.colour("panel")
    assert pixels_in(window.card.canvas, 0) > 1.4 * thin
    grid.close()
    assert not grid.detached


def legend(grid, labels):
    layers = tuple(Curve(STEPS, STEPS * number, label) for number, label in enumerate(labels))
    heading = show(grid, Plot("Many", "x", "y", layers)).heading
    return heading, [entry.label for entry, _, _ in heading.placed]


def test_a_legend_names_every_curve_and_leaves_room_for_the_plot(grid):
    labels = [
        f"clearance of the bearing mean {a}, design {b}" for a in "12" for b in ("sobol", "lhs", "x", "y")
    ]
    assert legend(grid, labels)[1] == labels
    grid.resize(400, 160)
    heading, shown = legend(grid, labels)
    assert heading.height() < 80
    assert len(set(shown)) == 8
    assert all(
        whole[30] in label and whole.split()[-1] in label for whole, label in zip(labels, shown, strict=True)
    )
    heading, shown = legend(grid, [f"<b>the setting number {number}" for number in range(30)])
    assert shown[-1] == f"… {31 - len(shown)} more"
    assert "&lt;b&gt;the setting number 29" in heading.toolTip()


def test_long_names_of_bars_are_whole_or_keep_what_sets_them_apart(grid):
    grid.resize(430, 300)
    names = [f"thermal_expansion_of_the_{part}_gauge_block_at_20C" for part in ("upper", "lower", "left")]
    assert set(names) <= {text.replace("\n", "") for text in words(show(grid, ranking(names)))}
    grid.resize(430, 130)
    card = show(grid, ranking([f"{'long_' * 30}{part}{'_long' * 30}" for part in ("upper", "lower")]))
    assert any("upper" in text for text in words(card))


def histogram(values, noun=""):
    made = Histogram("cost", Sketch.of(values), noun)
    return made.plot("Cost", made.normal_curve(values.mean(), values.std(), "normal"))


def normal_scores(count):
    return ndtri((np.arange(count) + 0.5) / count)


def test_a_plot_says_what_it_leaves_out_and_its_marker_has_no_line_off_the_view(grid):
    values = 1000 + 100 * normal_scores(2000)
    assert not show(grid, histogram(values)).heading.notes
    values[::500] = 1e6
    card = show(grid, histogram(values))
    assert card.heading.notes == ("Not shown: 0.20% to the right, as far as 1,000,000.",)
    assert card.heading.notes[0] in figure_svg(card.as_shown())
    card.canvas.mark(5e5)
    assert painted(card, "ink")[0].max() < 20
    plot, _ = scatter_plot("Scatter", ("x", "cost"), np.arange(2000.0), values)
    assert show(grid, plot).heading.notes == ("Not shown: 4 of 2,000 points above, as far as 1,000,000.",)


def test_a_ghost_is_drawn_in_the_units_of_the_plot_or_not_at_all(grid):
    counts, density = histogram(normal_scores(100), "samples"), histogram(3 * normal_scores(5000))
    for plot, earlier in (
        (counts, density),
        (density, counts),
        (counts, histogram(normal_scores(20), "samples")),
    ):
        layers = show(grid, plot, ghosts=[earlier]).canvas.drawn.layers
        ghost, own = (each.heights @ np.diff(each.edges) for each in layers if isinstance(each, Steps))
        assert ghost == pytest.approx(own, rel=0.001)  # Each leaves out at most 0.04%.
    for other in ({"x_label": "round − 1000"}, {"y_label": "share"}):
        assert show(grid, line(), ghosts=[line().replace(**other)]).canvas.ghosts == 0


def test_a_lognormal_is_a_bell_on_a_log_axis(grid):
    assert not options(show(grid, histogram(normal_scores(1000))))["Log x axis"].isEnabled()
    plot = histogram(10 ** normal_scores(100_000))
    card = show(grid, plot, ghosts=[plot])
    options(card)["Log x axis"].trigger()
    drawn = card.canvas.drawn
    assert drawn.log_x and drawn.y_label == "share per decade"
    for steps in (drawn.layers[0], drawn.layers[2]):
        decades = np.log10(steps.edges)
        # The cumulative curve is within √(n / 2) / 4 ranks at each edge, and a bin is 0.18 decades wide.
        assert steps.heights == pytest.approx(np.diff(ndtr(decades)) / np.diff(decades), abs=0.007)


def test_the_marker_is_exported_and_keeps_its_signs_when_narrow(grid):
    card = show(grid, uniform().replace(x_label="a rather long name"))
    for plot in (card.as_shown(), grid.as_shown()[0]):
        assert plot.layers[-1].at == 9.5
        assert "marker: P(a rather long name ≤ 9.5) = 95%" in figure_svg(plot)
    for width, lead in ((870, "Movable marker"), (400, "Marker"), (240, "")):
        grid.resize(width, 300)
        labels = settle(grid).marker.findChildren(QLabel)
        assert card.width() == width and labels[0].text().startswith(lead)
        assert labels[0].text().endswith("≤") and labels[1].text() == ") ="
        for label in labels:
            assert label.fontMetrics().horizontalAdvance(label.text()) <= label.width()
        assert (
            labels[0].geometry().right()
            < card.marker.value.x()
            < card.marker.percent.geometry().right()
            < width
        )


def test_ghosts_are_grey_named_and_in_view_on_steady_axes(grid):
    card = show(grid, line(), ghosts=[line(slope=2), line("Another", 9)])
    scale = card.canvas.picture.axes.scales[1]
    assert 200 < scale.high < 300
    assert [entry.label for entry in card.heading.entries] == ["before", "best"]
    assert hover(card, 9, 162) == ("before", "round: 9", "cost: 162")
    assert card.canvas.grab().toImage().pixelColor(at(card, 5.5, 61).toPoint()).name() != "#ffffff"
    show(grid, line(slope=1.1), ghosts=[line()])
    assert card.canvas.picture.axes.scales[1] == scale
    image = show(grid, ranking("ab"), ghosts=[ranking("ba")]).canvas.grab().toImage()
    assert image.pixelColor(at(card, 1, 0.73).toPoint()).name() != "#ffffff"


def test_only_layers_that_change_are_painted_again(grid, monkeypatch):
    cloud, seen, paint = Scatter(*np.random.default_rng(1).random((2, 1000))), [], Shape.paint
    monkeypatch.setattr(
        Shape, "paint", lambda shape, painter: (seen.append(type(shape.layer)), paint(shape, painter))
    )
    for frame in range(6):
        seen.clear()
        layers = Image(np.eye(8)[:, frame:], (0, 1, 0, 1)), cloud.replace(x=cloud.x.copy())
        card = show(grid, Plot("Cloud", "x", "y", layers), moving=True)
    assert seen == [Image]
    assert pixels_in(card.canvas, 0) > 2000


@pytest.mark.parametrize(
    "values", [[], [0], [np.nan, np.inf, -np.inf], [-8e307, 8e307], [5e-324, 0], [1, 1 + 2e-16]]
)
def test_odd_numbers_can_be_drawn_read_and_zoomed(grid, qtbot, values):
    each = np.array(values, dtype=float)
    layers = [
        Curve(each, each),
        Band(each, each, each),
        Scatter(each, each, "s", values=each),
        Rule(each.sum()),
    ]
    layers += [Bars(each, each, low=each, high=each), Steps(np.append(each, 2), each)]
    layers += [Image(each[None], (0, 1, 0, 1), "i"), Texts(each, each, ("t",) * len(each))]
    for number, layer in enumerate([*layers, *layers]):
        log, equal = number >= len(layers), number % 3 == 0
        plot = Plot(
            str(number),
            "x",
            "y",
            (layer,),
            log,
            log,
            equal,
            cumulative=Curve(np.sort(each), np.linspace(0, 1, len(each))),
        )
        card = show(grid, plot, ghosts=[plot])
        for notches in (0, 200, -400):
            scroll(card, notches)
            move(card, QPointF(card.canvas.rect().center()))
            qtbot.keyClick(card.canvas, Qt.Key.Key_Left)
            assert card.grab().toImage().pixelColor(5, 30).name() == theme.colour("panel")


def test_a_range_that_the_plot_gives_is_steady_during_a_run_and_exact_after(grid):
    for high, moving, shown in ((10, True, 10), (9.9, True, 10), (9.8, False, 9.8)):
        card = show(grid, line().replace(x_range=(0, high)), moving=moving)
        assert card.canvas.picture.axes.scales[0].high == shown


def test_the_window_reaches_plots_by_keyboard(user, qtbot):
    user.open_example("pi-primer")
    user.run()
    grid = user.window.views.results.plots
    canvas = grid.cards[0].canvas
    for _ in range(200):
        if not canvas.hasFocus():
            user.window.focusNextPrevChild(True)
    assert canvas.hasFocus()
    qtbot.keyClick(canvas, Qt.Key.Key_Left, Qt.KeyboardModifier.AltModifier)
    assert canvas.accessibleDescription().lower().startswith("hit")
    qtbot.keyClick(canvas, Qt.Key.Key_Return)
    assert grid.chosen == 0
    qtbot.keyClick(canvas, Qt.Key.Key_Escape)
    assert grid.chosen is None
