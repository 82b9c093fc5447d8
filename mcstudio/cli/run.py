"""mcstudio run"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from mcstudio.cli import options, running
from mcstudio.storage import store
from mcstudio.study.job import prepare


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
    described, folder = options.load_study(study, settings, seed, samples)
    job, wished = prepare(described, folder), running.Wishes(**wishes)
    wished.check(job, [Path(study), *(folder / text for text in _texts(described))])
    if out is not None:
        store.claim(out, overwrite=overwrite)
    return running.execute(job, None, out, wished)


def _texts(value: Any) -> Iterator[str]:
    """The values in a study that could be paths."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _texts(item)
