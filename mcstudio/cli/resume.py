"""mcstudio resume"""

from typing import Any

import click

from mcstudio.api.schedule import Stop
from mcstudio.cli import options, running
from mcstudio.core.errors import InputError
from mcstudio.storage import store
from mcstudio.workspace.runs import ActiveRun, RunOptions, stored_result


@click.command()
@click.argument("run", metavar="DIR")
@options.samples
@options.workers
@options.cluster
@options.as_json
@options.report_file
@options.draws_file
@options.xlsx_file
@options.author
@options.notes
def command(
    run: str,
    samples: str | None,
    workers: int | None,
    cluster: str | None,
    author: str | None,
    notes: str | None,
    **wanted: Any,
) -> int:
    """Continue a saved run, to its own stop rule or to a new total of --samples."""
    start = stored_result(store.find(run)).reworded(author=author, notes=notes)
    if start.obstacle:
        advice = "Its result is whole, for 'mcstudio export' and 'mcstudio report'."
        rerun = f' To run its study as a new run: mcstudio run "{run}"' * start.can_rerun
        raise InputError(f"{start.obstacle} {advice}{rerun}")
    stop = None if samples is None else Stop.parse({"samples": samples})
    if stop is not None and (stop.samples or 0) < start.report.samples:
        raise InputError(
            f"This is the new total, and the run already has {start.report.samples:,}.", "--samples"
        )
    outputs = running.Outputs(**wanted)
    outputs.check(start)
    return running.see_through(
        ActiveRun(start, RunOptions(workers, cluster), stop=stop), outputs, start.folder
    )
