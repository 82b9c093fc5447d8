"""What it means to start, open and continue a run, in the window and on the command line alike."""

import contextlib
import functools
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from mcstudio.api.schedule import MAX_SAMPLES, Stop
from mcstudio.core.errors import InputError, RunError
from mcstudio.core.report import ENDED, Report
from mcstudio.engine.pace import Pace
from mcstudio.engine.run import Run
from mcstudio.engine.state import RunState
from mcstudio.engine.workers import workers_for
from mcstudio.files.atomic import write_bytes
from mcstudio.storage.checkpoint import summary_of
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.storage.ownership import with_words
from mcstudio.storage.provenance import Provenance
from mcstudio.storage.run_writer import RunWriter
from mcstudio.storage.stored_run import read_run, restore
from mcstudio.study import fingerprint
from mcstudio.study.files import STUDY_FILE
from mcstudio.study.job import WORDS, Job, prepare
from mcstudio.workspace.documents import Document


@dataclass(frozen=True)
class RunOptions:
    """How to run. None of it changes a result."""

    workers: int | None = None
    cluster: str | None = None
    pace: Pace = Pace.FULL
    #: For a window: reports come with plots at the screen's rate, and even a brief run is kept. Without
    #: it, a run's CSV files are written wherever it is kept.
    live: bool = False
    #: A preview is not saved.
    preview: bool = False


@dataclass(frozen=True)
class Result:
    """A run at one moment. A stored one that cannot go on has no `job`."""

    provenance: Provenance
    report: Report
    job: Job | None = None
    state: RunState | None = None
    #: The files that its study and data came from.
    inputs: frozenset[Path] = frozenset()
    #: Where it is saved, and the time of that checkpoint. Any other there is someone else's work.
    folder: Path | None = None
    saved: str = ""
    #: Why a stored run cannot go on.
    obstacle: str = ""
    #: False when its study cannot be run either, as when its plugin has gone.
    can_rerun: bool = True
    caveat: str = ""
    is_preview: bool = False

    @property
    def can_continue(self) -> bool:
        if self.job is None or self.state is None or self.report.status not in ENDED:
            return False
        return self.job.estimator.schedule(self.state.state) is not None

    def longer(self, factor: int) -> Stop | None:
        """A rule for `factor` times the samples of a finished run. Any other first meets its own."""
        if self.report.status != "finished":
            return None
        return Stop(samples=min(factor * self.report.samples, MAX_SAMPLES))

    def reworded(self, **words: str | None) -> "Result":
        """With another title, author or notes. None keeps what it has."""
        given = {key: text for key, text in words.items() if text is not None}
        provenance = self.provenance.replace(study={**self.provenance.study, **given})
        return replace(self, provenance=provenance, job=self.job and self.job.replace(**given))

    def document(self) -> Document:
        """The study that runs it again from its seed."""
        return Document(self.provenance.study, self.folder or Path(), sources=self.inputs)


def new_result(document: Document) -> Result:
    """A run that has not begun. Raises `InputError` if its study is not valid."""
    job = prepare(document.study, document.folder)
    return Result(Provenance.of(job), Report("running", job.seed, 0, 0.0), job, inputs=document.inputs())


def stored_result(folder: Path, *, to_continue: bool = True) -> Result:
    """Without `to_continue`, no plugin's code runs."""
    run = read_run(folder)
    inputs = frozenset((folder / path).resolve() for path in run.header.input_files)
    result = Result(
        run.provenance, run.report, None, None, inputs, folder, run.header.summary.saved, caveat=run.caveat
    )
    if not to_continue:
        return result
    try:
        job, state = restore(run)
    except InputError as error:
        result = replace(result, obstacle=f"This run cannot go on. {error}")
        try:
            new_result(result.document())
        except (InputError, RunError):
            return replace(result, can_rerun=False)
        return result
    return replace(result, job=job, state=state)


def keep_words(result: Result) -> None:
    """Put its title, author and notes into its saved run, unless that is in use or cannot be changed."""
    if (folder := result.folder) is None or summary_of(folder).saved != result.saved:
        return
    words = {key: result.provenance.study.get(key, "") for key in WORDS}
    with contextlib.suppress(InputError, OSError), OutputFolder(folder):
        if (study := with_words(folder, words)) is not None:
            write_bytes(folder / STUDY_FILE, study)


def latest(result: Result) -> Result:
    """With any progress that another program has added to its folder since.

    If the folder has gone or holds another run, the result parts from it and is saved anew.
    """
    if result.folder is None or summary_of(result.folder).saved == result.saved:
        return result
    with contextlib.suppress(InputError):
        stored = stored_result(result.folder)
        then, now = (fingerprint.inputs(each.provenance.study) for each in (result, stored))
        if then == now:
            return stored
    return replace(result, folder=None, saved="")


class ActiveRun(Run):
    """A run under way, which holds its folder until it has ended and been saved."""

    def __init__(
        self, start: Result, options: RunOptions, folder: OutputFolder | None = None, stop: Stop | None = None
    ) -> None:
        """Begins or goes on from `start`, to `stop` if that is given. A new run may be given a `folder`."""
        if start.job is None:
            raise InputError(start.obstacle)
        if start.folder is not None:
            folder = OutputFolder.to_continue(start.folder, start.saved, start.inputs)
        job = start.job if stop is None else start.job.replace(stop=stop)
        self.start, self.is_preview = start, options.preview
        self._run_writer = RunWriter(
            job,
            start.provenance,
            start.inputs,
            folder,
            start.state,
            with_tables=not options.live,
            keep_brief=options.live,
        )
        super().__init__(
            job,
            functools.partial(workers_for, options.workers, options.cluster),
            start.state,
            pace=options.pace,
            live=options.live,
            writer=None if options.preview else self._run_writer,
            report=start.report if start.state else None,
        )

    @property
    def note(self) -> str:
        """Says so, if it could not be kept in its own folder."""
        return self._run_writer.note

    @property
    def failure_message(self) -> str:
        return f"{self.report.error.rstrip('.')}. {self.note}" if self.note else self.report.error

    def remarks(self, fresh: Collection[Path] = ()) -> list[str]:
        """On the other files in its folder, if the results there have changed."""
        changed = self.report.status != "failed" and self.report.samples != self.start.report.samples
        return self._run_writer.remarks(fresh) if changed else []

    def result(self) -> Result:
        folder, saved = self._run_writer.saved or (self.start.folder, self.start.saved)
        provenance = self._run_writer.provenance_at(self.state)
        return Result(
            provenance,
            self.report,
            self.job,
            self.state,
            self.start.inputs,
            folder,
            saved,
            is_preview=self.is_preview,
        )
