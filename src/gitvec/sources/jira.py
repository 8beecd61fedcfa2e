"""Fetch a project's tickets from Jira Server, Data Center or Cloud."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any

import httpx
from platformdirs import user_cache_path

from gitvec.errors import GitvecError
from gitvec.git.process import redact
from gitvec.storage.files import write_atomically

_PAGE = 1000
_ATTEMPTS = 7
_LONGEST_WAIT = 600
_FIRST_BACKOFF = 1.0
_CACHE_SECONDS = 24 * 3600
_BUSY = (429, 502, 503, 504)


@dataclass(frozen=True)
class Ticket:
    key: str
    priority: str
    labels: tuple[str, ...] = ()


class JiraClient:
    """Reads JIRA_TOKEN, and for Cloud JIRA_EMAIL too; without them it is anonymous."""

    def __init__(self, url: str, *, cache: bool = True) -> None:
        self._name, self._cache = redact(url), cache
        token, email = os.environ.get("JIRA_TOKEN"), os.environ.get("JIRA_EMAIL")
        self._http = httpx.Client(
            base_url=url,
            auth=(email, token) if email and token else None,
            headers={"Authorization": f"Bearer {token}"} if token and not email else {},
            timeout=60,
            follow_redirects=True,
        )
        self._is_cloud: bool | None = None

    def close(self) -> None:
        self._http.close()

    def projects(self) -> set[str]:
        if self._cloud():
            keys: set[str] = set()
            while True:
                page = self._get("rest/api/3/project/search", startAt=len(keys))
                keys.update(project["key"] for project in page["values"])
                if page.get("isLast", True) or not page["values"]:
                    return keys
        return {project["key"] for project in self._get("rest/api/2/project")}

    def tickets(self, project: str) -> list[Ticket]:
        """Return every ticket of a project; from the cache if it was fetched within a day."""
        name = hashlib.sha256(f"{self._name} {project}".encode()).hexdigest()[:32]
        path = user_cache_path("gitvec") / "jira" / f"{name}.json"
        with suppress(OSError, ValueError):
            if self._cache and time.time() - path.stat().st_mtime < _CACHE_SECONDS:
                return [Ticket(key, priority, tuple(labels)) for key, priority, labels in json.loads(path.read_bytes())]
        tickets = [
            Ticket(issue["key"], (fields.get("priority") or {}).get("name", ""), tuple(fields.get("labels") or ()))
            for issue in self._search(f'project = "{project}" ORDER BY key ASC')
            for fields in [issue.get("fields") or {}]
        ]
        if self._cache:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with write_atomically(path) as output:
                output.write(json.dumps([*map(astuple, tickets)]).encode())
        return tickets

    def _cloud(self) -> bool:
        if self._is_cloud is None:
            self._is_cloud = self._get("rest/api/2/serverInfo").get("deploymentType") == "Cloud"
        return self._is_cloud

    def _search(self, jql: str) -> Iterator[dict[str, Any]]:
        endpoint = "rest/api/3/search/jql" if self._cloud() else "rest/api/2/search"
        position: dict[str, Any] = {}
        while True:
            page = self._get(endpoint, jql=jql, fields="priority,labels", maxResults=_PAGE, **position)
            yield from page["issues"]
            if self._cloud():
                position = {"nextPageToken": page.get("nextPageToken")}
                if not position["nextPageToken"]:
                    return
            else:
                # The server may cut a page short without saying so.
                position = {"startAt": position.get("startAt", 0) + len(page["issues"])}
                if not page["issues"] or position["startAt"] >= page["total"]:
                    return

    def _get(self, endpoint: str, **parameters: Any) -> Any:
        for attempt in range(_ATTEMPTS):
            try:
                response = self._http.get(endpoint, params=parameters)
            except httpx.HTTPError as error:
                raise GitvecError(f"cannot reach Jira at {self._name}: {redact(str(error))}") from None
            if response.status_code not in _BUSY:
                break
            asked = response.headers.get("Retry-After", "")
            wait = int(asked) if asked.isdigit() and int(asked) else _FIRST_BACKOFF * 2**attempt
            if wait > _LONGEST_WAIT or attempt == _ATTEMPTS - 1:
                break
            time.sleep(wait)
        if response.is_error:
            remedy = "try again later" if response.status_code in _BUSY else "check the URL, JIRA_TOKEN and JIRA_EMAIL"
            raise GitvecError(f"Jira at {self._name} answered {response.status_code} to {endpoint}; {remedy}")
        try:
            return response.json()
        except ValueError:
            raise GitvecError(f"{self._name} did not answer with JSON; give Jira's base URL") from None
