import numpy as np
import pytest
from projects import blobs, index_of

import gitvec
from gitvec.indexes import hnsw
from gitvec.indexes.nearest import nearest


def brute_force(vectors, row, weights, top):
    views = vectors.reshape(len(vectors), 3, -1)
    cosines = []
    for other in views:
        shares = np.square(weights) * views[row].any(axis=1)
        cosines.append(shares @ (views[row] * other).sum(axis=1) / shares.sum())
    return [f"r{other:05}" for other in np.argsort(cosines)[::-1] if other != row][:top]


def found(store, row, **options):
    return [match.name for match in gitvec.similar(f"r{row:05}", store, **options)]


@pytest.mark.parametrize("weights", [(1, 1, 1), (3, 1, 0), (0, 1, 0)])
def test_exact_search_equals_brute_force(tmp_path, weights):
    vectors, _ = blobs(200, 5, missing=0.3)
    store = index_of(tmp_path, vectors)
    for row in range(6):
        expected = brute_force(vectors, row, weights, 200)
        assert found(store, row, weights=weights, top=10) == expected[:10]
        assert (
            found(store, row, weights=weights, top=4, language="c")
            == [name for name in expected if int(name[1:]) % 2][:4]
        )


def test_the_graph_finds_what_exact_search_does_and_follows_changes(tmp_path, monkeypatch):
    vectors, _ = blobs(1500, 12, missing=0.1)
    store = index_of(tmp_path, vectors)
    exact = [found(store, row, top=10) for row in range(40)]
    monkeypatch.setattr(hnsw, "EXACT_UP_TO", 1000)
    hnsw.update_graph(store, 3)
    store = gitvec.Index(tmp_path)
    assert hnsw.open_graphs(store).covered == 1500
    assert np.mean([len({*found(store, row, top=10)} & {*exact[row]}) for row in range(40)]) >= 9.8
    row = int(np.flatnonzero(vectors[:, 0] * vectors[:, -1])[0])
    ranking = brute_force(vectors, row, (1, 1, 1), 70)
    with gitvec.Index(tmp_path) as writer:
        writer.remove(ranking[:60])
        writer.add([gitvec.Entry("new", vectors[row])])
    assert found(store, row, top=5) == ["new", *ranking[60:64]]
    monkeypatch.setattr(hnsw, "_UNCOVERED", 0)
    hnsw.update_graph(store, 3)
    assert sum(map(len, hnsw.open_graphs(store).parts.values())) == len(store)
    assert found(tmp_path, row, top=5) == ["new", *ranking[60:64]]
    for file in tmp_path.glob("graph-*/*"):
        file.write_bytes(file.read_bytes()[:100])
    assert found(tmp_path, row, top=5) == ["new", *ranking[60:64]]


@pytest.mark.parametrize(("views", "size"), [(1, 50), (2, 16), (4, 8)])
def test_vectors_of_any_width_are_searched_exactly_and_in_graphs(tmp_path, monkeypatch, views, size):
    parts = np.random.default_rng(0).normal(size=(300, views, size)).astype(np.float32)
    vectors = (parts / np.linalg.norm(parts, axis=2, keepdims=True)).reshape(300, -1)
    expected = {f"r{row:05}" for row in np.argsort(-vectors @ vectors[0])[:5]}
    weights = np.ones(views, np.float32)
    with index_of(tmp_path, vectors) as store:
        assert {entry.name for entry, _ in nearest(store, vectors[0], weights, 5)} == expected
        monkeypatch.setattr(hnsw, "EXACT_UP_TO", 100)
        hnsw.update_graph(store, views)
    with gitvec.Index(tmp_path) as store:
        assert hnsw.open_graphs(store).covered == 300
        # The graphs are approximate, and threads build them in no fixed order.
        assert len({entry.name for entry, _ in nearest(store, vectors[0], weights, 5)} & expected) >= 4
