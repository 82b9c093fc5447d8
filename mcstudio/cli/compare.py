"""mcstudio compare"""

import contextlib
from pathlib import Path
from typing import Any

import click

from mcstudio.cli import options, terminal
from mcstudio.cli.main import FAILED, INTERRUPTED
from mcstudio.comparison import Comparison, compare, split_values
from mcstudio.storage import store


@click.command()
@click.argument("source", metavar="STUDY|ESTIMATOR|EXAMPLE")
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
@options.as_json
@options.out
@options.overwrite
def command(
    vary: tuple[str, ...],
    repeats: int | None,
    workers: int | None,
    as_json: bool,
    out: Path | None,
    overwrite: bool,
    **described: Any,
) -> int:
    """Repeat a study under several settings, and measure each. Ctrl-C prints the result so far."""
    study, folder = options.load_study(**described)
    varied: dict[str, list[Any]] = {}
    for key, text in map(options.split_setting, vary):
        varied.setdefault(key, []).extend(options.typed_value(each, folder) for each in split_values(text))
    if out is not None:
        store.claim(out, overwrite=overwrite)
    with contextlib.closing(terminal.ProgressBar("compare")) as bar:
        result = compare(
            study,
            varied or None,
            repeats,
            workers=workers,
            folder=folder,
            progress=lambda now: bar.update(now.progress),
        )
    try:
        _show(result, as_json)
    finally:  # A reader that has gone must not cost the files.
        if out is not None:
            result.export(out)
    return {"stopped": INTERRUPTED, "failed": FAILED}.get(result.status, 0)


def _show(result: Comparison, as_json: bool) -> None:
    if as_json:
        terminal.show_json(result.to_json())
    else:
        terminal.show(f"{result.summary}\n")
        terminal.show_table(result.display_table, whole=True)
        if remarks := [f"Warning: {warning}" for warning in result.warnings if warning not in result.errors]:
            terminal.show("\n" + "\n".join(remarks))
    for error in result.errors:
        terminal.say(f"Error: {error}")
