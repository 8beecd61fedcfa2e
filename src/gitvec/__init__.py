"""Turn git commits and functions into vectors, and find the commits that fix vulnerabilities."""

from typing import Any

import lazy_loader

from gitvec.errors import GitvecError

__version__ = "0.1.0"

_TRAIN_EXTRA = ("httpx", "scipy", "sklearn", "torch")
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    try:
        return _load(name)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _TRAIN_EXTRA:
            raise
        raise GitvecError(f'{name} needs {error.name}; in the gitvec checkout, run: pip install ".[train]"') from None
