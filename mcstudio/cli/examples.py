"""mcstudio examples"""

import click

from mcstudio.cli.terminal import show, show_rows
from mcstudio.core.errors import InputError, suggestion
from mcstudio.study import examples
from mcstudio.study.files import read_study


@click.command()
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the example studies, or print one to start your own from."""
    paths = examples.paths()
    if name is None:
        show_rows(["Example", "Title"], [[key, read_study(path)["title"]] for key, path in paths.items()])
    elif name in paths:
        show(paths[name].read_text("utf-8").rstrip())
    else:
        raise InputError(f"There is no example called '{name}'. {suggestion(name, paths)}")
