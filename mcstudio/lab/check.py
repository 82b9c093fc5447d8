"""Puts one sampler through every test, on a thread that can be left behind if the sampler hangs."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mcstudio.api.samplers import KINDS, Sampler
from mcstudio.api.stream import SamplerChoice
from mcstudio.core.blas import one_blas_thread
from mcstudio.core.errors import InputError, RunError, blaming, suggestion
from mcstudio.core.kernels import is_compiling
from mcstudio.core.tasks import Task
from mcstudio.lab import behaviour, designs, scalars, spheres
from mcstudio.lab.drawing import SamplerUnderTest
from mcstudio.lab.report import LabReport, Verdict
from mcstudio.plugin_host import discovery, registry
from mcstudio.plugin_host.guard import guarded
from mcstudio.study.job import MAX_SEED, check_kind, choose_samplers, fresh_seed

EXAMINERS = {
    "uniform": (scalars.examine_uniform, ()),
    "normal": (scalars.examine_normal, ()),
    "sphere": (spheres.examine, spheres.DIMENSIONS),
    "design": (designs.examine, designs.DIMENSIONS),
}
DRAWING_SECONDS = 4.0
#: A sampler that takes this long over a few draws has hung.
HANG_SECONDS = 20.0


def check_sampler(
    name: str | type[Sampler],
    *,
    parameters: Mapping[str, Any] = {},
    using: Mapping[str, str] = {},
    seed: int | None = 1,
    seconds: float = DRAWING_SECONDS,
    progress: Callable[[float], None] | None = None,
    cancelled: threading.Event | None = None,
) -> LabReport:
    """Test a sampler, given as a name such as "normal/clt" or as a class that need not be registered.

    `using` names the samplers that it draws from, by kind. Drawing stops after `seconds`, so a slow
    sampler is tested on fewer values. Raises `InputError` for a bad argument, but any fault of the
    sampler's is a failed verdict.
    """
    if seed is not None and not 0 <= seed <= MAX_SEED:
        raise InputError(f"Must be from 0 to {MAX_SEED}, not {seed}.", "seed")
    if not seconds > 0:
        raise InputError(f"Must be greater than 0, not {seconds}.", "seconds")
    sampler = _named(name) if isinstance(name, str) else _unregistered(name)
    key = discovery.key_of(sampler)
    for kind in using:
        check_kind(kind)
    with blaming(f"The sampler {key}"):
        choice = SamplerChoice(sampler, sampler.Parameters.parse(parameters))
    choices = {**choose_samplers(using, {}), sampler.kind: choice}
    subject = SamplerUnderTest(sampler.kind, choices, fresh_seed() if seed is None else seed, seconds)
    try:
        return _watched(subject, key, progress or (lambda fraction: None), cancelled or threading.Event())
    finally:
        subject.cancelled.set()


def _named(name: str) -> type[Sampler]:
    plugins = registry.current()
    kind, slash, short_name = name.partition("/")
    if slash:
        check_kind(kind)
        return plugins.sampler(kind, short_name)
    known = [f"{kind}/{found}" for kind in KINDS for found in plugins.names(kind)]
    matches = [key for key in known if key.endswith(f"/{name}")]
    if len(matches) == 1:
        return _named(matches[0])
    raise InputError(f"Name a sampler as KIND/NAME, not '{name}'. {suggestion(name, matches or known)}")


def _unregistered(sampler: type[Sampler]) -> type[Sampler]:
    try:
        discovery.checked(sampler, Sampler)
    except discovery.PluginError as error:
        raise InputError(str(error)) from None
    return guarded(sampler)


def _watched(
    subject: SamplerUnderTest, key: str, progress: Callable[[float], None], cancelled: threading.Event
) -> LabReport:
    task = Task(lambda: _examined(subject, key)).start()
    while not cancelled.is_set():
        if task.wait(0.05):
            progress(1.0)
            return task.result()
        progress(subject.progress)
        if is_compiling():
            subject.note_activity()
        if time.monotonic() - subject.last_activity > HANG_SECONDS:
            complaint = (
                f"A call had not returned after {HANG_SECONDS:g} seconds. Does a loop in it never end?"
            )
            return LabReport(key, subject.seed, (Verdict("Output", False, complaint),))
    return LabReport(key, subject.seed, stopped=True)


def _examined(subject: SamplerUnderTest, key: str) -> LabReport:
    examine, dimensions = EXAMINERS[subject.kind]
    try:
        # Overflow and the like show in the verdicts, so NumPy need not warn of them too.
        with np.errstate(all="ignore"), one_blas_thread:
            with blaming(f"The sampler {key}"):
                shapes = behaviour.usable_shapes(subject, dimensions)
                verdicts = [behaviour.output(subject, shapes), behaviour.repeatability(subject, shapes[0])]
            if subject.kind != "uniform":
                verdicts.append(behaviour.extremes(subject, shapes[0]))
            subject.progress = 0.05
            samples, statistical, plots = examine(subject, shapes)
    except (RunError, InputError) as error:
        return LabReport(key, subject.seed, (Verdict("Output", False, str(error)),))
    values = sum(sample.values.size for sample in samples)
    usual = sum(sample.wanted * sample.values[0].size for sample in samples)
    if values < usual:
        subject.notes.append(
            f"To save time, this sampler was tested on {values:,} values instead of {usual:,}, "
            "so a small fault could have been missed. Allow more seconds for the full test."
        )
    if subject.sampler_class.approximate:
        subject.notes.append("This sampler declares itself approximate, so failures are to be expected.")
    return LabReport(
        key,
        subject.seed,
        (*verdicts, *statistical),
        values,
        samples[0].nanoseconds,
        tuple(subject.notes),
        tuple(plots),
    )
