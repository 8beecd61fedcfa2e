"""A Dask cluster as the executor that `workers.map_batches` hands its batches to."""

import importlib.metadata
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import distributed

import gitvec
from gitvec.errors import GitvecError

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
_GONE = "the Dask scheduler went away; run the command again to resume"
# Parsers and git readers belong to a process, so a worker with several threads takes one batch at a time.
_one_at_a_time = threading.Lock()


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            self._client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise GitvecError(f"cannot reach a Dask scheduler at {address} ({error}); is it running?") from None
        self._address = address
        try:
            self.wait_for_a_worker()
            self._check_versions()
        except GitvecError:
            self.close()
            raise

    def wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise GitvecError(f"the scheduler has no workers; start some with: dask worker {self._address}") from None
        except Exception:
            raise GitvecError(_GONE) from None

    def _check_versions(self) -> None:
        try:
            versions = set(self._client.run(importlib.metadata.version, "gitvec").values())
        except ImportError:
            versions = {"missing"}
        if others := versions - {gitvec.__version__}:
            raise GitvecError(f"a worker's gitvec is {others.pop()}; install {gitvec.__version__} on every worker")

    def size(self) -> int:
        return max(len(self._client.nthreads()), 1)

    def executor(self, prepare: Callable[[], None]) -> Executor:
        return _Executor(self._client, prepare)

    def close(self) -> None:
        self._client.close()


class _Executor(Executor):
    """Takes `submit(run, work, batch)`, always with the same `run` and `work`."""

    def __init__(self, client: Any, prepare: Callable[[], None]) -> None:
        self._client, self._prepare = client, prepare
        self._shared: Any = None
        self._running: set[Any] = set()

    def submit(self, run: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        work, batch = arguments
        # The work may hold a model, so it is sent once, as the result of a task that Dask can run again if its
        # worker dies. It is unpickled inside each task, so that a failure to load it is that task's error.
        self._shared = self._shared or self._client.submit(bytes, pickle.dumps((run, work)), pure=False)
        task = self._client.submit(_perform, self._prepare, self._shared, pickle.dumps(batch), pure=False)
        self._running.add(task)
        future: Future[Any] = Future()
        task.add_done_callback(lambda _: self._settle(task, future))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with suppress(Exception):  # The scheduler may be gone.
            self._client.cancel(list(self._running))

    def _settle(self, task: Any, future: Future[Any]) -> None:
        try:
            future.set_result(task.result())
        except distributed.KilledWorker:
            future.set_exception(BrokenExecutor())
        except BaseException as error:
            future.set_exception(error if task.status == "error" else GitvecError(_GONE))
        self._running.discard(task)


def _perform(prepare: Callable[[], None], shared: bytes, batch: bytes) -> Any:
    with _one_at_a_time:
        _once(prepare)
        run, work = _opened(shared)
        return run(work, pickle.loads(batch))


@cache
def _once(prepare: Callable[[], None]) -> None:
    prepare()


@lru_cache(maxsize=16)
def _opened(shared: bytes) -> Any:
    return pickle.loads(shared)
