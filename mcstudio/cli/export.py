"""mcstudio export"""

from pathlib import Path

import click

from mcstudio.cli import options
from mcstudio.cli.terminal import say
from mcstudio.workspace.exports import export_tables


@click.command()
@click.argument("run")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@options.overwrite
def command(run: str, folder: Path, overwrite: bool) -> None:
    """Write a saved run's CSV files and its study to a folder."""
    for remark in export_tables(options.open_run(run), folder, overwrite=overwrite):
        say(f"Warning: {remark}")
    say(f"Wrote {folder}")
