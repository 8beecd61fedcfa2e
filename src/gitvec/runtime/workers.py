"""Hand batches to worker processes, here or on Dask; keep their order, and survive a worker's death."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import closing, contextmanager
from contextvars import Context, ContextVar, copy_context
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from threadpoolctl import threadpool_limits

from gitvec.errors import GitvecError, missing_extra
from gitvec.runtime import limits
from gitvec.runtime.local_pool import LocalPool

if TYPE_CHECKING:
    from gitvec.runtime.dask_pool import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""Called with the number of items done and the number in all."""

_LIVENESS_SECONDS = 1.0
_FEWEST_SIDE_BY_SIDE, _MOST_SIDE_BY_SIDE = 4, 256
_MOST_FOR_ONE_WORKER = 500
_has_watchdog = False
# Forked workers inherit the loaded kernels and model instead of loading them again.
_start_method = "fork" if sys.platform == "linux" else "spawn"
_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)
_idle_pools: ContextVar[list[tuple[Executor, int]] | None] = ContextVar("idle_pools", default=None)
_is_attempt = ContextVar("is_attempt", default=False)


@contextmanager
def scheduler(address: str | None) -> Iterator[None]:
    """Within this block, run on the Dask cluster at `address` what would run on this machine's cores."""
    if not address:
        yield
        return
    with missing_extra("a scheduler"):
        from gitvec.runtime.dask_pool import Cluster
    cluster = Cluster(address)
    token = _cluster.set(cluster)
    try:
        yield
    finally:
        _cluster.reset(token)
        cluster.close()


@contextmanager
def keeping_workers() -> Iterator[Context]:
    """Yield a context in which one call of `map_batches` leaves its workers to the next, which saves their start."""
    idle: list[tuple[Executor, int]] = []
    context = copy_context()
    if _idle_pools.get() is None and not is_distributed():  # Inside another such context, its workers serve.
        context.run(_idle_pools.set, idle)
    try:
        yield context
    finally:
        for pool, _ in idle:
            pool.shutdown()


def is_distributed() -> bool:
    """Whether workers may lack this machine's files."""
    return _cluster.get() is not None


def starts_workers() -> bool:
    """Whether `map_batches` starts processes, which may inherit what this one has loaded."""
    return not (_is_attempt.get() or is_distributed())


def own_cores(jobs: int | None) -> int:
    """Return how many of this machine's cores this process may keep busy before it starts any workers."""
    return _job_count(jobs) if starts_workers() else 1


def fork_from_server(preload: str) -> None:
    """Start workers from a server process that has imported `preload`.

    A program with threads must call this, because a plain fork would copy the locks and pipes that they hold.
    """
    global _start_method
    if _start_method == "fork":
        _start_method = "forkserver"
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload([preload])
        forkserver.ensure_running()


