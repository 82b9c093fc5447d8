"""mcstudio new-plugin"""

import shlex
import sys
from pathlib import Path

import click

from mcstudio.cli import terminal
from mcstudio.core import home
from mcstudio.plugin_host import scaffold


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(scaffold.PLUGIN_KINDS),
    default="normal",
    show_default=True,
    help="What it adds.",
)
@click.option(
    "--single-file", is_flag=True, help="Write one file into your plugin folder; nothing to install."
)
def command(name: str, kind: str, single_file: bool) -> None:
    """Write a working plugin to start from, as a package in ./NAME."""
    steps = [scaffold.try_it(name, kind)]
    if single_file:
        path = scaffold.write_single_file(home.plugin_folder(), name, kind)
    else:
        path = scaffold.write_package(Path(), name, kind)
        # This very Python, since a plugin installed in another would not be found.
        install = shlex.join([sys.executable, "-m", "pip", "install", "-e", f"./{name}[test]"])
        steps = [install, shlex.join([sys.executable, "-m", "pytest", f"./{name}"]), *steps]
    terminal.show("\n    ".join([f"Wrote {path}, which works as it is. Next:", *steps]))
