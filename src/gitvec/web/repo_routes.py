"""The API for searching and mapping the repositories of an index."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import Field

from gitvec.indexes.store import Index
from gitvec.report.atlas import Atlas, atlas
from gitvec.report.encoding import encode
from gitvec.repos.analysis.clusters import cluster
from gitvec.repos.search import Match, compare, similar
from gitvec.repos.views.vectors import EQUAL

_NAMES = 50


@dataclass(frozen=True)
class Overview:
    folder: str
    model: str
    repositories: int
    languages: list[str]


@dataclass(frozen=True)
class Named:
    name: str
    description: str
    language: str | None
    terms: tuple[str, ...]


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


def repo_routes(index: Index | None) -> APIRouter:
    routes, mapping = APIRouter(tags=["repositories"]), threading.Lock()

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
    def by_name(name: str = "") -> list[Named]:
        """The first 50 repositories whose names contain `name`."""
        found = store().containing(name, _NAMES)
        return [Named(entry.name, entry.description, entry.language, entry.terms[:8]) for entry in found]

    @routes.post("/similar")
    def find_similar(search: Search) -> list[Match]:
        return similar(
            search.query, store(), text=search.text, top=search.top, weights=search.weights, language=search.language
        )

    @routes.post("/compare")
    def compare_pair(pair: Pair) -> Match:
        return compare(pair.first, pair.second, index=index, weights=pair.weights)

    @routes.get("/map", response_model=Atlas)
    def cluster_map(clusters: Annotated[int | None, Query(ge=1)] = None) -> Response:
        """Computed on first use, and again when the index has changed."""
        with mapping:
            return Response(mapped(clusters, store().state()), media_type="application/json")

    return routes
