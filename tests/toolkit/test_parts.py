import numpy as np
import pytest

from mcstudio.formula import Formula
from mcstudio.study.job import prepare
from mcstudio.toolkit.bounds.parts import PartSearch
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.logarithm import in_logs


def squares(dimension, centre):
    return "(" + " + ".join(f"(x{axis} - {centre})^2" for axis in range(dimension)) + ")"


def parts_of(text, dimension):
    formula, bounds = Formula.parse(text), {f"x{axis}": (-np.inf, np.inf) for axis in range(dimension)}
    stream = prepare({"estimator": "pi", "seed": 1}).stream(0)
    return PartSearch(Box(bounds, {"formula": formula}, 100), in_logs(formula.root).log, stream).run()


@pytest.mark.parametrize("dimension", [1, 2, 3, 6, 10])
@pytest.mark.parametrize(
    "form",
    [
        "A < 1 or B < 1",
        "min(A, B) < 1",
        "(A - 1)*(B - 1) < 0",
        "max(exp(-A), exp(-B))",
        "exp(-A) + exp(-B)",
        "exp(-A*B/1e9)",
        "1/((1 + A)*(1 + B))^8",
    ],
)
def test_both_parts_are_found_however_they_are_written(form, dimension):
    parts = parts_of(
        form.replace("A", squares(dimension, -300)).replace("B", squares(dimension, 7e4)), dimension
    )
    assert sorted(part.peak.z[0] for part in parts.found) == pytest.approx([-300, 7e4], abs=1)
    # Sums and maxima of peaks are meant to be searched term by term, so the proof gives out sooner.
    if form[0] != "1" and dimension <= (3 if "exp(-B)" in form else 6):
        assert parts.unresolved == -np.inf and all(part.fenced for part in parts.found)


def test_a_fence_fits_a_shape():
    (part,) = parts_of(f"{squares(6, 1e6)} < 1e-6", 6).found
    assert ((part.low <= 1e6 - 1e-3) & (part.high >= 1e6 + 1e-3) & (part.high - part.low < 2.2e-3)).all()


def test_all_the_wells_of_a_product_are_found():
    wells = " + ".join(f"(x{axis}^2 - 100)^2" for axis in range(6))
    assert len(parts_of(f"exp(-({wells}))", 6).found) == 64


def test_a_spike_inside_another_part_is_found():
    parts = parts_of(f"exp(-{squares(3, 0)} + 30*exp(-1e10*{squares(3, 0.5)}))", 3)
    assert sorted(part.peak.z[0] for part in parts.found) == pytest.approx([0, 0.5], abs=1e-3)


def test_what_loose_bounds_cannot_rule_out_is_stated():
    parts = parts_of("exp(-x0^2 + x0*x1 - x1^2)", 2)
    assert len(parts.found) == 1 and parts.unresolved > parts.mass
