"""Compile kernels with Numba, keep them on disk, and load them quickly."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, Popen, TimeoutExpired
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

LAST_KNOWN_NUMBA = (0, 68)
"""This module uses private parts of Numba only up to this version. Raise it when the tests pass."""

_LONGEST_WAIT_SECONDS = 30
_on_miss = ContextVar[Callable[[], None] | None]("on_miss", default=None)


def kernel(*, borrows: bool = False, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with its disk cache. Where no folder is writable, each run compiles the kernel again.

    A kernel that neither makes nor returns an array only `borrows` those that it is given. It need not count references
    to them, which can take most of the time of a loop that calls other kernels.
    """
    options |= _options(borrows)

    def decorate(function: Function) -> Function:
        dispatcher: Any
        try:
            dispatcher = numba.njit(cache=True, **options)(function)
        except RuntimeError:  # Numba can write neither beside the source, nor in the home folder or NUMBA_CACHE_DIR.
            return numba.njit(**options)(function)  # type: ignore[no-any-return]
        # With NUMBA_DISABLE_JIT set, Numba hands back the plain function.
        if dispatcher is not function and _is_known():
            dispatcher._cache.load_overload = partial(_load_quickly, dispatcher._cache.load_overload)
        return dispatcher  # type: ignore[no-any-return]

    return decorate


def helper(*, borrows: bool = False, **options: Any) -> Callable[[Function], Function]:
    """A part of kernels, which compiles sooner since it gets no entry for Python. Python runs it uncompiled."""
    return register_jitable(**options, **_options(borrows))


@contextmanager
def compiling_meanwhile(trial: Callable[[], object]) -> Iterator[None]:
    """If this block has to compile a kernel, let another process fill the cache with those that `trial` calls.

    Numba compiles on one core, and a first run would spend most of its time on that.
    """
    processes: list[Popen[bytes]] = []

    def start() -> None:
        _on_miss.set(None)
        # A frozen program or a server that embeds Python names itself here, or nothing.
        if getattr(sys, "frozen", False) or not Path(sys.executable or "").name.lower().startswith("python"):
            return
        # It imports from where this process does, but not from the current folder, which may be untrusted.
        program = f"import sys; sys.path[:] = sys.argv[1:]; import {trial.__module__} as it; it.{trial.__name__}()"
        command = [sys.executable, "-I", "-B", "-c", program, *filter(os.path.isabs, sys.path)]
        with suppress(OSError):  # Whatever the other process fails to do, this one does later.
            processes.append(Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL))

    token = _on_miss.set(start)
    try:
        yield
        for process in processes:
            with suppress(TimeoutExpired):
                process.wait(_LONGEST_WAIT_SECONDS)
    finally:
        _on_miss.reset(token)
        for process in processes:
            with process:
                process.kill()


def _options(borrows: bool) -> dict[str, bool]:
    return {"no_cfunc_wrapper": True} | ({"_nrt": False} if borrows and _is_known() else {})


def _is_known() -> bool:
    return bool(numba.version_info.short <= LAST_KNOWN_NUMBA)


def _load_quickly(load: Callable[[Any, Any], Any], signature: Any, context: Any) -> Any:
    """Before it looks in its cache, Numba imports its whole compiler and SciPy: a third of a short command's time.

    Cached machine code needs only Numba's runtime. If the cache lacks the kernel, the compiler still prepares itself.
    """
    from numba.core.runtime.nrt import rtsys

    context.refresh = partial(rtsys.initialize, context)
    try:
        loaded = load(signature, context)
    finally:
        del context.refresh
    if loaded is None and (on_miss := _on_miss.get()):
        on_miss()
    return loaded
