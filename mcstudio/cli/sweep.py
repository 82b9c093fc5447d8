"""mcstudio sweep"""

import functools
from pathlib import Path
from typing import Any

import click

from mcstudio.cli import options
from mcstudio.cli.many_runs import perform
from mcstudio.study.files import input_files
from mcstudio.what_if.running import sweep


@click.command()
@click.argument("source", metavar="STUDY|ESTIMATOR|EXAMPLE|RUN")
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=A,B,C",
    help="Values to try, as in parameters.inputs.gap.sd=0.1,0.2,0.3; or 0.1..0.5:9 for nine that are evenly "
    "spaced. Without it, the study's scenarios are run.",
)
@options.settings
@options.seed
@options.samples
@options.workers
@options.cluster
@options.as_json
@options.out
@options.overwrite
def command(
    vary: tuple[str, ...],
    workers: int | None,
    cluster: str | None,
    as_json: bool,
    out: Path | None,
    overwrite: bool,
    **described: Any,
) -> int:
    """Run a study once for each value or scenario, on one seed. Ctrl-C prints the runs so far."""
    document = options.load_study(**described)
    varied = options.varied(vary, document.folder)
    work = functools.partial(
        sweep, document.study, varied or None, workers=workers, cluster=cluster, folder=document.folder
    )
    inputs = document.inputs() | input_files(varied, document.folder)
    return perform("sweep", work, inputs, out, overwrite=overwrite, as_json=as_json)
