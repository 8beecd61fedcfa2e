"""The data behind the page that maps a clustering, whether it is served or written as a file."""

from dataclasses import dataclass

from gitvec.report.pages import page
from gitvec.repos.analysis.clusters import Branch, Cluster, Clustering

_GRID = 9999


@dataclass(frozen=True)
class Atlas:
    """The first six lists have an item for each repository."""

    names: list[str]
    descriptions: list[str]
    members: list[int]
    """The number of each repository's cluster."""
    x: list[int]
    y: list[int]
    neighbours: tuple[tuple[int, ...], ...]
    """The positions of each repository's most similar others, best first."""
    clusters: tuple[Cluster, ...]
    coarse: tuple[Cluster, ...]
    duplicates: tuple[tuple[str, ...], ...]
    errors: tuple[float, ...]
    tree: tuple[Branch, ...]


def atlas(clustering: Clustering) -> Atlas:
    assert clustering.points is not None
    records = clustering.records
    x, y = (clustering.points.T * _GRID).astype(int).tolist()
    return Atlas(
        [record.name for record in records],
        [record.description for record in records],
        [record.cluster for record in records],
        x,
        y,
        clustering.neighbours,
        clustering.clusters,
        clustering.coarse,
        clustering.duplicates,
        clustering.errors,
        clustering.tree,
    )


def atlas_page(clustering: Clustering) -> str:
    return page(f"{len(clustering.records):,} repositories - gitvec", "atlas", atlas(clustering))
