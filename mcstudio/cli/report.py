"""mcstudio report"""

from pathlib import Path

import click

from mcstudio.cli import options
from mcstudio.cli.terminal import say
from mcstudio.storage import store
from mcstudio.workspace.exports import export_report


@click.command()
@click.argument("run")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
def command(run: str, file: Path | None) -> None:
    """Write an HTML report of a saved run, by default into its folder."""
    folder = store.find(run)
    path = file or folder / "report.html"
    export_report(options.open_run(run), path)
    say(f"Wrote {path}")
