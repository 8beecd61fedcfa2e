"""A pool of worker processes on this machine that can be stopped at any moment.

The standard pool waits for ever if a worker dies while it is sending a result. So does loky's, and pebble's polling
adds a tenth of a second to every command. This module adds what the standard pool lacks.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any, cast

LAST_KNOWN_PYTHON = (3, 14)
"""A private part of the standard pool is used only up to this version. Raise it when the tests pass."""
_PIPE_BYTES = 2**20

# A worker is forked while this is held, and must be able to take it again to start workers of its own.
_daemon_lock = threading.RLock()


class LocalPool(Executor):
    def __init__(self, jobs: int, start_method: str, prepare: Callable[[], None]) -> None:
        self._context = _RecordingContext(start_method)
        self._pool: Any = ProcessPoolExecutor(jobs, cast(Any, self._context), _prepare_worker, (prepare,))
        self._widen_pipe()

    def _widen_pipe(self) -> None:
        """A large result would otherwise pass in small pieces, with a switch between processes for each."""
        if sys.platform == "linux" and sys.version_info[:2] <= LAST_KNOWN_PYTHON:
            import fcntl

            with suppress(OSError):  # A user may have only so much memory in pipes.
                fcntl.fcntl(self._pool._result_queue._writer, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def submit(self, run: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        with _allowing_children():  # The standard pool starts its workers when it is given work.
            return self._pool.submit(run, *arguments, **keywords)  # type: ignore[no-any-return]

    def has_dead_worker(self) -> bool:
        return bool(wait([process.sentinel for process in self._workers()], 0))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Kill the workers, whatever they are doing."""
        for process in self._workers():
            process.kill()
        # After half a result the pool waits for the rest, until our own copy of the pipe's writing end is closed too.
        if sys.version_info[:2] <= LAST_KNOWN_PYTHON and self._pool._result_queue:
            self._pool._result_queue._writer.close()
        self._pool.shutdown(wait, cancel_futures=cancel_futures)

    def _workers(self) -> list[BaseProcess]:
        return [process for process in self._context.processes if process.pid]


class _RecordingContext:
    """A multiprocessing context that remembers the processes made with it, which a pool does not reveal."""

    def __init__(self, start_method: str) -> None:
        self._context: Any = multiprocessing.get_context(start_method)
        self.processes: list[BaseProcess] = []

    def Process(self, *arguments: Any, **keywords: Any) -> BaseProcess:
        self.processes.append(self._context.Process(*arguments, **keywords))
        return self.processes[-1]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


@contextmanager
def _allowing_children() -> Iterator[None]:
    """A worker of `multiprocessing.Pool` may have no children, lest they outlive it. Ours end with their parent."""
    current = multiprocessing.current_process()
    if not multiprocessing.parent_process():  # A main process is never a daemon.
        yield
        return
    with _daemon_lock:
        was_daemon, current.daemon = current.daemon, False
        try:
            yield
        finally:
            current.daemon = was_daemon


def _prepare_worker(prepare: Callable[[], None]) -> None:
    prepare()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which then stops the workers.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
