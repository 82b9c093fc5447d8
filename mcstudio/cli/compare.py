"""mcstudio compare"""

import functools
from pathlib import Path
from typing import Any

import click

from mcstudio.cli import options
from mcstudio.cli.many_runs import perform
from mcstudio.comparison import compare
from mcstudio.study.files import input_files


@click.command()
@click.argument("source", metavar="STUDY|ESTIMATOR|EXAMPLE|RUN")
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=A,B",
    help="Values to cross, as in samplers.normal=clt,box-muller. Replaces those in the study.",
)
@click.option("--repeats", type=int, help="Runs of each combination; by default the study's, or 100.")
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
    repeats: int | None,
    workers: int | None,
    cluster: str | None,
    as_json: bool,
    out: Path | None,
    overwrite: bool,
    **described: Any,
) -> int:
    """Repeat a study under several settings, and measure each. Ctrl-C prints the result so far."""
    document = options.load_study(**described)
    varied = options.varied(vary, document.folder)
    work = functools.partial(
        compare,
        document.study,
        varied or None,
        repeats,
        workers=workers,
        cluster=cluster,
        folder=document.folder,
    )
    inputs = document.inputs() | input_files(varied, document.folder)
    return perform("compare", work, inputs, out, overwrite=overwrite, as_json=as_json)
