"""Compile kernels with Numba, keep them on disk, and load them quickly."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with its disk cache."""

    def decorate(function: Function) -> Function:
        dispatcher: Any = numba.njit(cache=True, **options)(function)
        if cache := getattr(dispatcher, "_cache", None):
            cache.load_overload = partial(_load, cache.load_overload)
        return dispatcher  # type: ignore[no-any-return]

    return decorate


def _load(load: Callable[[Any, Any], Any], signature: Any, context: Any) -> Any:
    """Before it looks in its cache, Numba imports its whole compiler and SciPy: a third of a short command's time.

    Machine code needs only the runtime. On a miss the compiler still prepares itself.
    """
    context.refresh = partial(rtsys.initialize, context)
    try:
        return load(signature, context)
    finally:
        del context.refresh
