"""Fetch a project's tickets from Jira Server, Data Center or Cloud."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any

from platformdirs import user_cache_path

from gitvec.errors import GitvecError
from gitvec.git.process import redact
from gitvec.services.http import HttpClient, Retries, secret
from gitvec.storage.files import write_atomically

_PAGE = 1000
_RETRIES = Retries(attempts=7)
_CACHE_SECONDS = 24 * 3600
_FAILED_LOGINS = ("AUTHENTICATED_FAILED", "AUTHENTICATION_DENIED")


@dataclass(frozen=True)
class Ticket:
    key: str
    priority: str
    labels: tuple[str, ...] = ()


class JiraClient:
    """Reads JIRA_TOKEN, and for Cloud JIRA_EMAIL too; without them it is anonymous."""

    def __init__(self, url: str, *, cache: bool = True) -> None:
        token, email = secret("JIRA_TOKEN"), os.environ.get("JIRA_EMAIL", "").strip()
        self._cache = cache
        # Each account sees its own tickets, so each has its own cache.
        self._identity = (url, email, token)
        self._http = HttpClient(
            f"Jira at {redact(url)}",
            url,
            auth=(email, token) if email and token else None,
            headers={"Authorization": f"Bearer {token}"} if token and not email else {},
            retries=_RETRIES,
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
        name = hashlib.sha256(ascii((self._identity, project)).encode()).hexdigest()[:32]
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
            with suppress(OSError, GitvecError):  # Without a cache folder, the next run fetches them again.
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
        response = self._http.get(endpoint, parameters)
        # Jira Cloud answers a bad token with 200 and what an anonymous visitor may see. Only this header tells.
        if any(reason in response.headers.get("X-Seraph-LoginReason", "") for reason in _FAILED_LOGINS):
            raise GitvecError(
                f"{self._http.name} rejected the login; the token may have expired, so check JIRA_TOKEN and JIRA_EMAIL"
            )
        return self._http.json(response, "give Jira's base URL, and check JIRA_TOKEN and JIRA_EMAIL")
