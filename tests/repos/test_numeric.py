"""The short numeric methods give what SciPy's and scikit-learn's do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from projects import blobs
from scipy import optimize, sparse, special, stats
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.manifold import TSNE, trustworthiness

from gitvec.repos.analysis.numeric import kmeans, lda
from gitvec.repos.analysis.numeric.minimum import golden_section, lbfgs
from gitvec.repos.analysis.numeric.sparse import Marks
from gitvec.repos.analysis.numeric.tsne import tsne
from gitvec.repos.duplicates import first_of_components
from gitvec.repos.views.paper.model import AGGREGATIONS
from gitvec.repos.views.vectors import normalised


@given(st.lists(st.lists(st.integers(0, 5), unique=True), max_size=6))
def test_marks_multiply_as_their_dense_matrix_does(rows):
    marks, dense = (Marks.of(rows, 6) * 3) ** 2, np.zeros((len(rows), 6))
    for row, columns in enumerate(rows):
        dense[row, columns] = 9
    right, left = np.arange(12.0).reshape(6, 2), np.arange(3.0 * len(rows)).reshape(3, len(rows))
    assert np.array_equal(marks @ right, dense @ right) and np.array_equal(left @ marks, left @ dense)
    assert np.array_equal(marks[1:] @ right, dense[1:] @ right)


@pytest.mark.parametrize("scale", [0.02, 1, 50])
@pytest.mark.parametrize("seed", range(4))
def test_lbfgs_reaches_scipys_minimum_as_quickly(seed, scale):
    rows, calls = scale * np.random.default_rng(seed).normal(0.3, 1, (60, 15)), []

    def loss(point):
        calls.append(point)
        value = np.logaddexp(0, rows @ point).mean() + point @ point / 2000
        return value, special.expit(rows @ point) @ rows / len(rows) + point / 1000

    theirs = optimize.minimize(loss, np.zeros(15), jac=True, method="L-BFGS-B", options={"gtol": 1e-4, "ftol": 0})
    calls.clear()
    ours = lbfgs(loss, np.zeros(15))
    assert len(calls) <= 1.3 * theirs.nfev
    assert loss(ours)[0] == pytest.approx(theirs.fun, abs=1e-5)


def test_lbfgs_stops_where_rounding_hides_any_gain():
    assert lbfgs(lambda point: (1.0, np.ones(2)), np.zeros(2)).tolist() == [0, 0]


@given(st.floats(-20, 20))
def test_the_golden_section_finds_the_minimum_within_its_bounds(lowest):
    assert golden_section(lambda x: abs(x - lowest), -12, 3) == pytest.approx(np.clip(lowest, -12, 3), abs=1e-5)


@pytest.mark.parametrize(("rows", "count"), [(200, 20), (2000, 40), (30_000, 5)])
def test_k_means_finds_scikit_learns_cells(monkeypatch, rows, count):
    monkeypatch.setattr(kmeans, "_BATCH", 256)
    vectors = np.random.default_rng(0).normal(size=(rows, 6)).astype(np.float32) ** 3
    theirs = MiniBatchKMeans(count, init="random", n_init=1, batch_size=256, max_iter=4, random_state=3)
    assert np.array_equal(kmeans.cells(vectors, count, 3), theirs.fit_predict(vectors))


@pytest.mark.parametrize("count", [1, 3])
def test_lda_finds_scikit_learns_topics(count):
    generator = np.random.default_rng(0)
    documents = [generator.integers(row % 3 * 5, row % 3 * 5 + 9, 1 + row % 7).tolist() for row in range(30)]
    counts = np.array([np.bincount(words, minlength=20) for words in documents])
    theirs, ours = LatentDirichletAllocation(count, random_state=2).fit(counts), lda.fit_topics(documents, 20, count, 2)
    assert np.allclose(ours, theirs.components_, atol=1e-4)
    mixtures = lda.mixtures(documents, ours)
    assert np.allclose(mixtures / mixtures.sum(axis=1, keepdims=True), theirs.transform(counts), atol=1e-4)


def test_tsne_keeps_neighbours_as_well_as_scikit_learns():
    vectors = normalised(blobs(200, 5, spread=2)[0])
    theirs = TSNE(perplexity=10, max_iter=600, method="exact", random_state=0).fit_transform(vectors)
    assert trustworthiness(vectors, tsne(vectors, 10)) > trustworthiness(vectors, theirs) - 0.01


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_components_equal_scipys(pairs):
    links = np.array(pairs, np.intp).reshape(-1, 2).T
    labels = sparse.csgraph.connected_components(sparse.coo_array((np.ones(len(pairs)), links), (20, 20)), False)[1]
    assert np.array_equal(first_of_components(20, links), np.unique(labels, return_index=True)[1][labels])


@given(st.integers(0, 1000), st.integers(1, 20))
def test_the_mode_equals_scipys(seed, rows):
    steps = np.random.default_rng(seed).integers(-2, 3, (rows, 8))
    assert np.allclose(AGGREGATIONS["mode"](steps * 0.05), stats.mode(steps).mode * 0.05)
