"""mcstudio report"""

from pathlib import Path

import click

from mcstudio.cli.terminal import say
from mcstudio.storage import store
from mcstudio.workspace.exports import export_report
from mcstudio.workspace.runs import stored_result


@click.command()
@click.argument("run")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
def command(run: str, file: Path | None) -> None:
    """Write an HTML report of a saved run, by default into its folder."""
    folder = store.find(run)
    path = file or folder / "report.html"
    export_report(stored_result(folder, to_continue=False), path)
    say(f"Wrote {path}")
