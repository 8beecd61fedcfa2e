import numpy as np
import pytest
from histories import run
from projects import TOPICS, blobs, index_of, project, write

import gitvec
from gitvec.indexes import hnsw
from gitvec.repos.english import is_english
from gitvec.repos.models import load_repo_model, word_model
from gitvec.repos.query import named_languages


def names(matches):
    return [match.name for match in matches]


def described(folder, descriptions, vectors=None):
    """An index in which only the descriptions can tell the entries apart."""
    store = gitvec.Index(folder, create=("words", load_repo_model("words").digest))
    vectors = blobs(len(descriptions), 1, spread=0)[0] if vectors is None else vectors
    store.add(gitvec.Entry(f"r{row}", vectors[row], text) for row, text in enumerate(descriptions))
    return store


@pytest.mark.parametrize(
    ("text", "languages", "rest"),
    [
        ("python orm", ("Python",), "orm"),
        ("HTTP client written in Go", ("Go",), "HTTP client"),
        ("a JavaScript minifier in C++", ("C++",), "a JavaScript minifier"),
        ("node.js logger", ("JavaScript", "TypeScript"), "logger"),
        ("C# mail", ("C#",), "mail"),
        ("rust", ("Rust",), "rust"),
        *(
            (text, (), text)
            for text in (
                "files that go missing",
                "convert Java to Kotlin",
                "CSS and JavaScript",
                "vue.js",
                "objective-c",
            )
        ),
    ],
)
def test_the_language_that_a_query_names(text, languages, rest):
    assert named_languages(text) == (languages, rest)


def test_a_named_language_comes_first_unless_the_option_says_otherwise(collection):
    def found(text, **options):
        return set(names(gitvec.similar(None, collection / "index", text=text, top=2, **options)))

    assert found("python music player") == found("music in Java", language="Python") == {"music1", "music3"}
    assert found("music player in Java") == {"music0", "music2"}


def test_the_more_of_the_query_a_description_has_the_higher_it_ranks(tmp_path):
    texts = ["Nothing of the kind", "A server", "Serves the web", "Servers for the web", "Tiny web servers", "A server"]
    store = described(tmp_path, texts)
    assert names(gitvec.similar(None, store, text="web server")) == ["r4", "r3", "r2", "r1", "r5", "r0"]
    store.remove(["r4"])
    store.rename("r0", "owner/web-server")
    assert names(gitvec.similar(None, store, text="web server", top=2)) == ["owner/web-server", "r3"]


def test_a_result_that_is_like_other_good_ones_passes_one_that_only_shares_a_word(tmp_path):
    # These vectors are at right angles to the query's, so the scores come from the words and the votes alone.
    query = load_repo_model("words").method.embed_text("web server").reshape(3, 128)
    own, other = np.stack([np.linalg.svd(view[None])[2][1:3] for view in query], axis=1).reshape(2, -1)
    texts = ["Tiny web server", "A server of drinks", "A server", "A web server", "Nothing of the kind"]
    store = described(tmp_path, texts, np.array([own, other, own, own, other]))
    matches = gitvec.similar(None, store, text="web server")
    assert names(matches) == ["r0", "r3", "r2", "r1", "r4"]
    assert matches[0].similarity == pytest.approx(0.3, abs=1e-5)
    assert gitvec.similar(None, store, text="web server", top=3) == matches[:3]


def test_exact_words_are_found_beyond_the_graphs_candidates(tmp_path, monkeypatch):
    store = described(tmp_path, ["Something"] * 900 + ["Music player"], blobs(901, 1, spread=0.01)[0])
    monkeypatch.setattr(hnsw, "EXACT_UP_TO", 100)
    hnsw.update_graph(store, 3)
    assert names(gitvec.similar(None, tmp_path, text="music player", top=1)) == ["r900"]


@pytest.mark.parametrize("text", ['music" OR "x', "music NEAR(a b) *", "heading: music -song ^", "music\0'; --"])
def test_a_query_is_never_read_as_the_databases_syntax(collection, text):
    assert gitvec.similar(None, collection / "index", text=text)[0].name.startswith("music")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (text, True)
            for text in ("k8s", "Bézier curve editor", "de Bruijn graphs", "MIT licensed ORM", "read EL files")
        ),
        *(
            (text, False)
            for text in (
                "Bibliothek zum Lesen von Dateien",
                "Datenbank Treiber",
                "procesamiento de imágenes",
                "解析器",
                "парсер",
            )
        ),
    ],
)
def test_english_is_told_from_other_languages(text, expected):
    assert is_english(text, word_model().lexicon) == expected


