"""Compile kernels with Numba, keep them on disk, and load them quickly."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

LAST_KNOWN_NUMBA = (0, 68)
"""This module uses private parts of Numba only up to this version. Raise it when the tests pass."""


def kernel(*, borrows: bool = False, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with its disk cache. Where no folder is writable, each run compiles the kernel again.

    A kernel that neither makes nor returns an array only `borrows` those that it is given. It need not count references
    to them, which can take most of the time of a loop that calls other kernels.
    """
    is_known = numba.version_info.short <= LAST_KNOWN_NUMBA
    if borrows and is_known:
        options["_nrt"] = False

    def decorate(function: Function) -> Function:
        dispatcher: Any
        try:
            dispatcher = numba.njit(cache=True, **options)(function)
        except RuntimeError:  # Numba can write neither beside the source, nor in the home folder or NUMBA_CACHE_DIR.
            return numba.njit(**options)(function)  # type: ignore[no-any-return]
        # With NUMBA_DISABLE_JIT set, Numba hands back the plain function.
        if dispatcher is not function and is_known:
            dispatcher._cache.load_overload = partial(_load_quickly, dispatcher._cache.load_overload)
        return dispatcher  # type: ignore[no-any-return]

    return decorate


def _load_quickly(load: Callable[[Any, Any], Any], signature: Any, context: Any) -> Any:
    """Before it looks in its cache, Numba imports its whole compiler and SciPy: a third of a short command's time.

    Cached machine code needs only Numba's runtime. If the cache lacks the kernel, the compiler still prepares itself.
    """
    from numba.core.runtime.nrt import rtsys

    context.refresh = partial(rtsys.initialize, context)
    try:
        return load(signature, context)
    finally:
        del context.refresh
