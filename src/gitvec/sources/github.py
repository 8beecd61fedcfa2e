"""Ask GitHub for the description and topics of the repositories that it hosts."""

import os
import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gitvec.errors import GitvecError
from gitvec.services.http import BusyError, HttpClient, Retries, UnreachableError, secret
from gitvec.sources.metadata import Metadata

if TYPE_CHECKING:
    from httpx import Response

_URL = re.compile(
    r"(?i)(?:(?:https?|git|ssh)://)?(?:git@)?(?:www\.)?github\.com[/:]([\w-]+/[\w.-]*\w[\w.-]*?)(?:\.git)?"
)
_RETRIES = Retries(attempts=3, longest_wait=60)
_TIMEOUT_SECONDS = 12
_SECONDARY_LIMIT_SECONDS = 60
_FAILURES_IN_A_ROW = 3
"""After this many repositories without an answer, the run stops asking, so that it does not wait for each."""


@dataclass(frozen=True)
class Answer:
    metadata: Metadata
    etag: str = ""


class GitHub:
    """Calls one at a time, as GitHub asks. Reads GITHUB_TOKEN or GH_TOKEN; without one it is anonymous."""

    def __init__(self) -> None:
        self._api: _Api | None = None
        self._token_rejected = False
        self._failures: list[GitvecError] = []

    def ask(self, location: str, known: Answer | None) -> Answer | None:
        """Return None for a source that is not on GitHub, and `known` if it still holds."""
        if not (found := _URL.fullmatch(location.removesuffix(".git"))):
            return None
        response = self._get(f"repos/{found[1]}", {"If-None-Match": known.etag} if known and known.etag else {})
        if response.status_code == 304:
            return known
        try:
            fields = response.raise_for_status().json()
            metadata = Metadata(fields["name"], fields.get("description") or "", tuple(fields.get("topics") or ()))
        except Exception:
            remedy = self._token_advice() if response.status_code in (401, 403, 404) else "try again later"
            raise GitvecError(f"GitHub's API answered {response.status_code}; {remedy}") from None
        return Answer(metadata, response.headers.get("etag", ""))

    def close(self) -> None:
        if self._api:
            self._api.close()

    def _get(self, endpoint: str, headers: dict[str, str]) -> "Response":
        token = None if self._token_rejected else secret("GITHUB_TOKEN", "GH_TOKEN")
        response = self._send(endpoint, headers | ({"Authorization": f"Bearer {token}"} if token else {}))
        if response.status_code == 401 and token:
            # GitHub locks out a client that keeps sending a bad token, and public repositories need none.
            self._token_rejected = True
            return self._send(endpoint, headers)
        return response

    def _send(self, endpoint: str, headers: dict[str, str]) -> "Response":
        if len(self._failures) >= _FAILURES_IN_A_ROW:
            raise GitvecError(str(self._failures[-1]))
        self._api = self._api or _Api()
        try:
            response = self._api.get(endpoint, headers=headers)
        except BusyError:
            self._failures.append(
                GitvecError(
                    f"GitHub's API is busy or its rate limit is spent; {self._token_advice()}, or index again later"
                )
            )
        except UnreachableError as error:
            self._failures.append(error)
        else:
            self._failures.clear()
            return response
        raise self._failures[-1]

    def _token_advice(self) -> str:
        return "it rejected the token, so renew GITHUB_TOKEN" if self._token_rejected else "check GITHUB_TOKEN"


class _Api(HttpClient):
    """Follows https://docs.github.com/en/rest/using-the-rest-api/rate-limits-for-the-rest-api."""

    def __init__(self) -> None:
        super().__init__(
            "GitHub's API",
            os.environ.get("GITVEC_GITHUB_API", "https://api.github.com"),
            headers={"Accept": "application/vnd.github+json"},
            timeout=_TIMEOUT_SECONDS,
            retries=_RETRIES,
        )
        self._limits_in_a_row = 0

    def is_busy(self, response: "Response") -> bool:
        return super().is_busy(response) or _is_limited(response)

    def asked_wait(self, response: "Response") -> float:
        self._limits_in_a_row = self._limits_in_a_row + 1 if _is_limited(response) else 0
        if asked := super().asked_wait(response):
            return asked
        reset = response.headers.get("x-ratelimit-reset", "")
        if _is_spent(response) and reset.isdecimal():
            return max(0, float(reset) - time.time())
        if self._limits_in_a_row and "retry-after" not in response.headers:
            return float(_SECONDARY_LIMIT_SECONDS * 2 ** (self._limits_in_a_row - 1))
        return 0


def _is_spent(response: "Response") -> bool:
    return bool(response.headers.get("x-ratelimit-remaining") == "0")


def _is_limited(response: "Response") -> bool:
    """GitHub reports a rate limit with 429, or with the 403 that it also uses for a lack of access."""
    if response.status_code == 403:
        return _is_spent(response) or "retry-after" in response.headers or "rate limit" in response.text.lower()
    return response.status_code == 429