def test_a_foreign_query_is_refused_unless_a_description_has_it(tmp_path):
    store = described(tmp_path, ["Plays songs", "Быстрый парсер JSON"])
    assert gitvec.similar(None, store, text="парсер JSON")[0].name == "r1"
    for text, cause in (("сервер JSON", "not English"), (" ", "give a few words"), ("a " * 2000, "at most 2,000")):
        with pytest.raises(gitvec.GitvecError, match=cause):
            gitvec.similar(None, store, text=text)


def test_nothing_fits(collection):
    arguments = "similar", "--index", collection / "index", "--text"
    assert run(*arguments, "tax return for farmers").stdout.startswith("Nothing fits")
    assert "Nothing fits" in run(*arguments, "tax return for farmers", "--format", "json").stderr
    fitting = {match.name for match in gitvec.similar(None, collection / "index", text="music songs") if match.fits}
    assert fitting == {f"music{seed}" for seed in range(4)}


def test_a_readme_alone_does_not_beat_a_real_project(collection, tmp_path):
    stub = write(tmp_path / "stub", {"README.md": project("music", 0)["README.md"]})
    gitvec.index([stub, collection / "music0", collection / "music1"], tmp_path / "index")
    assert names(gitvec.similar("music0", tmp_path / "index")) == ["music1", "stub"]


def test_one_line_that_repeats_the_query_does_not_beat_a_real_project(tmp_path):
    stub = write(tmp_path / "stub", {"README.md": "A music player."})
    real = write(tmp_path / "real", project("music", 0))
    gitvec.index([stub, gitvec.Listed(real, description="Plays your music")], tmp_path / "index")
    assert names(gitvec.similar(None, tmp_path / "index", text="music player")) == ["real", "stub"]


def test_reasons_are_whole_words_about_the_purpose(tmp_path):
    code = "import abc, pytest, typing\n\ndef read_cookies(proxies):\n    return proxies.cookies\n"
    readme = "An HTTP client with cookies and proxies.\n\nRun the checks with pytest."
    pair = [write(tmp_path / name, {"README.md": readme, "a.py": code}) for name in "ab"]
    terms = set(gitvec.compare(*pair).terms)
    assert (
        {"http", "client", "cookies", "proxies"} <= terms <= {"http", "client", "cookies", "proxies", "run", "checks"}
    )


def test_short_names(tmp_path, monkeypatch):
    with gitvec.Index(tmp_path, create=("words", "")) as store:
        vector = blobs(1, 1)[0][0]
        store.add(
            gitvec.Entry(name, vector) for name in ("pallets/click", "a/tool", "b/tool", "c/x_z", "d/double-click")
        )
        assert len(gitvec.similar("Click", store)) == 4
        assert gitvec.compare("a/tool", "click", index=store).name == "pallets/click"
        with pytest.raises(gitvec.GitvecError, match="such as a/tool, b/tool"):
            gitvec.similar("tool", store)
        assert store.lookup("x%") is None
        monkeypatch.chdir(
            write(tmp_path / "here", {f"click/{path}": text for path, text in project("music", 0).items()})
        )
        with pytest.raises(gitvec.GitvecError, match="has changed since"):  # The folder is read, with the model.
            gitvec.similar("click", store)


def test_an_embedded_query_gives_what_its_name_does(collection):
    with gitvec.Index(collection / "index") as store:
        assert gitvec.similar(store.find("music0"), store) == gitvec.similar("music0", store)


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, 0, 2)])
def test_pairs_are_those_that_compare_puts_above_the_threshold(tmp_path, weights, monkeypatch):
    monkeypatch.setattr("gitvec.repos.pairs._CELLS", 100)
    vectors = blobs(24, 3, spread=1, missing=0.2)[0]
    store = index_of(tmp_path, vectors)
    expected = {
        (f"r{one:05}", f"r{other:05}"): gitvec.compare(
            f"r{one:05}", f"r{other:05}", index=store, weights=weights
        ).similarity
        for one, other in zip(*np.triu_indices(24, 1), strict=True)
        if (vectors[one] * vectors[other]) @ np.repeat(weights, 128)
    }
    pairs = gitvec.similar_pairs(store, 0.4, weights=weights)
    found = {(pair.first, pair.second): pair.similarity for pair in pairs}
    assert found == pytest.approx({pair: score for pair, score in expected.items() if score >= 0.4}, abs=1e-5)
    assert len(pairs) > 10 and [*found.values()] == sorted(found.values(), reverse=True)


def test_pairs_on_the_command_line(collection):
    arguments = "similar", "--index", collection / "index", "--pairs-above"
    _, *rows = run(*arguments, "0.5").stdout.splitlines()
    assert {row.split()[1][:-1] for row in rows} == {row.split()[2][:-1] for row in rows} == set(TOPICS)
    assert "at most 1" in run(*arguments, "80").stderr
    assert "whole index" in run(*arguments, "0.5", "music0").stderr
