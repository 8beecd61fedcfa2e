"""Turn git commits and repositories into vectors: find silent vulnerability fixes, and similar repositories."""

from typing import Any

import lazy_loader

from gitvec.errors import missing_extra

__version__ = "0.2.0"

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    with missing_extra(name):
        return _load(name)