def map_batches(
    work: Callable[[Sequence[Item]], Sequence[Result]],
    items: Sequence[Item],
    *,
    crashed: Callable[[Item], Result],
    batch_size: int,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Generator[Result, None, None]:
    """Yield `work`'s result for each item, in order, holding only a few batches at a time.

    The batch in hand when a worker dies is run again item by item, and an item that kills a
    worker on its own gives `crashed(item)`.
    """
    if _is_attempt.get():  # This is a worker of `side_by_side`.
        if len(items) > _MOST_FOR_ONE_WORKER:
            raise _TooLargeError
        yield from work(items) if items else ()
        return
    idle, jobs = _idle_pools.get(), min(_job_count(jobs), len(items))
    if not items:
        return
    waiting = deque(_batches(items, batch_size, jobs))
    running: deque[tuple[Sequence[Item], Future[Sequence[Result]]]] = deque()
    if idle and idle[-1][1] < jobs:
        idle.pop()[0].shutdown()
    pool, size = idle.pop() if idle else (_start_pool(jobs), jobs)
    done = suspects = 0
    try:
        while waiting or running:
            try:
                # After a worker's death each item of its batch runs alone, to find the one that caused it.
                while waiting and len(running) < (1 if suspects else 4 * jobs):
                    running.append((waiting[0], pool.submit(_run, work, waiting[0])))
                    waiting.popleft()
                results = _result(running[0][1], pool)
                running.popleft()
            except BrokenExecutor:
                pool.shutdown()
                pool = _start_pool(size)
                waiting.extendleft(batch for batch, _ in reversed(running))
                running.clear()
                batch = waiting.popleft()
                if not suspects:
                    waiting.extendleft([item] for item in reversed(batch))
                    suspects = len(batch)
                    continue
                results = [crashed(batch[0])]
            suspects = max(0, suspects - 1)
            done += len(results)
            if progress:
                progress(done, len(items))
            yield from results
    finally:
        if idle is None or waiting or running:
            pool.shutdown()
        else:
            idle.append((pool, size))


def side_by_side(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    may_repeat: Callable[[Item], bool] = lambda _: True,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Result]:
    """Yield `work(item)` for each item, in order, where `work` itself calls `map_batches`.

    Each item that `may_repeat` is first tried in one worker, so that small ones share the cores. If it proves large
    or kills the worker, it is run again here and has all the workers to itself.
    """
    finished: dict[int, Result] = {}
    with keeping_workers() as context:
        for start in range(0, len(items), _MOST_SIDE_BY_SIDE):
            places = range(len(items))[start : start + _MOST_SIDE_BY_SIDE]
            tried = [(place, items[place]) for place in places if may_repeat(items[place])]
            if len(tried) >= _FEWEST_SIDE_BY_SIDE and not is_distributed():
                attempts = map_batches(partial(_attempts, work), tried, crashed=lambda _: {}, batch_size=1, jobs=jobs)
                with closing(attempts):
                    while (attempt := context.run(next, attempts, None)) is not None:
                        finished |= attempt
                        if progress:
                            progress(start + len(finished), len(items))
            for place in places:
                result = finished.pop(place) if place in finished else context.run(work, items[place])
                if progress:
                    progress(place + 1 + len(finished), len(items))
                yield result


class _TooLargeError(Exception):
    """A worker has been given work that all the workers should share."""


def _attempts(work: Callable[[Item], Result], batch: Sequence[tuple[int, Item]]) -> list[dict[int, Result]]:
    ((place, item),) = batch
    context = copy_context()
    context.run(_is_attempt.set, True)
    try:
        return [{place: context.run(work, item)}]
    except _TooLargeError:
        return [{}]


def watched(items: Iterable[Item]) -> Iterator[Item]:
    """Renew the allowance of processor time whenever an item is taken; the worker dies if it overruns one."""
    for item in items:
        _arm_watchdog(limits.ITEM_CPU_SECONDS)
        yield item


def _batches(items: Sequence[Item], batch_size: int, jobs: int) -> Iterator[Sequence[Item]]:
    """Batches shrink towards the end, so that the workers finish together."""
    start = 0
    while start < len(items):
        size = min(batch_size, 1 + (len(items) - start) // (2 * jobs))
        yield items[start : start + size]
        start += size


def _job_count(jobs: int | None) -> int:
    if cluster := _cluster.get():
        return cluster.size()
    if jobs is None and multiprocessing.current_process().daemon:  # The caller's own pool uses the cores already.
        return 1
    if jobs is None:
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if jobs < 1:
        raise GitvecError(f"the number of jobs must be at least 1, not {jobs}")
    return jobs


def _arm_watchdog(seconds: float) -> None:
    # The signal's default action ends the process even inside C code, which no handler could do.
    if _has_watchdog:
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _run(work: Callable[[Sequence[Item]], Sequence[Result]], batch: Sequence[Item]) -> Sequence[Result]:
    try:
        return work(batch)
    finally:
        _arm_watchdog(0)


def _start_pool(jobs: int) -> Executor:
    if cluster := _cluster.get():
        return cluster.executor(_prepare_process)
    return LocalPool(jobs, _start_method, _prepare_process)


def _result(future: Future[Result], pool: Executor) -> Result:
    """Wait for a result. The pool would not notice a worker that dies in the middle of sending one."""
    while not futures.wait([future], _LIVENESS_SECONDS).done:
        if isinstance(pool, LocalPool) and pool.has_dead_worker():
            raise BrokenExecutor
        if cluster := _cluster.get():
            cluster.wait_for_a_worker()
    return future.result()


def _prepare_process() -> None:
    global _has_watchdog
    _has_watchdog = hasattr(signal, "setitimer")
    threadpool_limits(1)
    gc.freeze()
    gc.set_threshold(100_000)
