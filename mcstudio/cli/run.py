"""mcstudio run"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mcstudio.cli import options, running
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.workspace.runs import ActiveRun, RunOptions, new_result


@click.command()
@click.argument("source", metavar="STUDY|ESTIMATOR|EXAMPLE|RUN")
@options.settings
@options.seed
@options.samples
@options.workers
@options.cluster
@options.as_json
@options.out
@options.overwrite
@options.report_file
@options.draws_file
@options.xlsx_file
@options.author
@options.notes
def command(
    workers: int | None,
    cluster: str | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
    report_file: Path | None,
    draws_file: Path | None,
    xlsx_file: Path | None,
    author: str | None,
    notes: str | None,
    **described: Any,
) -> int:
    """Run a study without a display, or a saved run again from its seed. Ctrl-C prints the result so far."""
    start = new_result(options.load_study(**described)).reworded(author=author, notes=notes)
    outputs = running.Outputs(as_json, report_file, draws_file, xlsx_file)
    outputs.check(replace(start, folder=out))
    folder = OutputFolder.for_new_results(out, start.inputs, overwrite=overwrite) if out else None
    return running.see_through(ActiveRun(start, RunOptions(workers, cluster), folder), outputs, out)
