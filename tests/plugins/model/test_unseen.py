"""Intervals hold what the trials have seldom or never drawn, and are not widened by what cannot matter."""

import math

import numpy as np
import pytest
from scipy.special import bdtrc, chdtrc, ndtr

from benchmarks.calibration.__main__ import coverage
from benchmarks.harness import Problem

UNIT, BASE, SHARE = "normal(0, 1)", "normal(100, 10)", "uniform(0, 1)"
NAMES = [f"x{i}" for i in range(40)]
SUM = f"({' + '.join(NAMES)})"
DICE = {f"D{i}": "discrete([1, 2, 3, 4, 5, 6])" for i in range(10)}
PAIRS = [f"D{i} == D{i + 1}" for i in range(9)]
#: The first two moments of 1e8 if all the dice agree, and the chance that three poisson(1e6) do.
AGREEING, TRIPLE = (1e8 / 6**9, 1e16 / 6**9), 1 / (2 * math.pi * math.sqrt(3) * 1e6)
GROUPS, UNEQUAL = [NAMES[i:36:3] for i in range(3)], np.geomspace(1e-5, 1e-3, 36)
#: The chance that one or more of each group happens.
IN_EVERY_GROUP = math.prod(1 - np.prod(1 - UNEQUAL[i::3]) for i in range(3))


def flag(chance):
    return f"binomial(1, {chance})"


def holds(estimate, truth):
    return estimate.trusted and estimate.low <= truth <= estimate.high


#: What is added to X, its inputs, and its first two moments. 20,000 trials expect under 0.03 hits.
RARE = {
    "a flag": ("H * 1e8", {"H": flag(1e-6)}, 100, 1e10),
    "a middle value": ("(D == 2) * 1e8", {"D": "discrete([1, 2, 3], [0.5, 1e-7, 0.5])"}, 10, 1e9),
    "a window": ("where(0.3 < U < 0.3000001, -1e8, 0)", {"U": SHARE}, -10, 1e9),
    "a kink": ("1e9 * max(W - 16, 0)", {"W": "exponential(mean=1)"}, 1e9 / math.e**16, 2e18 / math.e**16),
    "a step": ("1e9 * floor(U + 1e-7)", {"U": SHARE}, 100, 1e11),
    "a lognormal loss": (
        "H * L",
        {"H": flag(1e-6), "L": "lognormal(log_mean=16, log_sd=2)"},
        1e-6 * math.exp(18),
        1e-6 * math.exp(40),
    ),
    "three at once": ("A * B * C * 1e11", dict.fromkeys("ABC", flag(1e-3)), 100, 1e13),
    "nested": (
        "where(A > 3.2, where(B > 3.2, 1e8, 0), 0)",
        dict.fromkeys("AB", UNIT),
        1e8 * ndtr(-3.2) ** 2,
        1e16 * ndtr(-3.2) ** 2,
    ),
    "forty risks": (f"1e8 * {SUM}", dict.fromkeys(NAMES, flag(1e-8)), 40, 4e9),
    "two of forty": (
        f"1e9 * ({SUM} >= 2)",
        dict.fromkeys(NAMES, flag(1e-5)),
        1e9 * bdtrc(1, 40, 1e-5),
        1e18 * bdtrc(1, 40, 1e-5),
    ),
    "four of forty": (
        f"1e17 * ({' + '.join(f'({name} < 1e-5)' for name in NAMES)} >= 4)",
        dict.fromkeys(NAMES, SHARE),
        1e17 * bdtrc(3, 40, 1e-5),
        1e34 * bdtrc(3, 40, 1e-5),
    ),
    "three windows of forty": (
        f"1e10 * ({' + '.join(f'(0.3 < {name} < 0.3001)' for name in NAMES)} >= 3)",
        dict.fromkeys(NAMES, SHARE),
        1e10 * bdtrc(2, 40, 1e-4),
        1e20 * bdtrc(2, 40, 1e-4),
    ),
    "a fault tree": (
        f"1e10 * (({') and ('.join(map(' or '.join, GROUPS))}))",
        dict(zip(NAMES, map(flag, UNEQUAL), strict=False)),
        1e10 * IN_EVERY_GROUP,
        1e20 * IN_EVERY_GROUP,
    ),
    "a product of counts": (
        f"1e10 * ({') * ('.join(map(' + '.join, GROUPS))})",
        dict.fromkeys(NAMES[:36], flag(1e-4)),
        1e10 * 12e-4**3,
        1e20 * (12e-4 + 132e-8) ** 3,
    ),
    "a long sum": (
        f"1e8 * ({SUM} > 5 * sqrt(40))",
        dict.fromkeys(NAMES, UNIT),
        1e8 * ndtr(-5),
        1e16 * ndtr(-5),
    ),
    "either of two": (
        f"1e8 * ({SUM} > 5 * sqrt(40) or Z / 1000 > 0.007)",
        dict.fromkeys([*NAMES, "Z"], UNIT),
        1e8 * (ndtr(-5) + ndtr(-7)),
        1e16 * (ndtr(-5) + ndtr(-7)),
    ),
    "a shell": (
        f"1e9 * ({' + '.join(f'{name}^2' for name in NAMES[:20])} > 70)",
        dict.fromkeys(NAMES[:20], UNIT),
        1e9 * chdtrc(20, 70),
        1e18 * chdtrc(20, 70),
    ),
    "a chain of equalities": (f"1e8 * ({' and '.join(PAIRS)})", DICE, *AGREEING),
    "a product of equalities": (f"1e8 * ({') * ('.join(PAIRS)})", DICE, *AGREEING),
    "nested equalities": (f"where({', where('.join(PAIRS)}, 1e8{', 0)' * 9}", DICE, *AGREEING),
    "no two differ": (f"where({' or '.join(f'D{i} != D9' for i in range(9))}, 0, 1e8)", DICE, *AGREEING),
    "the least of equalities": (f"1e8 * min({', '.join(PAIRS)})", DICE, *AGREEING),
    "a ring": (f"1e8 * ({' and '.join(PAIRS).replace('==', '>=')} and D9 >= D0)", DICE, *AGREEING),
    "three equal counts": (
        "1e8 * (A == B and B == C)",
        dict.fromkeys("ABC", "poisson(1e6)"),
        1e8 * TRIPLE,
        1e16 * TRIPLE,
    ),
    "a smooth needle": (
        "1e9 * exp(-((U - 0.3) / 1e-7)^2)",
        {"U": SHARE},
        100 * math.sqrt(math.pi),
        1e11 * math.sqrt(math.pi / 2),
    ),
}


