import shutil
import time

import numpy as np
import pytest
from histories import Repo
from hypothesis import given
from hypothesis import strategies as st
from projects import TOPICS, project, write

import gitvec
from gitvec.repos.views.paper.model import AGGREGATIONS
from gitvec.repos.views.paper.node2vec import biased_walks, nameless_tree
from gitvec.repos.views.words import code_words, text_words
from gitvec.sources.metadata import prose
from gitvec.sources.sentences import first_sentence

PATHS = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map("/".join), min_size=1, max_size=12)


def vectors(*sources, **options):
    return gitvec.embed_repos(sources, **options).vectors


@pytest.mark.parametrize("model", ["default", "paper"])
def test_a_vector_depends_on_the_content_alone(tmp_path, model):
    files = project("music", 0)
    repo = Repo(tmp_path / "one")
    repo.commit(files)
    copies = [repo.clone("two.git", "--bare").path, repo.clone("three", "--filter=blob:none", "--bare").path]
    write(repo.path, {"build/untracked.py": "import leftover\n"})
    wrapped = write(tmp_path / "archive" / "package", files).parent
    found = vectors(repo, *copies, repo.path.as_uri(), write(tmp_path / "folder", files), wrapped, model=model)
    assert found.shape == (6, 384)
    assert (found == vectors(repo, model=model, jobs=1)).all()
    assert np.allclose(np.linalg.norm(found[0].reshape(3, -1), axis=1), 3**-0.5)


def test_a_revision_is_read_as_it_was(repo, tmp_path):
    first = repo.commit(project("music", 0))
    repo.commit(project("crypto", 0) | {".gitattributes": "src/** linguist-vendored\n"})
    assert (vectors(gitvec.Listed(repo, revision=first)) == vectors(write(tmp_path / "f", project("music", 0)))).all()


def test_build_output_and_editors_settings_do_not_count(tmp_path):
    litter = dict.fromkeys([".idea/misc.xml", "nbproject/project.xml", "bin/A.class", "target/classes/a.txt"], "")
    clean, littered = (write(tmp_path / name, project("music", 0) | more) for name, more in (("a", {}), ("b", litter)))
    assert (vectors(clean) == vectors(littered)).all()


def test_purpose_counts_for_more_than_language_in_every_view(collection):
    for topic in TOPICS:
        for weights in np.eye(3):
            found = gitvec.similar(f"{topic}0", collection / "index", weights=weights)
            relatives = [one.similarity for one in found if one.name.startswith(topic) and one.language == "Python"]
            strangers = [one.similarity for one in found if not one.name.startswith(topic) and one.language == "Java"]
            assert np.mean(relatives) > np.mean(strangers) + 0.1


def test_a_missing_view_lowers_the_similarity(tmp_path, collection):
    files = project("music", 1, "py")
    whole = gitvec.compare(collection / "music0", write(tmp_path / "whole", files))
    match = gitvec.compare(collection / "music0", write(tmp_path / "bare", files | {"README.md": ""}))
    assert match.metadata is None
    assert match.similarity == pytest.approx((whole.structure + whole.source) / 3, abs=1e-5)
    words = gitvec.compare(tmp_path / "whole", write(tmp_path / "words", {"README.md": files["README.md"]}))
    assert (words.metadata, words.source) == (pytest.approx(1), None)
    assert (
        words.similarity
        == gitvec.compare(tmp_path / "words", tmp_path / "whole").similarity
        == pytest.approx(1 / 3, abs=1e-5)
    )
    with pytest.raises(gitvec.GitvecError, match="share none"):
        gitvec.compare(tmp_path / "bare", tmp_path / "words", weights=(1, 0, 1))


def test_similarity_is_the_cosine_of_the_weighted_vectors(collection):
    pair = collection / "music0", collection / "crypto1"
    first, second = vectors(*pair) * np.repeat([2, 0.5, 1], 128)
    cosine = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    assert gitvec.compare(*pair, weights=(2, 0.5, 1)).similarity == pytest.approx(cosine, abs=1e-5)


def test_the_owner_is_no_feature(collection):
    named = [gitvec.Listed(collection / "music0", name) for name in ("guitar/tool", "cipher/tool", "cipher/piano")]
    first, second, third = vectors(*named)
    assert (first == second).all()
    assert (first != third).any()


