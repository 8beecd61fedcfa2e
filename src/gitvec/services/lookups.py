"""Ask a public service about many packages, remember its answers, and give up on it once it is down."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gitvec.errors import GitvecError
from gitvec.services.http import BusyError, HttpClient, Retries, UnreachableError
from gitvec.storage.cache import KeyValueCache

_RETRIES = Retries(attempts=3, longest_wait=60)
_TIMEOUT_SECONDS = 30


class NotCachedError(GitvecError):
    """The run is offline, and the cache has no answer."""


class Lookups:
    """Threads may share it. Offline, it gives the cached answers, however old they are."""

    def __init__(
        self, name: str, url: str, *, fresh_seconds: float, cache: KeyValueCache | None, offline: bool
    ) -> None:
        self._name, self._url, self._fresh_seconds = name, url.rstrip("/"), fresh_seconds
        self._cache, self._offline = cache, offline
        self._lock = threading.Lock()
        self._client: HttpClient | None = None
        self._outage: GitvecError | None = None

    def close(self) -> None:
        if self._client:
            self._client.close()

    def answer(self, question: str, ask: Callable[[HttpClient], Any]) -> Any:
        """Return what `ask` returns, which must be JSON. `question` is the key under which it is remembered."""
        key = f"{self._url} {question}"
        with suppress(ValueError):  # The entry is absent or damaged.
            asked, answer = json.loads((self._cache and self._cache.get(key)) or b"")
            if self._offline or time.time() - asked < self._fresh_seconds:
                return answer
        if self._offline:
            raise NotCachedError(f"{self._name} was not asked, because the run is offline")
        with self._lock:
            if self._outage:
                raise self._outage
            self._client = self._client or HttpClient(self._name, self._url, timeout=_TIMEOUT_SECONDS, retries=_RETRIES)
        try:
            answer = ask(self._client)
        except (UnreachableError, BusyError) as error:
            self._outage = error
            raise
        except (LookupError, TypeError, AttributeError):
            raise GitvecError(f"{self._name} gave an answer of an unknown form") from None
        if self._cache:
            self._cache.put(key, json.dumps([time.time(), answer]).encode())
        return answer
