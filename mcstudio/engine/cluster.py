"""The same batches on a Dask cluster. Lost work is redrawn from its seed, so the bits never change."""

import contextlib
import functools
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from mcstudio.core.errors import Cancelled, InputError, RunError
from mcstudio.engine import remote
from mcstudio.engine.batches import BatchSpec, Deferred, Pending
from mcstudio.files import archive
from mcstudio.study.job import Job

CONNECT_SECONDS = 5
#: How long a run waits for a scheduler that has no workers.
IDLE_SECONDS = 30
#: Batches travel together in tasks of about this length, which hides the scheduler's overhead.
TASK_SECONDS = 0.05
MOST_BATCHES_IN_A_TASK = 32


@dataclass
class _Bundle:
    specs: list[BatchSpec] = field(default_factory=list)
    future: Any = None
    tallies: list[Any] | None = None


class Cluster:
    def __init__(self, address: str, local_workers: int) -> None:
        try:
            import distributed
        except ImportError:
            message = 'A cluster needs Dask. In the project\'s folder, run: pip install ".[cluster]"'
            raise InputError(message, "cluster") from None
        if not address.rpartition("://")[2].partition(":")[0].strip():
            raise InputError(f"'{address}' names no host. Write it as tcp://HOST:8786.", "cluster")
        self._address = address
        self._open = contextlib.ExitStack()
        try:
            target: Any = address
            if address == "local":
                # Loopback and one-off certificates, or any user of this machine could run code here.
                local = distributed.LocalCluster(  # type: ignore[no-untyped-call]
                    n_workers=local_workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    security=True,
                    dashboard_address="127.0.0.1:0",
                    scheduler_kwargs={"dashboard": False},
                    memory_limit=None,
                    silence_logs=logging.CRITICAL,
                )
                target = self._open.enter_context(local)
            self._client: Any = distributed.Client(  # type: ignore[no-untyped-call]
                target, timeout=CONNECT_SECONDS, set_as_default=False
            )
            self._open.callback(self._client.close, timeout=CONNECT_SECONDS)
            self._threads = self._thread_count() or 1
        except (OSError, ValueError, RuntimeError) as error:
            self.__exit__()
            raise RunError(f"Could not reach a Dask scheduler at {address}: {error}") from None
        #: Each job that was sent, its token and its description. A comparison's repeats share one.
        self._jobs: dict[int, tuple[Job, str, Any]] = {}
        self.end_run()

    def end_run(self) -> None:
        self._round = -1
        self._context: tuple[Any, ...] = ()
        self._bundle = _Bundle()
        self._bundle_size = 1

    @property
    def lookahead(self) -> int:
        return 3 * self._threads * self._bundle_size

    def _thread_count(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def _shared(self, data: bytes) -> Any:
        # A task rather than `scatter`, so that the scheduler can rebuild it when a worker dies.
        return self._client.submit(bytes, data, pure=False)

    def submit(self, job: Job, state: Any, spec: BatchSpec, cancelled: threading.Event) -> Pending:
        if spec.round != self._round:
            if id(job.estimator) not in self._jobs:
                self._jobs[id(job.estimator)] = job, secrets.token_hex(8), self._shared(remote.describe(job))
            _, token, described = self._jobs[id(job.estimator)]
            self._round = spec.round
            self._context = token, described, job.seed, self._shared(archive.to_bytes(state))
        bundle = self._bundle
        bundle.specs.append(spec)
        if len(bundle.specs) >= self._bundle_size:
            self._send()
        return Deferred(functools.partial(self._result, bundle, len(bundle.specs) - 1, cancelled))

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
        return map(function, items)

    def _send(self) -> None:
        bundle, self._bundle = self._bundle, _Bundle()
        specs = [tuple(spec) for spec in bundle.specs]
        bundle.future = self._client.submit(_call, *self._context, specs, pure=False)

    def _result(self, bundle: _Bundle, index: int, cancelled: threading.Event) -> Any:
        if bundle.future is None:
            self._send()
        if bundle.tallies is None:
            error, tallies, seconds = self._wait(bundle.future, cancelled)
            if error:
                raise RunError(error)
            bundle.tallies = archive.from_bytes(tallies)
            fitting = int(TASK_SECONDS * len(bundle.specs) / seconds)
            self._bundle_size = max(min(fitting, 2 * self._bundle_size, MOST_BATCHES_IN_A_TASK), 1)
        return bundle.tallies[index]

    def _wait(self, future: Any, cancelled: threading.Event) -> Any:
        staffed_at = time.monotonic()
        while not cancelled.is_set():
            try:
                with contextlib.suppress(TimeoutError):
                    return future.result(timeout=0.2)
                if threads := self._thread_count():
                    self._threads, staffed_at = threads, time.monotonic()
            except ModuleNotFoundError as error:
                raise RunError(f"The cluster's workers lack a package that this run needs: {error}") from None
            except Exception as error:
                raise RunError(
                    f"The cluster at {self._address} failed: {type(error).__name__}: {error}"
                ) from None
            if time.monotonic() - staffed_at > IDLE_SECONDS:
                raise RunError(f"The scheduler at {self._address} has had no workers for {IDLE_SECONDS} s.")
        raise Cancelled

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._open.close()


# A lambda travels by value, so a machine without MC Studio fails in the task, with a clear cause.
_call = lambda *arguments: __import__("mcstudio.engine.remote", fromlist=["_"]).draw_all(*arguments)  # noqa: E731
