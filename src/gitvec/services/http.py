"""The one HTTP client: it retries, waits as long as a service asks, and keeps secrets out of its errors."""

import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, Self

from gitvec.errors import GitvecError

# The methods import httpx themselves, so that a run which sends no request starts sooner.
if TYPE_CHECKING:
    from httpx import Response

_BUSY = frozenset({408, 429, 502, 503, 504, 529})
_CONNECT_SECONDS = 10.0


class UnreachableError(GitvecError):
    """The service gave no answer."""


class BusyError(GitvecError):
    """The service refused every attempt, or asks for a longer wait than the client accepts."""


@dataclass(frozen=True)
class Retries:
    attempts: int = 5
    first_backoff: float = 1.0
    """Seconds to wait when the service does not say how long. The wait doubles with each attempt."""
    longest_wait: float = 600.0


def secret(*variables: str) -> str | None:
    """Return the first of these environment variables that is set, without the line end that a file may give it."""
    for variable in variables:
        if value := os.environ.get(variable, "").strip():
            if not (value.isascii() and value.isprintable()):
                raise GitvecError(f"{variable} holds a line break or a character that is not ASCII; set it again")
            return value
    return None


class HttpClient:
    """Threads may share a client. When the service tells one of them to wait, they all wait.

    A request is repeated after a time-out, a broken connection or a status that means "busy", so a POST must be
    safe to repeat. Every other response is returned, whatever its status. Errors call the service by `name`, and
    never quote a URL, a header or a body, any of which may hold a secret.
    """

    def __init__(
        self,
        name: str,
        base_url: str = "",
        *,
        headers: Mapping[str, str] | None = None,
        auth: tuple[str, str] | None = None,
        timeout: float = 60.0,
        retries: Retries | None = None,
        follow_redirects: bool = True,
    ) -> None:
        import httpx

        self.name = name
        self._retries = retries or Retries()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._not_before = 0.0
        self._has_answered = False
        try:
            self._client = httpx.Client(
                base_url=base_url,
                headers={"User-Agent": "gitvec", **(headers or {})},
                auth=auth,
                timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
                follow_redirects=follow_redirects,
            )
        except (httpx.InvalidURL, ValueError, ImportError) as error:
            raise UnreachableError(
                f"cannot set up a connection to {name} ({type(error).__name__}); check the URL and any proxy setting"
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections, and end the wait of every thread that is about to try again."""
        self._closed.set()
        self._client.close()

    def get(
        self, path: str, parameters: Mapping[str, Any] | None = None, *, headers: Mapping[str, str] | None = None
    ) -> "Response":
        return self._request("GET", path, params=parameters, headers=headers)

    def post(self, path: str, body: object, *, headers: Mapping[str, str] | None = None) -> "Response":
        """Send `body` as JSON."""
        return self._request("POST", path, json=body, headers=headers)

    def json(self, response: "Response", remedy: str) -> Any:
        """Return the body of a successful response. `remedy` is the advice for a refusal or a body that is not JSON."""
        if not response.is_success:
            advice = "try again later" if response.is_server_error else remedy
            raise GitvecError(f"{self.name} answered {response.status_code}; {advice}")
        try:
            return response.json()
        except (ValueError, RecursionError):
            raise GitvecError(f"{self.name} did not answer with JSON; {remedy}") from None

    def is_busy(self, response: "Response") -> bool:
        """Whether the request should be repeated. A subclass adds its service's own signals."""
        return response.status_code in _BUSY

    def asked_wait(self, response: "Response") -> float:
        """The seconds that the service wants before the next request, or 0 if it does not say."""
        if not self.is_busy(response):
            return 0
        value = response.headers.get("Retry-After", "")
        with suppress(ValueError):
            return max(0, float(value))
        with suppress(ValueError, OverflowError):
            date = parsedate_to_datetime(value)
            return max(0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
        return 0

    def _request(self, method: str, path: str, **options: Any) -> "Response":
        import httpx

        failure: GitvecError
        for attempt in range(self._retries.attempts):
            self._wait_for_turn()
            backoff = min(self._retries.first_backoff * 2**attempt, self._retries.longest_wait)
            try:
                response = self._client.request(method, path, **options)
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                # Only a network error's text is safe to show: the others may quote the URL or a header.
                cause = (isinstance(error, httpx.NetworkError) and str(error)) or type(error).__name__
                failure = UnreachableError(f"cannot reach {self.name} ({cause}); check the URL and the network")
                if not self._may_pass(error):
                    break
                if attempt + 1 < self._retries.attempts:
                    self._closed.wait(backoff)
                continue
            self._has_answered = True
            busy = self.is_busy(response)
            self._pause(self.asked_wait(response) or (backoff if busy else 0))
            if not busy:
                return response
            failure = BusyError(f"{self.name} is busy or limits requests ({response.status_code}); try again later")
        raise failure

    def _may_pass(self, error: Exception) -> bool:
        import httpx

        # An address that has never answered is more likely wrong than down for a moment.
        if isinstance(error, httpx.ConnectError):
            return self._has_answered
        return isinstance(error, httpx.TimeoutException | httpx.NetworkError | httpx.RemoteProtocolError)

    def _pause(self, seconds: float) -> None:
        with self._lock:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _wait_for_turn(self) -> None:
        while (wait := self._not_before - time.monotonic()) > 0 and not self._closed.is_set():
            if wait > self._retries.longest_wait:
                raise BusyError(f"{self.name} asks for a wait of {wait:,.0f} seconds; try again later")
            self._closed.wait(wait)
        if self._closed.is_set():
            raise UnreachableError(f"the connection to {self.name} was closed")
