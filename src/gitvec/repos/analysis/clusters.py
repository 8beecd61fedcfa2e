"""Cluster an index at two levels, and describe each cluster (Repo2Vec, section V-B)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.indexes.store import IndexSource, opened
from gitvec.indexes.vectors import Vectors, weighted
from gitvec.repos.analysis.collection import Collection
from gitvec.repos.analysis.count import COUNT_METHODS, by_elbow, by_silhouette
from gitvec.repos.analysis.layout import layout
from gitvec.repos.analysis.neighbours import neighbours, smoothed
from gitvec.repos.analysis.topics import TOPIC_METHODS
from gitvec.repos.analysis.ward import EXACT_UP_TO, Hierarchy, hierarchy
from gitvec.repos.shared_keywords import keyword_strength
from gitvec.repos.views.vectors import DIMENSIONS, EQUAL, checked_weights, normalised

_FEWEST, _MOST = 3, 1_000_000
_LONGEST_CURVE = 200
_TYPICAL, _NEIGHBOURS = 5, 8
_TREE_LEAVES = 120


@dataclass(frozen=True, slots=True)
class ClusterRecord:
    name: str
    cluster: int
    topic: str
    coarse_cluster: int
    duplicate_of: str | None
    """The first of its near-duplicates by name, unless that is itself."""
    description: str


@dataclass(frozen=True)
class Cluster:
    cluster: int
    """1 is the largest."""
    topic: str
    words: tuple[str, ...]
    size: int
    cohesion: float
    """The mean cosine between two members."""
    typical: tuple[str, ...]
    """The members nearest to the centre."""


@dataclass(frozen=True)
class Branch:
    """A node of the dendrogram's top."""

    height: float
    size: int
    cluster: int | None
    """The fine cluster that it lies in, or None if it joins several."""
    children: tuple[int, ...] = ()
    """Positions in `Clustering.tree`, whose last branch is the root."""


@dataclass(frozen=True)
class Clustering:
    records: tuple[ClusterRecord, ...]
    clusters: tuple[Cluster, ...]
    coarse: tuple[Cluster, ...]
    duplicates: tuple[tuple[str, ...], ...]
    errors: tuple[float, ...]
    """The sum of squared errors with 1, 2, ... clusters."""
    tree: tuple[Branch, ...]
    points: NDArray[np.float32] | None
    """Each record's place on a map, if one was asked for."""
    skipped: Mapping[str, str]
    """Why each repository that has no record was left out."""
    neighbours: tuple[tuple[int, ...], ...] = ()
    """With a map, the positions of each record's most similar others, best first."""


def cluster(
    index: IndexSource,
    *,
    clusters: int | None = None,
    count_by: str | None = None,
    weights: Sequence[float] = EQUAL,
    topics: str | None = None,
    plain: bool = False,
    map: bool = False,
    seed: int = 0,
) -> Clustering:
    """Without `clusters`, `count_by` chooses their number: "silhouette", or "elbow" as in the paper.

    `topics` is "phrase", "terms" or "lda". With `plain`, the vectors are not first pulled towards their neighbours.
    An index of format 1 is always clustered plainly, and named by terms unless `topics` says otherwise.
    Before format 3, the default of `count_by` is "elbow".
    """
    if topics is not None and topics not in TOPIC_METHODS:
        raise GitvecError(f"choose the topics' method among {', '.join(TOPIC_METHODS)}")
    if count_by is not None and count_by not in COUNT_METHODS:
        raise GitvecError(f"count the clusters by {' or '.join(COUNT_METHODS)}")
    if count_by and clusters is not None:
        raise GitvecError("give either the number of clusters or a way to count them, not both")
    checked = checked_weights(weights)
    with opened(index, DIMENSIONS) as store:
        if not _FEWEST <= len(store) <= _MOST:
            raise GitvecError(f"clustering takes {_FEWEST} to {_MOST:,} repositories, and the index has {len(store):,}")
        collection = Collection.read(store, checked)
        strength = keyword_strength(store, collection.vectors, checked)
        count_by = count_by or ("elbow" if store.format < 3 else "silhouette")
        if store.format == 1:
            topics, plain = topics or "terms", True
    if len(collection.names) < _FEWEST:
        raise GitvecError(f"fewer than {_FEWEST} repositories have a view that the weights ask for; change them")
    vectors = normalised(weighted(collection.vectors, checked))
    # In a large index, the k-means cells that stand for the vectors are smooth already.
    points = vectors if plain or len(vectors) > EXACT_UP_TO else smoothed(vectors, collection.shared_keywords(strength))
    tree = hierarchy(points, seed)
    if clusters is not None and not 1 <= clusters <= tree.leaves:
        raise GitvecError(f"this index can make 1 to {tree.leaves:,} clusters, not {clusters}")
    curve = min(tree.leaves, max(min(round(4 * len(vectors) ** 0.5), _LONGEST_CURVE), (clusters or 0) + 1))
    total = float(np.einsum("nd,nd->n", points, points).sum() - len(points) * (points.mean(axis=0) ** 2).sum())
    errors = np.maximum(total - np.cumsum([0, *tree.costs[::-1][: curve - 1]]), 0)
    count = clusters or (
        by_elbow(errors) if count_by == "elbow" else by_silhouette(tree, vectors, collection.groups, curve, seed)
    )
    fine, coarse = (_numbered(tree.cut(number)) for number in (count, _coarse_count(tree, count)))
    described, described_coarse = (
        _describe(labels, collection, vectors, topics or "phrase", seed) for labels in (fine, coarse)
    )
    titles = [described[number - 1].topic for number in fine.tolist()]
    names = collection.names
    originals = [names[group] if group != place else None for place, group in enumerate(collection.groups.tolist())]
    records = tuple(
        starmap(
            ClusterRecord,
            zip(names, fine.tolist(), titles, coarse.tolist(), originals, collection.descriptions, strict=True),
        )
    )
    return Clustering(
        records,
        described,
        described_coarse,
        collection.duplicates(),
        tuple(errors.tolist()),
        _dendrogram(tree, fine),
        layout(vectors, seed) if map else None,
        collection.skipped,
        _nearest(vectors, fine) if map else (),
    )


