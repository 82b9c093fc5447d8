import itertools

import numpy as np
import pytest

from mcstudio.core.plots import Bars, Curve, Plot, Steps
from mcstudio.core.ticks import is_whole, plain, ticks


def room(text):
    return 7 * len(text) + 14


def texts(low, high, length=300, **options):
    return [tick.text for tick in ticks(low, high, length, room, **options)]


def read(text):
    text = text.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ","))
    for word, meaning in (("×10", "e"), (" M", "e6"), (" G", "e9"), (" T", "e12")):
        text = text.replace(word, meaning)
    return float(text)


def test_ticks_read_plainly():
    assert texts(1.59e7, 1.76e7) == ["16.0 M", "16.5 M", "17.0 M", "17.5 M"]
    assert texts(50000837.98, 50000838.08) == ["50,000,838.00", "50,000,838.05"]
    assert texts(0, 3.2e-12) == ["0", "1×10⁻¹²", "2×10⁻¹²", "3×10⁻¹²"]
    assert texts(-0.3, 0.3, 150) == ["−0.2", "0", "0.2"]
    assert texts(50, 2e6, log=True) == ["100", "1,000", "10,000", "100,000", "1 M"]
    assert texts(5e-9, 2e-6, log=True) == ["10⁻⁸", "10⁻⁷", "10⁻⁶"]


def test_every_tick_says_its_own_value_and_none_overlap():
    chance = np.random.default_rng(1)
    for _ in range(400):
        low = chance.choice([-1, 1]) * 10 ** chance.uniform(-30, 30)
        high = low + abs(low) * 10 ** chance.uniform(-14, 2)
        marks = ticks(low, high, 420, room)
        assert len(marks) >= 2, (low, high)
        assert all(read(text) == at and low <= at <= high for at, text in marks)
        for left, right in itertools.pairwise(marks):
            assert (right.at - left.at) / (high - low) * 420 > 3.5 * (len(left.text) + len(right.text))


def test_whole_data_get_whole_ticks():
    rounds = Plot("", "", "", (Curve(np.arange(1, 4), np.array([0.5, np.inf, 2])),))
    assert (is_whole(rounds, 0), is_whole(rounds, 1)) == (True, False)
    assert is_whole(Plot("", "", "", (Steps(np.arange(4) - 0.5, np.ones(3) / 3),)), 0)
    assert is_whole(Plot("", "", "", (Bars(np.arange(3), np.ones(3) / 3, horizontal=True),)), 1)
    assert texts(0.9, 3.1, whole=True) == ["1", "2", "3"]
    assert texts(0.9, 1.1, whole=True) == ["1"]


@pytest.mark.parametrize(
    ("value", "step", "text"),
    [
        (16512345.6, 2e3, "16,512,000"),
        (0.25, 1e-5, "0.25"),
        (-3.14159e-12, 1e-14, "−3.14×10⁻¹²"),
        (0, 1, "0"),
    ],
)
def test_one_number_has_the_digits_that_its_step_resolves(value, step, text):
    assert plain(value, step) == text
