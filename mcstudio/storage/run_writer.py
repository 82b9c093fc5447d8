"""Saves a run into its folder, from its first checkpoint to its end."""

import contextlib
import os
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

from mcstudio.core import answers
from mcstudio.core.report import ENDED, Report
from mcstudio.engine.state import RunState
from mcstudio.files.atomic import WriteError
from mcstudio.storage import run_export, store
from mcstudio.storage.checkpoint import CHECKPOINT_FILE, Header, Summary, checkpoint_content
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.storage.provenance import Provenance
from mcstudio.study import fingerprint
from mcstudio.study.job import Job
from mcstudio.study.tables import map_tables, split_off


class RunWriter:
    """A run that fails, or whose end cannot be written, leaves a folder that held results as it was.

    What it had reached then goes into a new folder in the store.
    """

    def __init__(
        self,
        job: Job,
        provenance: Provenance,
        inputs: Collection[Path],
        folder: OutputFolder | None = None,
        origin: RunState | None = None,
        *,
        with_tables: bool = False,
        keep_brief: bool = True,
    ) -> None:
        """Without a `folder`, one is made in the store at the first save. A run that goes on from
        `origin` has its `provenance` so far.

        `with_tables` writes CSV files even there. Without `keep_brief`, none is made for a run that is
        over before its first checkpoint, which is quicker to repeat than to find again.
        """
        self._job, self._inputs, self._folder, self._origin = job, inputs, folder, origin
        self._provenance = provenance if origin is None else provenance.continued_by(job)
        self._first_provenance = self._provenance.replace(versions=provenance.versions)
        self._with_tables = with_tables or (
            folder is not None and ((folder.path / "estimates.csv").exists() or not store.holds(folder.path))
        )
        self._keep_brief = keep_brief
        #: The study without its large tables, and the digests of its keys.
        self._study: dict[str, Any] = {}
        self._digests: dict[str, str] = {}
        self._side_names: list[str] = []
        #: The folder and the time of the last checkpoint that was written.
        self.saved: tuple[Path, str] | None = None
        #: Says so, if the run had to be kept elsewhere.
        self.note = ""

    def provenance_at(self, state: RunState | None) -> Provenance:
        """This release has no part in the result until it has drawn something."""
        provenance = self._first_provenance if state is self._origin else self._provenance
        return provenance.replace(drawn=state.samplers) if state else provenance

    def save(self, state: RunState, report: Report) -> None:
        if self._folder is None:
            if not self._keep_brief and report.status in ("finished", "failed"):
                return
            self._folder = OutputFolder(store.new_folder(self._job.estimator.name))
        folder = self._folder
        if report.status == "failed" and folder.held_results:
            if self.saved:
                self._keep_elsewhere(folder, state, report)
            return
        try:
            self._write(folder, state, report)
        except WriteError:
            if report.status in ENDED and (folder.held_results or not store.holds(folder.path)):
                self._keep_elsewhere(folder, state, report)
            raise

    def remarks(self, fresh: Collection[Path]) -> list[str]:
        return self._folder.remarks(fresh) if self._folder and not self.note else []

    def close(self) -> None:
        if self._folder is not None:
            self._folder.close()

    def _keep_elsewhere(self, folder: OutputFolder, state: RunState, report: Report) -> None:
        other = RunWriter(self._job, self.provenance_at(state), self._inputs)
        # If there is no room there either, the checkpoints already written are all that is left of it.
        with contextlib.closing(other), contextlib.suppress(WriteError):
            other.save(state, report)
            assert other.saved is not None
            self.saved, self.note = other.saved, f"What it reached is kept as the run {other.saved[0].name}."
            if folder.held_results:
                folder.undo()

    def _write(self, folder: OutputFolder, state: RunState, report: Report) -> None:
        side_files: dict[str, bytes] = {}
        if not self._study or not all((folder.path / name).exists() for name in self._side_names):
            self._study, side_files = split_off(self._provenance.study, folder=folder.path)
            self._side_names = list(side_files)
            self._digests = fingerprint.inputs(map_tables(self._provenance.study, lambda table, _: table))
        provenance, ended = self.provenance_at(state).replace(study=self._study), report.status in ENDED
        rule = self._job.stop.plain()
        header = Header(
            _summary(provenance, report),
            rule,
            self._digests,
            {key: self._job.plugins.state_version(key) for key in self._job.components()},
            sorted(_relative(path, folder.path) for path in self._inputs),
        )
        contents = {**side_files, CHECKPOINT_FILE: checkpoint_content(header, provenance, report, state)}
        if ended or not (self.saved or folder.continues):
            study = (
                provenance.repeating(report) if ended else {**self._study, "versions": provenance.versions}
            )
            tables = run_export.tables_of(report) if self._with_tables else []
            if store.holds(folder.path):  # The checkpoint has them, and nobody has asked for a copy.
                tables = [table for table in tables if not table.is_large]
            folder.export(tables, study, rule, contents, final=report.status in ("finished", "stopped"))
        else:
            folder.replace(contents)
        self.saved = folder.path, header.summary.saved


def _summary(provenance: Provenance, report: Report) -> Summary:
    return Summary(
        provenance.title,
        report.status,
        datetime.now().isoformat(" ", "microseconds"),
        report.samples,
        report.seed,
        ", ".join(provenance.samplers.values()),
        answers.listed(report),
    )


def _relative(path: Path, folder: Path) -> str:
    """So that it still holds when both are moved, and tells no reader the user's home folder."""
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # It is on another drive.
        return path.as_posix()
