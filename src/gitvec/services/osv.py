"""Ask OSV for an advisory, or for those that affect a version (https://google.github.io/osv.dev/api/)."""

import json
import os
from typing import Any
from urllib.parse import quote

from gitvec.errors import GitvecError
from gitvec.services.http import HttpClient
from gitvec.services.lookups import Lookups
from gitvec.storage.cache import KeyValueCache

_FRESH_SECONDS = 3600
_MOST_PAGES = 50
_REMEDY = "give downloaded records with --advisories"


class Osv(Lookups):
    def __init__(self, cache: KeyValueCache | None, offline: bool) -> None:
        url = os.environ.get("GITVEC_OSV_API") or "https://api.osv.dev"
        super().__init__("OSV's API", url, fresh_seconds=_FRESH_SECONDS, cache=cache, offline=offline)

    def affecting(self, ecosystem: str, name: str, version: str) -> list[dict[str, Any]]:
        """Return the whole records."""
        query = {"package": {"ecosystem": ecosystem, "name": name}, "version": version}

        def ask(client: HttpClient) -> list[dict[str, Any]]:
            records: list[dict[str, Any]] = []
            page: dict[str, str] = {}
            for _ in range(_MOST_PAGES):
                body = client.json(client.post("/v1/query", query | page), _REMEDY)
                records += body.get("vulns") or ()  # A page may hold nothing but the token of the next.
                if not (token := body.get("next_page_token")):
                    return records
                page = {"page_token": token}
            raise GitvecError(f"OSV's API gave more than {_MOST_PAGES} pages; {_REMEDY}")

        return list(self.answer(json.dumps(query), ask))

    def record(self, name: str) -> dict[str, Any]:
        def ask(client: HttpClient) -> dict[str, Any]:
            response = client.get(f"/v1/vulns/{quote(name, safe='')}")
            if response.status_code == 404:
                raise GitvecError(f"OSV has no advisory {name}; check the id, try an alias, or give a file or --text")
            return dict(client.json(response, _REMEDY).items())

        return dict(self.answer(name, ask))
