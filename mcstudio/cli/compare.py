"""mcstudio compare"""

import contextlib
from pathlib import Path
from typing import Any

import click

from mcstudio.cli import options, terminal
from mcstudio.cli.main import FAILED, INTERRUPTED
from mcstudio.comparison import Comparison, compare, split_values
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.study.files import input_files


@click.command()
@click.argument("source", metavar="STUDY|ESTIMATOR|EXAMPLE|RUN")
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
@options.cluster
@options.as_json
@options.out
@options.overwrite
def command(
    vary: tuple[str, ...],
    repeats: int | None,
    workers: int | None,
    cluster: str | None,
    as_json: bool,
    out: Path | None,
    overwrite: bool,
    **described: Any,
) -> int:
    """Repeat a study under several settings, and measure each. Ctrl-C prints the result so far."""
    document = options.load_study(**described)
    varied: dict[str, list[Any]] = {}
    for key, text in map(options.split_setting, vary):
        varied.setdefault(key, []).extend(
            options.typed_value(each, document.folder) for each in split_values(text)
        )
    inputs = document.inputs() | input_files(varied, document.folder)
    with (
        OutputFolder.for_new_results(out, inputs, overwrite=overwrite)
        if out
        else contextlib.nullcontext() as folder
    ):
        with contextlib.closing(terminal.ProgressBar("compare")) as bar:
            result = compare(
                document.study,
                varied or None,
                repeats,
                workers=workers,
                cluster=cluster,
                folder=document.folder,
                progress=lambda now: bar.update(now.progress),
            )
        try:
            _show(result, as_json)
        finally:  # A reader that has gone must not cost the files.
            if folder is not None:
                result.export_to(folder)
                for remark in folder.remarks():
                    terminal.say(f"Warning: {remark}")
    return {"stopped": INTERRUPTED, "failed": FAILED}.get(result.status, 0)


def _show(result: Comparison, as_json: bool) -> None:
    if as_json:
        terminal.show_json(result.to_json())
    else:
        terminal.show(f"{result.finding}\n{result.summary}\n".lstrip())
        terminal.show_table(result.display_table, whole=True)
        if remarks := [f"Warning: {warning}" for warning in result.warnings if warning not in result.errors]:
            terminal.show("\n" + "\n".join(remarks))
    for error in result.errors:
        terminal.say(f"Error: {error}")
