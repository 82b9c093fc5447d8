"""mcstudio runs"""

import click

from mcstudio.cli.terminal import show, show_rows
from mcstudio.storage import store


@click.command()
@click.option("--delete", multiple=True, metavar="RUN", help="Delete a stored run.")
def command(delete: tuple[str, ...]) -> None:
    """List the runs kept in the data folder."""
    for name in delete:
        store.delete(store.runs_folder() / name)
    rows = [
        [folder.name, run.status, f"{run.samples:,}", run.title, run.headline]
        for folder, run in store.stored_runs().items()
    ]
    if rows:
        show_rows(["Run", "Status", "Samples", "Title", "Result"], rows)
    else:
        show(f"There are no runs in {store.runs_folder()}")
