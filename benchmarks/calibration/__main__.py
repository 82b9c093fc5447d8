"""How often each 95% interval holds the truth: python -m benchmarks.calibration [MODULE...]"""

import argparse
import sys
import time
from dataclasses import dataclass

from benchmarks import calibration
from benchmarks.harness import Problem, modules_of
from mcstudio.engine.loop import run_to_end
from mcstudio.engine.workers import Threads
from mcstudio.study.job import prepare

#: The target for a 95% interval.
LEAST_COVERAGE, MOST_COVERAGE = 0.93, 0.97


@dataclass
class Count:
    held: int = 0
    #: Runs whose interval would still hold the truth if it reached only half as far each way.
    held_by_half: int = 0
    #: Runs that said that their interval was not to be relied on. They count like any other.
    flagged: int = 0
    guaranteed: bool = False


def coverage(problem: Problem, seeds: int, first_seed: int = 1) -> dict[str, Count]:
    job = prepare(problem.study)
    counts = {name: Count() for name in problem.truth}
    for seed in range(first_seed, first_seed + seeds):
        estimates = run_to_end(job.replace(seed=seed), Threads(1), history=False).estimates
        for name, count in counts.items():
            estimate = estimates[name]
            if estimate.low is not None and estimate.high is not None:
                truth = problem.truth[name]
                count.held += bool(estimate.low <= truth <= estimate.high)
                count.held_by_half += bool(estimate.low <= truth + (truth - estimate.value) <= estimate.high)
            count.flagged += not estimate.trusted
            count.guaranteed = estimate.guaranteed
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*")
    parser.add_argument("--match", default="", help="only the problems whose name holds this text")
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=1)
    options = parser.parse_args()
    print("| Estimator | Problem | Held the truth | Flagged as unreliable | Note |\n" + "|---" * 5 + "|")
    outside = 0
    for module in modules_of(calibration, options.modules):
        for problem in (problem for problem in module.PROBLEMS if options.match in problem.name):
            began = time.process_time()
            counts = coverage(problem, options.seeds, options.first_seed)
            cells = []
            for name, count in counts.items():
                share = count.held / options.seeds
                least, most = (
                    1 if count.guaranteed else LEAST_COVERAGE,
                    1 if problem.conservative else MOST_COVERAGE,
                )
                outside += not least <= share <= most
                cells.append(
                    f"`{name}` " + (f"{share:.1%}" if least <= share <= most else f"**{share:.1%}**")
                )
            flagged = max(count.flagged for count in counts.values()) / options.seeds
            row = problem.study["estimator"], problem.name, ", ".join(cells), f"{flagged:.0%}"
            print("|", " | ".join([*row, problem.conservative]), "|", flush=True)
            print(f"{time.process_time() - began:.1f} s", file=sys.stderr)
    return 1 if outside else 0


if __name__ == "__main__":
    sys.exit(main())
