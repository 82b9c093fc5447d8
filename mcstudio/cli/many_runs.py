"""What `compare` and `sweep` share: a progress bar, the result in words or JSON, and its folder."""

import contextlib
from collections.abc import Callable, Collection
from pathlib import Path

from mcstudio.cli import terminal
from mcstudio.cli.main import FAILED, INTERRUPTED
from mcstudio.comparison import Comparison
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.what_if.result import Sweep


def perform(
    title: str,
    work: Callable[..., Comparison | Sweep],
    inputs: Collection[Path],
    out: Path | None,
    *,
    overwrite: bool,
    as_json: bool,
) -> int:
    """`work` takes the keyword `progress`. Returns the exit status."""
    with (
        OutputFolder.for_new_results(out, inputs, overwrite=overwrite)
        if out
        else contextlib.nullcontext() as folder
    ):
        with contextlib.closing(terminal.ProgressBar(title)) as bar:
            result = work(progress=lambda now: bar.update(now.progress))
        try:
            _show(result, as_json)
        finally:  # A reader that has gone must not cost the files.
            if folder is not None:
                result.export_to(folder)
                for remark in folder.remarks():
                    terminal.say(f"Warning: {remark}")
    return {"stopped": INTERRUPTED, "failed": FAILED}.get(result.status, 0)


def _show(result: Comparison | Sweep, as_json: bool) -> None:
    if as_json:
        terminal.show_json(result.to_json())
    else:
        terminal.show(f"{result.finding}\n{result.summary}".lstrip())
        for table in result.display_tables if isinstance(result, Sweep) else [result.display_table]:
            terminal.show()
            terminal.show_table(table, whole=True)
        if remarks := [f"Warning: {warning}" for warning in result.warnings if warning not in result.errors]:
            terminal.show("\n" + "\n".join(remarks))
    for error in result.errors:
        terminal.say(f"Error: {error}")
