"""How often results are trusted, and right, on random problems: python -m benchmarks.generated"""

import argparse
import itertools
import sys

from benchmarks.generated.judging import FAR, Outcome, Score, judge
from benchmarks.generated.problems import SAMPLES, WEIGHTS, generate
from mcstudio.study.files import study_bytes


def described(outcome: Outcome) -> str:
    problem, estimate = outcome.problem, outcome.estimate
    design = problem.study.get("samplers", {}).get("design", "no design")
    text = (
        f"{outcome.verdict} {problem.seed}: {problem.estimator}, {problem.kind}, {problem.dimension}-D, "
        f"{design}, {outcome.seconds:.2f} s: {problem.judged} is {problem.truth[problem.judged]:.15g}"
    )
    if estimate is not None:
        text += f", got {estimate.value:.15g}"
        if estimate.half_width is not None:
            text += f" +- {estimate.half_width:.2g}"
    return text


def row(estimator: str, kind: str, outcomes: list[Outcome]) -> str:
    score = Score.of(outcomes)
    coverage = f"{score.held / score.trusted:.1%}" if score.trusted else ""
    trusted = f"{score.trusted / score.count:.1%}"
    cells = estimator, kind, score.count, trusted, coverage, score.far, score.failed, f"{score.seconds:.1f}"
    return f"| {' | '.join(map(str, cells))} |"


def print_table(outcomes: list[Outcome]) -> None:
    print(
        f"| Estimator | Kind | Problems | Trusted | Coverage | Off by {FAR} half-widths | Failed | Seconds |"
    )
    print("|---" * 8 + "|")
    for estimator, kind in [*WEIGHTS, *((estimator, "all") for estimator in SAMPLES), ("all", "all")]:
        group = [
            outcome
            for outcome in outcomes
            if estimator in (outcome.problem.estimator, "all") and kind in (outcome.problem.kind, "all")
        ]
        if group:
            print(row(estimator, kind, group))


def show(seed: int) -> None:
    """Print a study file, with its result in comments."""
    problem = generate(seed)
    print(study_bytes(problem.study).decode(), flush=True)
    outcome = judge(problem)
    for line in (described(outcome), repr(outcome.estimate), *outcome.messages):
        print("#", line)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1, metavar="SEED")
    parser.add_argument("--count", type=int, default=2000, help="seeds that a filter skips do not count")
    parser.add_argument("--kind", choices=sorted({kind for _, kind in WEIGHTS}))
    parser.add_argument("--estimator", choices=list(SAMPLES))
    parser.add_argument("--verbose", action="store_true", help="list every problem, with its warnings")
    parser.add_argument("--show", type=int, metavar="SEED", help="print one study and its result")
    options = parser.parse_args(arguments)
    if options.show is not None:
        show(options.show)
        return 0
    wanted = [(e, k) for e, k in WEIGHTS if options.estimator in (e, None) and options.kind in (k, None)]
    if not wanted:
        parser.error(f"{options.estimator} has no problems of the kind {options.kind}")
    if options.count < 1 or options.first < 0:
        parser.error("--count must be at least 1, and --first at least 0")
    problems = (p for p in map(generate, itertools.count(options.first)) if (p.estimator, p.kind) in wanted)
    outcomes = []
    for outcome in map(judge, itertools.islice(problems, options.count)):
        outcomes.append(outcome)
        if options.verbose or outcome.verdict in ("missed", "far", "failed"):
            print(described(outcome), *outcome.messages, sep="\n    ", flush=True)
    print_table(outcomes)
    return 0 if Score.of(outcomes).meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
