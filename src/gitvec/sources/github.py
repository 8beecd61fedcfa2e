"""Ask GitHub for the description and topics of the repositories that it hosts."""

import os
import re
import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from gitvec.errors import GitvecError
from gitvec.sources.metadata import Metadata

if TYPE_CHECKING:
    import httpx

_URL = re.compile(
    r"(?i)(?:(?:https?|git|ssh)://)?(?:git@)?(?:www\.)?github\.com[/:]([\w-]+/[\w.-]*\w[\w.-]*?)(?:\.git)?"
)
_LONGEST_WAIT = 60
_ATTEMPTS = 3


@dataclass(frozen=True)
class Answer:
    metadata: Metadata
    etag: str = ""


class GitHub:
    """Calls one at a time, as GitHub asks. Reads GITHUB_TOKEN or GH_TOKEN; without one it is anonymous."""

    def __init__(self) -> None:
        self._not_before = 0.0
        self._failure = ""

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
            hint = "check GITHUB_TOKEN" if response.status_code in (401, 403, 404) else "try again later"
            raise GitvecError(f"GitHub's API answered {response.status_code}; {hint}") from None
        return Answer(metadata, response.headers.get("etag", ""))

    def _get(self, endpoint: str, headers: dict[str, str]) -> "httpx.Response":
        import httpx

        for attempt in range(_ATTEMPTS):
            if self._failure or (wait := self._not_before - time.time()) > _LONGEST_WAIT:
                break
            time.sleep(max(wait, 0))
            try:
                response = self._http.get(endpoint, headers=headers)
            except httpx.HTTPError as error:
                self._failure = f"GitHub's API cannot be reached ({type(error).__name__})"
                break
            spent = response.headers.get("x-ratelimit-remaining") == "0"
            asked, reset = response.headers.get("retry-after", ""), response.headers.get("x-ratelimit-reset", "")
            limited = response.status_code == 429 or (
                response.status_code == 403 and bool(spent or asked or "rate limit" in response.text.lower())
            )
            if limited and asked.isdigit():
                self._not_before = time.time() + int(asked)
            elif spent and reset.isdigit():
                self._not_before = int(reset)
            elif limited:
                self._not_before = time.time() + 60 * 2**attempt
            if not limited:
                return response
        else:
            self._not_before = float("inf")
        raise GitvecError(self._failure or "GitHub's rate limit is spent; set GITHUB_TOKEN, or index again later")

    @cached_property
    def _http(self) -> "httpx.Client":
        import httpx  # Runs without a GitHub URL need not pay for it.

        headers = {"Accept": "application/vnd.github+json", "User-Agent": "gitvec"}
        if token := os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN"):
            headers["Authorization"] = f"Bearer {token.strip()}"
        base_url = os.environ.get("GITVEC_GITHUB_API", "https://api.github.com")
        return httpx.Client(base_url=base_url, headers=headers, timeout=20, follow_redirects=True)

    def close(self) -> None:
        if "_http" in self.__dict__:
            self._http.close()