def _coarse_count(tree: Hierarchy, fine: int) -> int:
    """Cut the widest gap in the dendrogram, at no more than half as many clusters."""
    heights = np.sqrt(tree.costs[::-1][: max(fine // 2, 2)])
    return min(int((heights[:-1] - heights[1:]).argmax()) + 2 if len(heights) > 1 else 2, fine)


def _numbered(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    _, positions, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[positions] + 1


def _members(labels: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[1:-1])


def _describe(
    labels: NDArray[np.intp], collection: Collection, vectors: Vectors, method: str, seed: int
) -> tuple[Cluster, ...]:
    members_of, clusters = _members(labels), []
    topics = TOPIC_METHODS[method](members_of, collection, seed)
    for number, (members, (topic, words)) in enumerate(zip(members_of, topics, strict=True), 1):
        inside = vectors[members]
        closeness = inside @ inside.sum(axis=0)
        pairs = len(members) * (len(members) - 1)
        cohesion = (closeness.sum(dtype=np.float64) - len(members)) / pairs if pairs else 1
        typical = tuple(
            collection.names[member] for member in members[np.argsort(-closeness, kind="stable")[:_TYPICAL]]
        )
        clusters.append(Cluster(number, topic, words, len(members), round(float(cohesion), 4), typical))
    return tuple(clusters)


def _nearest(vectors: Vectors, labels: NDArray[np.intp]) -> tuple[tuple[int, ...], ...]:
    """In a large index, look only within each cluster, or within a part of a large cluster."""
    found: dict[int, tuple[int, ...]] = {}
    for members in _members(labels) if len(vectors) > EXACT_UP_TO else [np.arange(len(vectors))]:
        for part in np.array_split(members, -(-len(members) // EXACT_UP_TO)):
            rows = part[neighbours(vectors[part], _NEIGHBOURS)[0]]
            found.update(zip(part.tolist(), map(tuple, rows.tolist()), strict=True))
    return tuple(found[row] for row in range(len(vectors)))


def _dendrogram(tree: Hierarchy, fine: NDArray[np.intp]) -> tuple[Branch, ...]:
    count = min(max(_TREE_LEAVES, int(fine.max())), tree.leaves)
    leaves, first, sizes = np.unique(tree.cut(count), return_index=True, return_counts=True)
    branches = [Branch(0, size, own) for size, own in zip(sizes.tolist(), fine[first].tolist(), strict=True)]
    position = {leaf: place for place, leaf in enumerate(leaves.tolist())}
    for (kept, absorbed), cost in zip(
        tree.merges[tree.leaves - count :].tolist(), tree.costs[tree.leaves - count :], strict=True
    ):
        left, right = branches[position[kept]], branches[position[absorbed]]
        own = left.cluster if left.cluster == right.cluster else None
        branches.append(
            Branch(float(np.sqrt(2 * cost)), left.size + right.size, own, (position[kept], position[absorbed]))
        )
        position[kept] = len(branches) - 1
    return tuple(branches)
