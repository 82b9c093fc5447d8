import numpy as np
import pytest

from mcstudio.formula import Formula, Program
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.bounds.survey import Goal, survey

BALLS = Formula.parse("log(x^2 + y^2 < 1 or (x - 3e6)^2 + (y + 70)^2 < 4)")
PLANE = np.full(2, -1e100), np.full(2, 1e100)


def test_the_boxes_hold_all_the_mass_and_little_more():
    boxes = survey(FormulaRanges([BALLS], "xy"), *PLANE, 4000, Goal())
    assert 1 <= np.exp(boxes.log_masses).sum() / (5 * np.pi) < 1.05
    points = np.random.default_rng(1).uniform(-2, 2, (2, 4000)) + np.repeat(
        [[0, 3e6], [0, -70]], 2000, axis=1
    )
    points = points[:, Program([BALLS], "xy").evaluate(points)[0] == 0]
    held = boxes.holding(points)
    assert (
        (held >= 0).all() and (boxes.low[:, held] <= points).all() and (points <= boxes.high[:, held]).all()
    )


def test_an_excluded_box_is_left_out():
    boxes = survey(FormulaRanges([BALLS], "xy"), *PLANE, 4000, Goal(), np.array([[[-1, -1], [1, 1]]]))
    assert 1 <= np.exp(boxes.log_masses).sum() / (4 * np.pi) < 1.05


def test_a_survey_by_height_closes_on_the_maximum():
    ranges = FormulaRanges([Formula.parse("x*exp(-x) - (y - 2)^2")], "xy")
    boxes = survey(ranges, np.zeros(2), np.full(2, 9.0), 4000, Goal(by_mass=False))
    assert boxes.most.max() >= 1 / np.e and boxes.most.max() == pytest.approx(1 / np.e, abs=1e-3)