@pytest.mark.parametrize("design", ["random", pytest.param("sobol", marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", RARE)
def test_an_interval_holds_what_was_never_drawn(run, case, design):
    formula, inputs, first, second = RARE[case]
    report = run(f"Y = X + {formula}", {"X": BASE, **inputs}, 20_000, design)
    mean, sd = report.estimates["Y.mean"], report.estimates["Y.sd"]
    assert sd.value < 11
    assert holds(mean, 100 + first)
    assert holds(sd, math.sqrt(100 + second - first**2))
    assert mean.half_width < 5 * abs(first)
    assert not report.warnings


@pytest.mark.parametrize(
    ("chances", "needed", "event", "joint"),
    [
        (np.full((20, 2), 1e-2), 3, "{name}", " * "),
        (np.full((12, 3), 1e-2), 2, "({name} < {chance})", " and "),
        (np.full((12, 4), 0.1), 4, "{name}", " * "),
        (np.geomspace(1e-5, 0.03, 40).reshape(2, 20).T, 3, "({name} < {chance})", " * "),
    ],
)
def test_events_that_must_coincide_in_one_of_few_ways_count_in_full(run, chances, needed, event, joint):
    inputs, groups, counts = {"X": BASE}, [], np.ones(1)
    for row, group in enumerate(chances):
        named = {f"x{row}_{column}": chance for column, chance in enumerate(group)}
        inputs |= {name: SHARE if "<" in event else flag(chance) for name, chance in named.items()}
        groups.append(joint.join(event.format(name=name, chance=chance) for name, chance in named.items()))
        counts = np.convolve(counts, [1 - group.prod(), group.prod()])
    loss = 100 / counts[needed:].sum()
    found = run(f"Y = X + {loss} * (({') + ('.join(groups)}) >= {needed})", inputs, 2000).estimates
    assert holds(found["Y.mean"], 200) and holds(found["Y.sd"], math.sqrt(100 * loss))
    assert found["Y.mean"].high < 2000


@pytest.mark.parametrize(
    ("size", "sides", "spread"), [("x{}", 1, 0.02), ("x{}", 1, 0.3), ("abs(x{})", 2, 0.1)]
)
def test_so_do_those_that_share_an_input(run, size, sides, spread):
    causes = np.linspace(-8, 8, 4001)
    chances = bdtrc(1, 12, (sides * ndtr(-2.6 - spread * causes)) ** 3)
    loss = 100 / np.average(chances, weights=np.exp(-(causes**2) / 2))
    groups = [" and ".join(f"{size.format(i)} > T" for i in range(first, 36, 12)) for first in range(12)]
    inputs = {"X": BASE, "T": f"normal(2.6, {spread})", **dict.fromkeys(NAMES[:36], UNIT)}
    mean = run(f"Y = X + {loss} * (({') + ('.join(groups)}) >= 2)", inputs, 2000).estimates["Y.mean"]
    assert holds(mean, 200) and mean.high < 2000


def test_and_those_of_correlated_inputs(run):
    causes = np.linspace(-8, 8, 4001)
    chances = bdtrc(1, 12, ndtr((0.2**0.5 * causes - 2.8) / 0.8**0.5) ** 3)
    loss = 100 / np.average(chances, weights=np.exp(-(causes**2) / 2))
    groups = [" and ".join(f"{name} > 2.8" for name in NAMES[first:36:12]) for first in range(12)]
    inputs = {"X": BASE, **dict.fromkeys(NAMES[:36], UNIT)}
    pairs = [[a, b, 0.2] for at, a in enumerate(NAMES[:36]) for b in NAMES[:at]]
    report = run(f"Y = X + {loss} * (({') + ('.join(groups)}) >= 2)", inputs, 2000, correlations=pairs)
    assert holds(report.estimates["Y.mean"], 200)


@pytest.mark.parametrize(
    ("formula", "inputs", "named"),
    [
        ("X + H * 1e8", {"H": flag(1e-7)}, "a rare value of H."),
        ("X + (X > 90) + (A > 6 + B) * 1e7", {"A": "normal(0, 0.5)", "B": "normal(0, 0.5)"}, None),
        ("X + (X > 90) + (A > 4 + B) * 1e9", {"A": "normal(0, 0.5)", "B": "normal(0, 0.5)"}, "of A > 4 + B."),
        ("X + 1e9 / (1 + exp(-100 * (A - 5)))", {"A": UNIT}, "a rare value of A."),
    ],
)
def test_a_note_names_the_part_if_it_matters(run, formula, inputs, named):
    notes = [
        note for note in run(f"Y = {formula}", {"X": BASE, **inputs}, 2000).notes if "Few trials" in note
    ]
    assert [named in note for note in notes] == [True] * bool(named)


#: It takes each whole number below 1,000,003 about equally often.
HASH = "mod(floor(U * 1e7)^2 + floor(V * 1e7) * 7919, 1000003)"


@pytest.mark.parametrize("branch", [f"({HASH} == 5)", f"({HASH} + V / 9 < 0.9)", f"floor({HASH} / 1000002)"])
def test_a_branch_that_nothing_leads_to_counts_as_never_drawn(run, branch):
    report = run(f"Y = X + 1e8 * {branch}", {"X": BASE, "U": SHARE, "V": SHARE}, 20_000)
    mean, sd = report.estimates["Y.mean"], report.estimates["Y.sd"]
    assert sd.value < 11
    assert holds(mean, 200) and holds(sd, 1e5)
    assert mean.high < 101 + 1e8 * 3.7 / 20_000
    assert "which may not be possible" in report.notes[0]


def test_a_long_tail_does_not_hide_a_branch(run):
    report = run(f"Y = exp(Z) + 1e8 * ({SUM} > 5 * sqrt(40))", dict.fromkeys([*NAMES, "Z"], UNIT), 20_000)
    assert holds(report.estimates["Y.mean"], math.exp(0.5) + 1e8 * ndtr(-5))


def test_correlation_decides_whether_a_branch_matters(run):
    inputs = {"X": BASE, "A": UNIT, "B": UNIT}
    near, far = (
        run("Y = X + (A - B > 1) * 1e8", inputs, 20_000, correlations=[["A", "B", value]]).estimates["Y.mean"]
        for value in (0.98, 0.995)
    )
    assert holds(near, 100 + 1e8 * ndtr(-5))
    assert far.half_width < 0.15


def test_rare_events_with_a_common_cause_coincide_more_often(run):
    causes = np.linspace(-12, 12, 4001)
    chance = np.average(bdtrc(4, 20, ndtr((causes - 11) / 3)), weights=np.exp(-(causes**2) / 2))
    count = " + ".join(f"(Z + 3 * {name} > 11)" for name in NAMES[:20])
    inputs = {"X": BASE, **dict.fromkeys([*NAMES[:20], "Z"], UNIT)}
    assert holds(run(f"Y = X + {100 / chance} * ({count} >= 5)", inputs, 2000).estimates["Y.mean"], 200)


def test_a_rare_row_of_data_counts(run):
    generator = np.random.default_rng(1)
    start = generator.normal(10, 1, 300_000)
    end, spiked = start + generator.uniform(1, 2, len(start)), start.copy()
    end[5], spiked[7] = start[5] + 1e-7, 1e7
    paired = {"A": {"data": start, "paired": True}, "B": {"data": end, "paired": True}}
    found = run("Y = 1 / (B - A)\nZ = D", {**paired, "D": {"data": spiked}}, 2000).estimates
    for name, values in (("Y", 1 / (end - start)), ("Z", spiked)):
        assert found[f"{name}.sd"].value < 2
        assert holds(found[f"{name}.mean"], values.mean())
        assert holds(found[f"{name}.sd"], values.std())


def test_an_output_that_has_not_varied_gets_an_interval(run):
    found = run("Y = H * 1e8", {"H": flag(1e-7)}, 20_000).estimates
    assert holds(found["Y.mean"], 10)
    assert holds(found["Y.sd"], math.sqrt(1e9))


def test_an_output_that_cannot_vary_is_exact(run):
    report = run("Y = max(U - 2, 0)", {"U": SHARE}, {"tolerance": 1e-9, "samples": 100_000})
    assert (report.warnings, report.estimates["Y.mean"].half_width) == ((), 0)
    assert report.samples < 100_000


def test_a_design_survives_a_pilot_that_is_unlike_its_first_trials(run):
    report = run("Y = X", {"X": "gamma(shape=0.001, scale=1)"}, 8192, "antithetic")
    assert report.estimates["Y.sd"].trusted


def test_no_tolerance_is_met_before_a_rare_branch_is_known(run):
    inputs = {"X": "normal(1000, 100)", "S": "normal(300, 30)", "R": "normal(510, 40)"}
    report = run("Y = X + (S > R) * 1e7", inputs, {"relative_tolerance": 0.01, "samples": 500_000})
    assert report.samples == 500_000
    assert holds(report.estimates["Y.mean"], 1000 + 1e7 * ndtr(-4.2))


def test_the_history_is_widened_too(run):
    _, _, high = run("Y = X + H * 1e8", {"X": BASE, "H": flag(1e-6)}, 20_000).history.of("Y.mean")
    assert high[-1] > 200


@pytest.mark.parametrize("design", ["random", pytest.param("sobol", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("plain", "guarded", "inputs"),
    [
        ("X", "clip(X, 0, 200)", {}),
        ("X", "X + (U > 2) * 1e30 + (sin(X) + cos(X) > 1.5) * 1e9", {"U": SHARE}),
        ("X", "X + (A == 0) * 1e12", {"A": UNIT}),
        ("X", "X + (A == B) * 1e9", dict.fromkeys("AB", UNIT)),
        ("X", "X + (A * B == 0.3 and H == 1) * 1e12", {"A": UNIT, "B": SHARE, "H": flag(0.5)}),
        ("X", "X + (D == 1 and D == 2) * 1e9", {"D": "discrete([1, 2, 3])"}),
        ("X", "X + (D0 == D1 and D1 == D2 and D0 != D2) * 1e9", DICE),
        ("X", "X + (2 * A == 2 * B + 1) * 1e9", dict.fromkeys("AB", "poisson(100)")),
        ("X", "X + ((A > 3) + (A < -3) > 1) * 1e9 + (min(H, 1) > H) * 1e9", {"A": UNIT, "H": flag(1e-3)}),
        ("X", "X + (U / (U + V) > 1) * 1e9 + (floor(U * 100) > U * 100) * 1e9", dict.fromkeys("UV", SHARE)),
        ("X", "X + (min(G, H) > H) * 1e9", {"G": flag(1e-5), "H": flag(1e-3)}),
        ("X", f"X + ({' and '.join(PAIRS)}) * 100", DICE),
        (f"X + {SUM}", f"X + {SUM} + ({SUM} > 10 * sqrt(40)) * 1e5", dict.fromkeys(NAMES, UNIT)),
    ],
)
def test_a_branch_that_cannot_matter_changes_nothing(run, plain, guarded, inputs, design):
    before, after = (run(f"Y = {each}", {"X": BASE, **inputs}, 16_384, design) for each in (plain, guarded))
    assert after.warnings == ()
    assert not any("Few trials" in note for note in after.notes)
    for name in ("Y.mean", "Y.sd"):
        assert after.estimates[name].half_width < 1.1 * before.estimates[name].half_width


@pytest.mark.parametrize(
    ("formula", "inputs", "truth", "design"),
    [
        # Each replicate has 256 points, and one more hit than usual with a chance of 1 in 12.
        ("U < 0.2503", {"U": SHARE}, 0.2503, "sobol"),
        ("floor(2 * U + 0.0003)", {"U": SHARE}, 0.5003, "sobol"),
        ("X + 100 * (U < 0.2503)", {"X": UNIT, "U": SHARE}, 25.03, "sobol"),
        ("N + U / 100", {"N": flag(0.2501), "U": SHARE}, 0.2551, "latin-hypercube"),
        # About two hits a run.
        ("X + 100 * (U < 5e-4)", {"X": UNIT, "U": SHARE}, 0.05, "antithetic"),
        ("X + 100 * (U < 5e-4)", {"X": UNIT, "U": SHARE}, 0.05, "sobol"),
    ],
)
def test_jumps_are_covered_under_a_design(study, formula, inputs, truth, design):
    problem = Problem("", study(f"Y = {formula}", inputs, 4096, design), {"Y.mean": truth})
    # At 95%, fewer than 88 of 100 has a chance of 0.15%.
    assert coverage(problem, 100)["Y.mean"].held >= 88


@pytest.mark.parametrize("formula", ["exp(X)", "exp(0.2 * " + SUM + ")", "1 / (U + 1e-4)"])
def test_a_finite_variance_is_never_taken_for_an_infinite_one(study, formula):
    inputs = dict.fromkeys(NAMES, UNIT) if "x0" in formula else {"X": UNIT, "U": SHARE}
    problem = Problem("", study(f"Y = {formula}", inputs, 5000), {"Y.sd": 0.0})
    assert coverage(problem, 30)["Y.sd"].flagged == 0


@pytest.mark.parametrize(
    ("formula", "inputs", "reason"),
    [
        ("X / N", {"N": "poisson(16)"}, "a rare value of N makes it overflow or divide by 0"),
        ("X + exp(150 * Z) * 1e-300", {"Z": UNIT}, "a rare value of Z makes it overflow"),
        ("X + H / Z", {"H": flag(1e-6), "Z": UNIT}, "Z can reach a pole"),
        ("X / (A + B + C + D + 9)", dict.fromkeys("ABCD", UNIT), "can reach a pole"),
    ],
)
def test_a_pole_or_overflow_that_no_trial_met_is_reported(run, formula, inputs, reason):
    report = run(f"Y = {formula}", {"X": BASE, **inputs}, 2000)
    assert reason in report.warnings[0]
    assert not report.estimates["Y.mean"].trusted


def test_a_pole_in_a_corner_that_no_trial_could_reach_is_not(run):
    assert run("Y = 1 / (A + B + C + D + 20)", dict.fromkeys("ABCD", UNIT), 20_000).warnings == ()


@pytest.mark.parametrize(
    "formula",
    [
        *("r / (1 - (1 + r)^-30)", "r / ((1 + r)^30 - 1)", "r / log(1 + r)", "1 / log(1 + r) - 1 / r"),
        # Near 0 these numerators round to 0.
        *("log(1 + r) / r", "((1 + r)^30 - 1) / r", "(sqrt(4 + r) - 2) / r", "log(1 + r^4) / r^4"),
    ],
)
def test_rounding_neither_makes_a_pole_nor_hides_one(run, formula):
    removable, pole = (run(f"Y = ({formula}) / {by}", {"r": "normal(0.05, 0.01)"}, 2000) for by in "1r")
    assert removable.warnings == ()
    assert "r can reach a pole" in pole.warnings[0]


@pytest.mark.parametrize("count", [14, 20])
def test_a_ring_of_conditions_counts_whether_or_not_it_is_reached(run, count):
    ring = " and ".join(f"x{i} >= x{(i + 1) % count}" for i in range(count))
    inputs = {"X": BASE, **dict.fromkeys(NAMES[:count], DICE["D0"])}
    assert holds(run(f"Y = X + {10 * 6 ** (count - 1)} * ({ring})", inputs, 20_000).estimates["Y.mean"], 110)
