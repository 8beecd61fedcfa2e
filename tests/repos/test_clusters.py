import sqlite3
import string
from contextlib import closing

import numpy as np
import pytest
from histories import run, run_json
from hypothesis import given
from hypothesis import strategies as st
from projects import TOPICS, blobs, index_of, project, write
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score, silhouette_score

import gitvec
from gitvec.repos.analysis import layout, neighbours, ward
from gitvec.repos.analysis.count import silhouettes


@given(st.integers(0, 1000), st.integers(3, 30))
def test_ward_with_sizes_equals_scipys_on_repeated_points(seed, count):
    generator = np.random.default_rng(seed)
    points, sizes = generator.normal(size=(count, 4)).astype(np.float32), generator.integers(1, 4, count)
    leaf_of = np.repeat(np.arange(count), sizes)
    ours, theirs = ward.Hierarchy(leaf_of, *ward.ward(points, sizes.astype(float))), linkage(points[leaf_of], "ward")
    assert np.allclose(np.sqrt(2 * ours.costs), theirs[1 - count :, 2], atol=1e-5)
    for clusters in (2, count // 2):
        assert adjusted_rand_score(ours.cut(clusters), fcluster(theirs, clusters, "maxclust")) == 1


@given(st.integers(0, 1000), st.integers(4, 30))
def test_the_silhouettes_equal_scikit_learns(seed, size):
    vectors = blobs(size, 3, seed, spread=2)[0] / np.float32(3**0.5)
    tree = ward.hierarchy(vectors, 0)
    theirs = [silhouette_score(vectors, tree.cut(clusters), metric="cosine") for clusters in range(2, size)]
    assert silhouettes(tree, vectors, np.arange(size), size - 1, 0) == pytest.approx(theirs, abs=1e-4)


def count_with_code(folder, vectors, code):
    """Count the clusters of repositories that are near-duplicates where they have the same number in `code`."""
    with gitvec.Index(folder, create=("default", "made up")) as store:
        store.add(
            gitvec.Entry(f"r{row:03}", vector, sketch=np.random.default_rng(number).bytes(256))
            for row, (vector, number) in enumerate(zip(vectors, code, strict=True))
        )
        return len(gitvec.cluster(store).clusters)


@pytest.mark.parametrize(("projects", "forked", "forks"), [(24, 12, 1), (24, 24, 1), (24, 8, 4), (4, 4, 5)])
def test_forks_do_not_change_the_number_of_clusters(tmp_path, projects, forked, forks):
    rows = np.concatenate([np.arange(projects), np.arange(forked).repeat(forks)])
    assert count_with_code(tmp_path, blobs(projects, 4, spread=1.2)[0][rows], rows) == 4


def test_repositories_with_the_same_code_are_still_told_apart(tmp_path):
    vectors = blobs(24, 4, spread=0.6)[0]
    assert count_with_code(tmp_path / "from one template", vectors, [0] * 24) == 4
    assert count_with_code(tmp_path / "lines of forks", 0.3 * vectors + blobs(1, 1, seed=1)[0], [0] * 24) == 4
    assert count_with_code(tmp_path / "equal", vectors[[0] * 24], [0] * 24) == 1


def test_small_groups_beside_large_ones_are_found_but_an_earlier_index_keeps_its_elbow(tmp_path):
    vectors = np.vstack([blobs(240, 4, spread=0.3)[0], blobs(60, 20, seed=1, spread=0.3)[0] + blobs(1, 1, seed=2)[0]])
    views = vectors.reshape(-1, 3, 128)
    index_of(tmp_path, (views / np.linalg.norm(views, axis=2, keepdims=True)).reshape(-1, 384)).close()
    assert len(gitvec.cluster(tmp_path, plain=True).clusters) in (23, 24)
    by_elbow = gitvec.cluster(tmp_path, count_by="elbow", plain=True).records
    assert max(record.cluster for record in by_elbow) < 10
    with closing(sqlite3.connect(tmp_path / "index.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    assert gitvec.cluster(tmp_path, plain=True).records == by_elbow
    records = run_json("cluster", "--index", tmp_path, "--plain", "--count-by", "silhouette")
    assert max(record["cluster"] for record in records) in (23, 24)


@pytest.mark.parametrize("method", ["silhouette", "elbow"])
@pytest.mark.parametrize("summarised", [False, True])
def test_the_number_of_groups_is_found(tmp_path, monkeypatch, summarised, method):
    if summarised:
        monkeypatch.setattr(ward, "EXACT_UP_TO", 100)
        monkeypatch.setattr(ward, "_SUMMARY_POINTS", 60)
        monkeypatch.setattr(layout, "_LANDMARKS", 100)
    vectors, labels = blobs(300, 7)
    found = gitvec.cluster(index_of(tmp_path, vectors), count_by=method, plain=True, map=True)
    assert adjusted_rand_score(labels, [record.cluster for record in found.records]) == 1
    assert len({(record.cluster, record.coarse_cluster) for record in found.records}) == 7 > len(found.coarse) > 1
    groups = [vectors[labels == label] / 3**0.5 for label in range(7)]
    assert found.errors[6] == pytest.approx(
        sum(((group - group.mean(axis=0)) ** 2).sum() for group in groups), rel=1e-3
    )
    assert found.clusters[0].cohesion == pytest.approx(0.8, abs=0.03)
    assert found.tree[-1].size == 300
    distances = np.linalg.norm(found.points[:, None] - found.points, axis=2) + np.eye(300)
    assert (labels[distances.argmin(axis=1)] == labels).all()


def test_clusters_are_named_by_their_topic(collection):
    records = run_json("cluster", "--index", collection / "index")
    assert len({record["cluster"] for record in records}) == 3
    for record in records:
        assert record["topic"].split()[0] in TOPICS[record["name"][:-1]].split()
    assert "typical: " in run("cluster", "--index", collection / "index", "--clusters", "1").stdout


def test_too_few_too_many_and_all_equal(tmp_path):
    with pytest.raises(gitvec.GitvecError, match="the index has 2"):
        gitvec.cluster(index_of(tmp_path / "two", blobs(2, 1)[0]))
    store = index_of(tmp_path / "equal", blobs(3, 1, spread=0)[0])
    with pytest.raises(gitvec.GitvecError, match="1 to 3 clusters"):
        gitvec.cluster(store, clusters=4)
    with pytest.raises(gitvec.GitvecError, match="not both"):
        gitvec.cluster(store, clusters=2, count_by="elbow")
    with pytest.raises(gitvec.GitvecError, match="by silhouette or elbow"):
        gitvec.cluster(store, count_by="guessing")
    assert len(gitvec.cluster(store).clusters) == 1
    assert np.isfinite(gitvec.cluster(store, map=True).points).all()
    assert len(gitvec.cluster(store, clusters=3).clusters) == 3


def test_apps_from_one_template_are_no_copies(tmp_path):
    ids = "".join(f"int {first}{second}_id;\n" for first in string.ascii_lowercase for second in string.ascii_lowercase)
    generated = {"gen/R.java": f"/* AUTO-GENERATED FILE.  DO NOT MODIFY. */\nclass R {{\n{ids}}}\n"}
    gitvec.index([write(tmp_path / topic, project(topic, 0) | generated) for topic in TOPICS], tmp_path / "index")
    assert not gitvec.cluster(tmp_path / "index").duplicates


def test_copies_are_reported_and_share_a_fold(tmp_path, collection):
    renamed = {path.replace("src/", "lib/"): text for path, text in project("music", 0).items()}
    copies = [
        write(tmp_path / "copy", project("music", 0)),
        write(tmp_path / "fork", renamed | {"a.py": "extra = 1\n"}),
    ]
    gitvec.index([*copies, *(path for path in collection.iterdir() if path.name != "index")], tmp_path / "index")
    assert gitvec.cluster(tmp_path / "index").duplicates == (("copy", "fork", "music0"),)
    labels = {f"{topic}{seed}": topic for topic in TOPICS for seed in range(4)} | {"copy": "music", "fork": "music"}
    validation = gitvec.classify(tmp_path / "index", labels).validation
    fold_of = {record.name: fold for record, fold in zip(validation.held_out, validation.fold_of, strict=True)}
    assert (fold_of["copy"], fold_of["fork"], validation.folds) == (fold_of["music0"], fold_of["music0"], 10)
    with pytest.raises(gitvec.GitvecError, match="only near-duplicates"):
        gitvec.classify(tmp_path / "index", {"copy": "a", "fork": "a", "crypto0": "b", "crypto1": "b"})


def described_index(folder):
    descriptions = [
        ["A fast HTTP client for Python", "Simple HTTP clients", "The HTTP client with retries", "Sends requests"],
        ["Static site generator in Go", "A tiny static site generator", "Builds blogs", "My static site generator"],
    ]
    vectors, labels = blobs(8, 2)
    store = gitvec.Index(folder, create=("words", ""))
    store.add(gitvec.Entry(f"r{row}", vectors[row], descriptions[labels[row]][row // 2]) for row in range(8))
    return store


def test_a_cluster_is_named_by_a_phrase_of_its_descriptions(tmp_path):
    found = gitvec.cluster(described_index(tmp_path), clusters=2)
    assert [record.topic for record in found.records[:2]] == ["HTTP client", "static site generator"]


def test_lda_gives_each_cluster_the_words_of_its_own_members(collection):
    records = run_json("cluster", "--index", collection / "index", "--topics", "lda")
    assert all(set(record["topic"].split()) <= set(TOPICS[record["name"][:-1]].split()) for record in records)
    with pytest.raises(gitvec.GitvecError, match="among phrase, terms, lda"):
        gitvec.cluster(collection / "index", topics="x")


@pytest.mark.parametrize("topics", ["phrase", "terms", "lda"])
def test_clusters_without_any_words_have_no_name(tmp_path, topics):
    found = gitvec.cluster(index_of(tmp_path, blobs(6, 2)[0]), clusters=2, topics=topics)
    assert [cluster.topic for cluster in found.clusters] == ["", ""]


def test_the_neighbours_of_a_map_and_of_smoothing_are_the_nearest(tmp_path, monkeypatch):
    monkeypatch.setattr(neighbours, "_CELLS", 200)
    vectors = blobs(40, 4, spread=2)[0] / 3**0.5
    cosines = vectors @ vectors.T
    nearest = np.argsort(-cosines)[:, 1:9]
    assert np.array_equal(gitvec.cluster(index_of(tmp_path, vectors), map=True).neighbours, nearest)
    pulled = vectors[0] + cosines[0, nearest[0, :3]] @ vectors[nearest[0, :3]]
    assert np.allclose(neighbours.smoothed(vectors)[0], pulled / np.linalg.norm(pulled), atol=1e-6)
