"""The default bootstrap of 1,000 values, beside the BCa interval of scipy.stats.bootstrap."""

import functools

import numpy as np

import mcstudio
from benchmarks.harness import Row

VALUES, RESAMPLES = 1000, 10_000


def rows() -> list[Row]:
    from scipy.stats import bootstrap

    data = np.random.default_rng(1).lognormal(size=VALUES)

    def peer(name: str, batch: int | None) -> object:
        rng = np.random.Generator(np.random.SFC64(1))
        return bootstrap(
            (data,), getattr(np, name), n_resamples=RESAMPLES, batch=batch, vectorized=True, rng=rng
        )

    def row(name: str) -> Row:
        parameters = {"data": {"value": data}, "statistic": f"{name}(x)"}
        study = {
            "estimator": "statistic",
            "seed": 1,
            "stop": {"samples": RESAMPLES},
            "parameters": parameters,
        }
        peers = {f"SciPy, batch={batch}": functools.partial(peer, name, batch) for batch in (None, 100, 1000)}
        work = f"Bootstrap of the {name} of {VALUES:,} values, one worker"
        return Row(work, lambda: mcstudio.run(study, workers=1), peers, 3, RESAMPLES, "resample")

    return [row("mean"), row("median")]
