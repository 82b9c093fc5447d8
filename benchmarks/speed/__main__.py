"""Time each row beside its peers, interleaved: python -m benchmarks.speed [MODULE...]"""

import argparse
import statistics
import time
from collections.abc import Callable

from benchmarks import speed
from benchmarks.harness import Row, modules_of

#: The last contender's BLAS or OpenMP threads spin for a while after it returns.
SETTLE_SECONDS = 0.1


def median_seconds(row: Row, clock: Callable[[], float]) -> dict[str, float]:
    contenders = {"ours": row.ours, **row.peers}
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(row.rounds + 1):
        for name, work in contenders.items():
            time.sleep(SETTLE_SECONDS)
            began = clock()
            work()
            times[name].append((clock() - began) / (1 if name == "ours" else row.peer_share))
    # The first round pays for imports and compilation.
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def duration(seconds: float) -> str:
    size, unit = next(
        pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (0, "ns")) if seconds >= pair[0]
    )
    return f"{seconds / (size or 1e-9):.3g} {unit}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*")
    parser.add_argument("--match", default="", help="only the rows whose name holds this text")
    parser.add_argument("--cpu-time", action="store_true", help="for one-core rows on a busy machine")
    options = parser.parse_args()
    print("| Work | Per | MC Studio | Fastest peer | Its time | Ratio | Target |\n" + "|---" * 7 + "|")
    for module in modules_of(speed, options.modules):
        for row in module.rows():
            if options.match not in row.work:
                continue
            seconds = median_seconds(row, time.process_time if options.cpu_time else time.perf_counter)
            ours = seconds.pop("ours")
            peer = min(seconds, key=seconds.__getitem__)
            ratio = seconds[peer] / ours
            target = f"{row.target:g}x" + ("" if ratio >= row.target else " **missed**")
            cells = row.work, row.unit, duration(ours / row.units), peer, duration(seconds[peer] / row.units)
            print("|", " | ".join([*cells, f"{ratio:.2f}x", target]), "|", flush=True)


if __name__ == "__main__":
    main()
