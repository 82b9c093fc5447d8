import numpy as np
import pytest

import mcstudio
from mcstudio.api import Batch
from mcstudio.study.job import prepare


@pytest.fixture
def study():
    def build(formulas, inputs, stop=100_000, design="random", **parameters):
        return {
            "estimator": "model",
            "seed": 1,
            "stop": stop if isinstance(stop, dict) else {"samples": stop},
            "samplers": {"design": design},
            "parameters": {"formulas": formulas, "inputs": inputs, **parameters},
        }

    return build


@pytest.fixture
def run(study):
    return lambda *given, **named: mcstudio.run(study(*given, **named), workers=1, plots=True)


@pytest.fixture
def draws(study):
    """The raw draws of one batch, by column name."""

    def draw(formulas, inputs, count=1 << 17, **named):
        job, rows = prepare(study(formulas, inputs, **named)), []
        state = job.estimator.start(job.stream(0))
        job.estimator.draw(state, Batch(count, 0, job.stream(1), job.stream(2), rows))
        return dict(zip(job.estimator.draw_columns(), np.vstack(rows).T, strict=True))

    return draw
