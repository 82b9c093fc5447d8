"""The window's stalls with a full run store: python -m benchmarks.stored_runs

It needs a display; on a server, put xvfb-run in front.
"""

import dataclasses
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from mcstudio.engine.pace import Pace
from mcstudio.files import archive
from mcstudio.storage import store
from mcstudio.storage.checkpoint import CHECKPOINT_FILE, Header, open_checkpoint
from mcstudio.workspace.documents import Document
from mcstudio.workspace.runs import ActiveRun, RunOptions, new_result

if TYPE_CHECKING:
    from benchmarks.driver import Driver

RUNS = 1000
STUDY = {
    "estimator": "model",
    "stop": {"samples": 500},
    "parameters": {"formulas": "play = gap - 1", "inputs": {"gap": "normal(mean=2, sd=0.1)"}},
}


def fill(count: int = RUNS) -> list[Path]:
    """Store one real run, and copies of it that are each an hour older. Newest first."""
    run = ActiveRun(new_result(Document(STUDY)), RunOptions(live=True))
    run.wait()
    first = run.result().folder
    assert first is not None
    with open_checkpoint(first) as checkpoint:
        header = checkpoint.header
    folders = [first]
    for hours in range(1, count):
        folders.append(Path(shutil.copytree(first, f"{first}-{hours}")))
        saved = (datetime.now() - timedelta(hours=hours)).isoformat(" ")
        summary = dataclasses.replace(header.summary, saved=saved, title=f"Trial {hours}")
        _replace_header(folders[-1] / CHECKPOINT_FILE, dataclasses.replace(header, summary=summary))
    return folders


def _replace_header(path: Path, header: Header) -> None:
    with zipfile.ZipFile(path) as old:
        others = {name: old.read(name) for name in old.namelist() if name != "header.json"}
    with path.open("wb") as file:
        archive.write(file, {"header": dataclasses.asdict(header)})
    with zipfile.ZipFile(path, "a") as new:
        for name, content in others.items():
            new.writestr(name, content)


def stalls(driver: "Driver") -> dict[str, float]:
    """The longest turn of the event loop, in seconds, for each use of the store. It deletes every run.

    Make the driver just before, and after `fill`, so that the first figure is that of its start.
    """
    from PySide6.QtCore import Qt

    from mcstudio.gui.views.prune import PruneDialog

    window, found = driver.window, {"at start": driver.longest_stall}
    runs, workspace = window.views.runs, window.workspace

    def measure(name: str, action: Callable[[], object], until: Callable[[], object] = lambda: True) -> None:
        waiting = [action]

        def is_done() -> bool:
            if waiting:  # Inside the event loop, so that it is timed too.
                waiting.pop()()
                return False
            return bool(until()) and not (runs.is_busy or workspace.has_work)

        driver.wait(is_done)
        longest = driver.longest_stall
        driver.wait(seconds=0.5)
        found[name] = max(longest, driver.longest_stall)

    def run_anew() -> None:
        window.commands.run.trigger()
        window.views.bring_up(runs)

    driver.show(STUDY)
    driver.run(Pace.FULL)
    measure("opening the view", lambda: window.views.bring_up(runs))
    measure("selecting all", runs.table.selectAll)
    measure("sorting", lambda: runs.table.horizontalHeader().setSortIndicator(1, Qt.SortOrder.AscendingOrder))
    measure("after a new run", run_anew)
    measure("searching", lambda: runs.search.setText("trial 1"))
    measure("ending the search", runs.search.clear)
    measure("opening Prune", runs.prune_button.click, lambda: runs.findChildren(PruneDialog)[0].rest.text())
    runs.findChildren(PruneDialog)[0].reject()
    measure("deleting all", lambda: runs.delete_wanted.emit(list(runs.runs)))
    assert not store.stored_runs()
    return found


if __name__ == "__main__":
    from benchmarks.driver import Driver

    with tempfile.TemporaryDirectory() as os.environ["MCSTUDIO_HOME"]:
        fill()
        print("| Longest stall | Reached | Target |\n|---|---|---|")
        for use, seconds in stalls(Driver()).items():
            print(f"| {RUNS:,} stored runs: {use} | {seconds * 1000:.0f} ms | 50 ms |")
