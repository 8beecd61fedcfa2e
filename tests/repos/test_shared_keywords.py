import sqlite3
from contextlib import closing
from itertools import combinations

import numpy as np
import pytest

import gitvec

WITH_ENCODER = np.sqrt([2.15, 0.2, 0.65])


def vector(random, lengths=WITH_ENCODER, near=0):
    views = random.normal(size=(3, 128)) + near
    return (views / np.linalg.norm(views, axis=1, keepdims=True) * np.c_[lengths]).astype(np.float32).ravel()


def words(topic, count=50):
    return tuple(f"{topic}{number}" for number in range(count))


def index_of(folder, entries, format=None):
    with gitvec.Index(folder, create=("sentences", "made up")) as store:
        store.add(entries)
    if format:
        with closing(sqlite3.connect(folder / "index.sqlite")) as database:
            database.execute(f"PRAGMA user_version = {format}")
    return folder


def rivals(lengths=WITH_ENCODER):
    """The query is nearer to one by its vector, and shares three keywords with the other."""
    random = np.random.default_rng(0)
    centre = 0.4 * random.normal(size=(3, 128))
    return [
        gitvec.Entry("query", vector(random, lengths, centre), keywords=("graphs", "rdf", "sparql", *words("q", 47))),
        gitvec.Entry("nearer", vector(random, lengths, centre), keywords=words("n")),
        gitvec.Entry("sharing", vector(random, lengths), keywords=("sparql", "graph", "rdf", *words("s", 47))),
    ]


def test_shared_keywords_can_outweigh_a_nearer_vector(tmp_path):
    query, nearer, _ = entries = rivals()
    index = index_of(tmp_path, entries)
    first, second = gitvec.similar("query", index)
    assert (first.name, sorted(first.terms)) == ("sharing", ["graph", "rdf", "sparql"])
    assert second.similarity == pytest.approx(query.vector @ nearer.vector / 3, abs=1e-5)
    assert gitvec.similar("query", index, top=1) == [first]


@pytest.mark.parametrize(
    ("lengths", "format", "weights"),
    [(WITH_ENCODER, 3, (1, 1, 1)), (np.ones(3), 4, (1, 1, 1)), (WITH_ENCODER, 4, (1, 1, 0))],
    ids=["an older index", "a model without an encoder", "a view left out"],
)
def test_elsewhere_the_similarity_stays_the_cosine(tmp_path, lengths, format, weights):
    entries = rivals(lengths)
    index = index_of(tmp_path, entries, format)
    query, *others = (entry.vector * np.repeat(weights, 128) for entry in entries)
    cosines = [query @ other / (query @ query) for other in others]
    found = gitvec.similar("query", index, weights=weights)
    assert [match.similarity for match in found] == pytest.approx(cosines, abs=1e-5)
    assert gitvec.compare("query", "sharing", index=index, weights=weights).similarity == found[1].similarity


def test_a_few_keywords_count_for_little_even_if_all_are_shared():
    query, _, sharing = rivals()
    stub = gitvec.Entry("stub", sharing.vector, keywords=sharing.keywords[:3])
    assert gitvec.compare(query, stub).similarity < gitvec.compare(query, sharing).similarity / 4


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, 0.3, 0.6)])
@pytest.mark.parametrize("seed", range(3))
def test_pairs_and_comparisons_agree(tmp_path, seed, weights):
    random = np.random.default_rng(seed)
    entries = [
        gitvec.Entry(
            f"r{number:02}",
            vector(random, WITH_ENCODER * [random.random() > 0.2, 1, random.random() > 0.2]),
            keywords=tuple(random.permutation(words("w", 80))[: random.integers(51)].tolist()),
        )
        for number in range(15)
    ]
    compared = {
        (one.name, other.name): gitvec.compare(one, other, weights=weights).similarity
        for one, other in combinations(entries, 2)
    }
    found = gitvec.similar_pairs(index_of(tmp_path, entries), 0.1, weights=weights)
    assert found
    assert {(pair.first, pair.second): pair.similarity for pair in found} == pytest.approx(
        {names: similarity for names, similarity in compared.items() if similarity >= 0.1}, abs=1e-5
    )


def test_keywords_bring_a_cluster_together_that_the_vectors_do_not_show(tmp_path):
    random = np.random.default_rng(0)
    topics = ["audio", "crypto", "web"] * 4
    entries = [
        gitvec.Entry(f"{topic}-{number}", vector(random), keywords=words(topic)) for number, topic in enumerate(topics)
    ]
    records = gitvec.cluster(index_of(tmp_path, entries), clusters=3).records
    assert len({(record.name.partition("-")[0], record.cluster) for record in records}) == 3
