"""A billion draws of each exact normal sampler. Run with `pytest -m slow`."""

import numpy as np
import pytest
from scipy import stats

import mcstudio
from mcstudio.toolkit.sfc64 import LANES
from tests.plugins.sampling import ALPHA, EXACT_NORMALS, SIGMAS

#: Bins are 1/128 wide. The outer two hold everything past `REACH`.
PER_SIGMA, REACH = 128, 6
TAILS = (3, 3.5, 4, 4.5, 5, 5.5)
#: Neighbours, one lane's successive values, and the distances at which kernels pair their uniforms.
LAGS = (1, 2, 3, LANES, 2 * LANES, 4 * LANES, 8 * LANES)
BLOCK = 1000 * LANES


def failed_checks(draw, total):
    half = PER_SIGMA * REACH
    counts, products, lanes = np.zeros(2 * half), np.zeros((2, len(LAGS))), np.zeros((LANES, LANES))
    blocks = -(-total // BLOCK)
    for _ in range(blocks):
        values = draw(BLOCK)
        counts += np.bincount(
            (values * PER_SIGMA + half).clip(0, 2 * half - 1).astype(int), minlength=2 * half
        )
        # Squares show a dependence in size, which signs would hide.
        for row, series in zip(products, (values, (values * values - 1) / 2**0.5), strict=True):
            row += [series[:-lag] @ series[lag:] for lag in LAGS]
        lanes += values.reshape(-1, LANES).T @ values.reshape(-1, LANES)
    total = blocks * BLOCK

    edges = np.concatenate([[-np.inf], np.arange(1 - half, half) / PER_SIGMA, [np.inf]])
    expected = total * np.diff(stats.norm.cdf(edges))
    full = expected >= 20
    pooled = [np.append(bins[full], bins[~full].sum()) for bins in (counts, expected)]
    beyond = np.array(
        [
            (counts[: half - cut].sum(), counts[half + cut :].sum())
            for cut in np.multiply(TAILS, PER_SIGMA).astype(int)
        ]
    )
    tail = stats.binom(total, stats.norm.sf(TAILS)[:, None])
    across = lanes[np.triu_indices(LANES, 1)] / (total / LANES) ** 0.5
    passed = {
        "bins": stats.chisquare(*pooled).pvalue > ALPHA,
        "tails": (np.minimum(tail.cdf(beyond), tail.sf(beyond - 1)) > ALPHA / 2).all(),
        "serial": (np.abs(products) < SIGMAS * np.sqrt(total - blocks * np.array(LAGS))).all(),
        "lanes": np.abs(across).max() < stats.norm.isf(ALPHA / 2 / len(across))
        and stats.chi2.sf(across @ across, len(across)) > ALPHA,
    }
    return {name for name, sound in passed.items() if not sound}


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("name", EXACT_NORMALS)
def test_a_billion_draws(name):
    assert failed_checks(mcstudio.sampler(f"normal/{name}", seed=1).draw, 10**9) == set()


def linked(values):
    values[1::LANES] = 0.1 * values[::LANES] + 0.99**0.5 * values[1::LANES]
    return values


@pytest.mark.parametrize(
    ("fault", "caught_by"),
    [
        (lambda values: values, set()),
        (lambda values: values.clip(-4.4, 4.4), {"tails"}),
        (lambda values: np.where(np.abs(values) < 1, values * 0.99, values), {"bins"}),
        (lambda values: (values + 0.01 * np.roll(values, 1)) / 1.0001**0.5, {"serial"}),
        (linked, {"lanes"}),
    ],
)
def test_each_check_catches_its_fault(fault, caught_by):
    sampler = mcstudio.sampler("normal/ziggurat", seed=1)
    failed = failed_checks(lambda count: fault(sampler.draw(count)), 6_000_000)
    assert failed >= caught_by and bool(failed) == bool(caught_by)