def test_each_aggregation_gives_its_own_vector(collection):
    found = {name: vectors(collection / "music0", model=f"paper:{name}")[0] for name in AGGREGATIONS}
    assert np.allclose(found.pop("sum")[:256], found["mean"][:256], atol=1e-5)  # The two differ only in length.
    assert len({vector.tobytes() for vector in found.values()}) == 5


def test_the_papers_metadata_view_finds_the_topic(collection):
    near, far = (
        gitvec.compare(collection / "crypto0", collection / other, model="paper") for other in ("crypto1", "music1")
    )
    assert near.metadata > far.metadata + 0.1


@given(PATHS, st.permutations("abc"), st.randoms())
def test_the_tree_has_no_names_and_no_order(paths, names, random):
    renamed = [path.translate(str.maketrans("abc", "".join(names))) for path in paths]
    random.shuffle(renamed)
    assert nameless_tree(paths).tolist() == nameless_tree(renamed).tolist()


@given(PATHS)
def test_walks_take_every_edge_and_no_other_step(paths):
    children = nameless_tree(paths)
    edges = {(parent, child) for child, parent in enumerate(np.repeat(np.arange(len(children)), children).tolist(), 1)}
    walks = biased_walks(children, np.random.default_rng(0))
    steps = np.sort([walks[:, :-1].ravel(), walks[:, 1:].ravel()], axis=0)
    assert set(map(tuple, steps.T.tolist())) == edges


def test_text_that_is_not_unicode_can_be_stored(tmp_path):
    folder = write(tmp_path / "odd", {"package.json": '{"name": "\\ud800", "description": "Plays \\udc80 songs"}'})
    assert [record.status for record in gitvec.index([folder], tmp_path / "index")] == ["added"]


@pytest.mark.parametrize("unit", ["[", "![", "<a", "<!--", "a", "a.", " ", "\n", "=", "# a\n", "\nimport "])
def test_no_text_makes_the_patterns_crawl(unit):
    start = time.process_time()
    text_words(first_sentence(prose(unit * 100_000)))
    code_words(unit.encode() * 100_000)
    assert time.process_time() - start < 20  # A quadratic pattern takes minutes.


def test_words_of_code_leave_out_the_licence():
    words, imports = code_words(b"/* Copyright Acme */\nimport org.neo4j.Graphs;\nclass HTTPServer { int a1b2c3d4; }")
    assert imports == {"org", "neo4j", "graph"}
    assert words == imports | {"import", "class", "http", "server", "int"}


def test_a_folder_of_a_work_tree_is_read_from_git_if_git_has_it(repo, tmp_path):
    first = repo.commit({f"part/{name}": text for name, text in project("music", 0).items()} | project("crypto", 0))
    write(repo.path, {"part/secret.py": "password = 1\n", "new/README.md": "Plays songs"})
    expected = vectors(write(tmp_path / "alone", project("music", 0)))
    assert (vectors(repo.path / "part", gitvec.Listed(repo.path / "part", revision=first)) == expected).all()
    assert gitvec.embed_repos([repo.path / "new"]).vectors.any()


def test_too_little_makes_no_view(tmp_path):
    found = gitvec.embed_repos([write(tmp_path / "config", {"config.yml": "a: 1"})])
    assert found.skipped["config"].startswith("nothing to embed")
    pair = (write(tmp_path / name, {"README.md": name, "LICENSE": ""}) for name in ("music", "database"))
    assert gitvec.compare(*pair).structure is None


def test_readmes_behind_links_and_languages_and_code_that_was_built(repo, tmp_path):
    text = "A small library that plays all your songs."
    write(repo.path, {"packages/core/README.md": text, "a.py": ""})
    (repo.path / "README.md").symlink_to("packages/core/README.md")
    folder = shutil.copytree(repo.path, tmp_path / "folder", symlinks=True, ignore=shutil.ignore_patterns(".git"))
    repo.commit({})
    files = {"README.en.md": text, "README.de.md": "Nein", "tests/README.md": "No", "dist/index.js": "play(song);"}
    found = gitvec.embed_repos([repo, folder, write(tmp_path / "package", files)]).fields
    assert (found["description"], found["language"][2]) == ([text] * 3, "JavaScript")


def test_files_marked_as_our_own_count_in_a_repository_without_code(tmp_path):
    text = "A small library that plays all your songs."
    folder = write(tmp_path / "docs", {"README.md": text, ".gitattributes": "* -linguist-vendored\n"})
    assert gitvec.embed_repos([folder]).fields["description"] == [text]
