import csv
import io

import numpy as np
import pytest
from histories import run, run_json
from projects import TOPICS, blobs, index_of, project, write

import gitvec
from gitvec.indexes import hnsw


def brute_force(vectors, row, weights, top):
    views = vectors.reshape(len(vectors), 3, -1)
    cosines = []
    for other in views:
        both = np.array(weights) * other.any(axis=1) * views[row].any(axis=1)
        ours, theirs = (views[row] * both[:, None]).ravel(), (other * both[:, None]).ravel()
        cosines.append(ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs))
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


def test_a_query_by_name_path_new_source_or_words(collection, tmp_path):
    index = collection / "index"
    by_name = run_json("similar", "MUSIC0", "--index", index)
    assert by_name == run_json("similar", collection / "music0", "--index", index)
    assert len(by_name) == 11
    assert {"name", "similarity", "metadata", "structure", "source", "description", "terms"} <= by_name[0].keys()
    assert gitvec.compare("music0", by_name[0]["name"], index=index).similarity == pytest.approx(
        by_name[0]["similarity"]
    )
    new = gitvec.similar(write(tmp_path / "new", project("crypto", 9)), index, top=2, language="python")
    assert {match.name for match in new} == {"crypto1", "crypto3"}
    assert set(new[0].terms) & set(TOPICS["crypto"].split())
    assert gitvec.similar(None, index, text="listening to jazz")[0].name.startswith("music")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["musik0"], "did you mean 'music0'"),
        (["music0", "--weights", "1,1"], "three weights"),
        (["music0", "--weights", "0,0,0"], "three weights"),
        (["music0", "--weights", "1,nan,1"], "three weights"),
        (["music0", "--weights", "a"], "three numbers"),
        (["music0", "--language", "Cobol"], "it has: Java, Python"),
        (["--text", "qxzjvk"], "none of these words"),
        ([], "either a repository or"),
    ],
)
def test_bad_queries(collection, arguments, cause):
    finished = run("similar", *arguments, "--index", collection / "index")
    assert (finished.returncode, cause in finished.stderr) == (2, True), finished.stderr


def test_a_description_stays_text(tmp_path, collection):
    listed = gitvec.Listed(collection / "music1", "=name[b]", description="=cmd() \x1b[2J[red]</script> songs")
    gitvec.index([collection / "music0", listed], tmp_path)
    table, sheet, page = (
        run("similar", "music0", "--index", tmp_path, "--format", name).stdout for name in ("table", "csv", "html")
    )
    assert "\\x1b[2J[red]" in table
    (row,) = csv.DictReader(io.StringIO(sheet))
    assert row["name"][0] == row["description"][0] == "'"
    assert page.count("</script>") == 2


def test_embed_repos_writes_sources_and_indexes_alike(collection, tmp_path):
    assert run("embed", "repos", collection / "crypto0", "-o", tmp_path / "one.npz").returncode == 0
    assert run("embed", "repos", "--index", collection / "index", "-o", tmp_path / "all.npz").returncode == 0
    one, every = np.load(tmp_path / "one.npz"), np.load(tmp_path / "all.npz")
    assert (one["name"][0], every["vector"].shape) == ("crypto0", (12, 384))
    assert (one["vector"][0] == every["vector"][0]).all()
