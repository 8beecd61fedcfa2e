"""Ask deps.dev where a package's source is (https://docs.deps.dev/api/v3/)."""

import os
from urllib.parse import quote

from gitvec.services.http import HttpClient
from gitvec.services.lookups import Lookups
from gitvec.storage.cache import KeyValueCache

_FRESH_SECONDS = 7 * 86_400
_REMEDY = "name the repository in --sources"


class DepsDev(Lookups):
    def __init__(self, cache: KeyValueCache | None, offline: bool) -> None:
        url = os.environ.get("GITVEC_DEPS_DEV_API") or "https://api.deps.dev"
        super().__init__("deps.dev", url, fresh_seconds=_FRESH_SECONDS, cache=cache, offline=offline)

    def links(self, system: str, name: str, version: str) -> tuple[list[str], list[str]]:
        """Return the addresses of the version's source repository, and its other links. deps.dev verifies none."""
        path = f"/v3/systems/{system}/packages/{quote(name, safe='')}/versions/{quote(version, safe='')}"

        def ask(client: HttpClient) -> list[tuple[str, str]]:
            if (response := client.get(path)).status_code == 404:
                return []
            body = client.json(response, _REMEDY)
            projects = [(it.get("relationType"), it["projectKey"]["id"]) for it in body.get("relatedProjects") or ()]
            links = [(link.get("label"), str(link["url"])) for link in body.get("links") or ()]
            return [*((kind, f"https://{project}") for kind, project in projects), *links]

        links = self.answer(path, ask)
        return [url for kind, url in links if kind == "SOURCE_REPO"], [
            url for kind, url in links if kind != "SOURCE_REPO"
        ]
