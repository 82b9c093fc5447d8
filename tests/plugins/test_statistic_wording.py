import pytest

import mcstudio


@pytest.mark.parametrize(("population", "held"), [("binomial(1, 0.5)", 100), ("normal(0, 1)", 95)])
def test_the_range_is_said_to_hold_the_share_that_it_holds(population, held):
    parameters = {"population": population, "size": 4, "statistic": "sum(x)"}
    note = mcstudio.run({"estimator": "statistic", "seed": 1, "parameters": parameters}).notes[0]
    assert note.startswith("In at least 95% of samples of 4")
    assert float(note.rpartition("It did in ")[2].partition("%")[0]) == pytest.approx(held, abs=0.1)
