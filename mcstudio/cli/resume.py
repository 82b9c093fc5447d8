"""mcstudio resume"""

from typing import Any

import click

from mcstudio.api.schedule import Stop
from mcstudio.cli import options, running
from mcstudio.core.errors import InputError
from mcstudio.files.atomic import check_folder
from mcstudio.storage import store


@click.command()
@click.argument("run", metavar="DIR")
@options.samples
@options.workers
@running.cluster
@options.as_json
@running.report_file
@running.draws_file
def command(run: str, samples: str | None, **wishes: Any) -> int:
    """Continue a saved run, to its own stop rule or to a new total of --samples."""
    folder = store.find(run)
    job = store.load_job(folder)
    position = store.load_position(folder, job)
    if samples is not None:
        job = job.replace(stop=Stop.parse({"samples": samples}))
        if (job.stop.samples or 0) < position.samples:
            raise InputError(
                f"This is the new total, and the run already has {position.samples:,}.", "--samples"
            )
    wished = running.Wishes(**wishes)
    wished.check(job, [folder / store.STUDY, folder / store.CHECKPOINT])
    check_folder(folder)
    return running.execute(job, position, folder, wished)
