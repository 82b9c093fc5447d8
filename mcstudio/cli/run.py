"""mcstudio run"""

from pathlib import Path
from typing import Any

import click

from mcstudio import store
from mcstudio.cli import options, running
from mcstudio.study import prepare


@click.command()
@click.argument("study", metavar="STUDY|ESTIMATOR|EXAMPLE")
@options.settings
@options.seed
@options.samples
@options.workers
@running.cluster
@options.as_json
@options.out
@options.overwrite
@running.report_file
@running.draws_file
def command(
    study: str,
    settings: tuple[str, ...],
    seed: int | None,
    samples: str | None,
    out: Path | None,
    overwrite: bool,
    **wishes: Any,
) -> int:
    """Run a study without a display. Ctrl-C prints the result so far."""
    job = prepare(*options.load_study(study, settings, seed, samples))
    if out is not None:
        store.claim(out, overwrite=overwrite)
    return running.execute(job, None, out, running.Wishes(**wishes))
