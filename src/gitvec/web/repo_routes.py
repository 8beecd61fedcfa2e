"""The API for searching and mapping the repositories of an index."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import Field

from gitvec.indexes.store import Index
from gitvec.report.atlas import Atlas, atlas
from gitvec.report.encoding import as_dict, encode
from gitvec.repos.analysis.clusters import cluster
from gitvec.repos.search import Match, compare, similar
from gitvec.repos.views.vectors import EQUAL
from gitvec.web.search_box import Found, Named, Readings, Typed, named, search_box


@dataclass(frozen=True)
class Overview:
    folder: str
    model: str
    repositories: int
    languages: list[str]


@dataclass(frozen=True)
class Search:
    """Either `query`, a name in the index or a path or URL, or `text`."""

    query: str | None = None
    text: str | None = None
    top: Annotated[int, Field(ge=1, le=1000)] = 20
    weights: tuple[float, float, float] = EQUAL
    language: str | None = None


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    weights: tuple[float, float, float] = EQUAL
    again: bool = False
    """Whether a path or URL that was read before may stand as it was then."""


def repo_routes(index: Index | None) -> APIRouter:
    routes, mapping = APIRouter(tags=["repositories"]), threading.Lock()
    readings = Readings(index)

    def store() -> Index:
        if index is None:
            raise HTTPException(404, "no index is open; start with: gitvec serve --index DIR")
        return index

    @lru_cache(maxsize=1)
    def mapped(clusters: int | None, _state: object) -> bytes:
        return encode(atlas(cluster(store(), clusters=clusters, map=True))).encode()

    @routes.get("/index")
    def overview() -> Overview:
        return Overview(str(store().folder), store().model, len(store()), store().languages())

    @routes.get("/repositories")
    def by_name(name: str = "", top: Annotated[int, Query(ge=1, le=10**6)] = 50) -> list[Named]:
        """The first `top` repositories whose names contain `name`."""
        return [named(entry) for entry in store().containing(name, top)]

    @routes.post("/search")
    def search_anything(typed: Typed) -> Found:
        """Search by a name, a path, a URL or a few words, whichever it is."""
        return search_box(typed, store(), readings)

    @routes.post("/similar")
    def find_similar(search: Search) -> list[Match]:
        return similar(
            search.query, store(), text=search.text, top=search.top, weights=search.weights, language=search.language
        )

    @routes.post("/compare")
    def compare_pair(pair: Pair) -> dict[str, Any]:
        """A match, and in `sides` what each of the two is."""
        first, second = (readings.entry(source, again=pair.again) for source in (pair.first, pair.second))
        match = compare(first, second, index=index, weights=pair.weights)
        return as_dict(match) | {"sides": [named(first), named(second)]}

    @routes.get("/map", response_model=Atlas)
    def cluster_map(clusters: Annotated[int | None, Query(ge=1)] = None) -> Response:
        """Computed on first use, and again when the index has changed."""
        with mapping:
            return Response(mapped(clusters, store().state()), media_type="application/json")

    return routes
