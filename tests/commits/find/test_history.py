import random
from pathlib import Path

import pytest

from gitvec.advisories.flaws import flaw_from_text
from gitvec.commits.find.history import read_history
from gitvec.commits.find.query import Query
from gitvec.commits.find.releases import Releases
from gitvec.commits.find.terms import distinct_terms, packed_terms, term_hashes
from gitvec.errors import GitvecError
from gitvec.git.repository import open_repository


def history_of(repo):
    with open_repository(repo) as repository:
        return read_history(repository, "", cache=False, jobs=1, progress=None)


def ids(history, marks):
    return {history.id(commit) for commit in marks.nonzero()[0]}


@pytest.mark.parametrize("seed", range(3))
def test_a_query_meets_the_terms_that_a_plain_search_finds(repo, seed):
    rng, words = random.Random(seed), "readHeader read_body parse.c leak header tokens bounds util".split()
    commits = [(" ".join(rng.sample(words, 2)), {f"{rng.choice(words)}/f": str(number)}) for number in range(30)]
    written = dict(zip(repo.import_history(commits), commits, strict=True))
    history = history_of(repo)
    query = Query(flaw_from_text(" ".join(rng.sample(words, 4))), history, {})
    for commit in range(len(history)):
        message, (path,) = written[history.id(commit)]
        for place, text in (("message", message), ("paths", path)):
            found = query.hashes[query.terms_in(place, commit)].tolist()
            assert set(found) == term_hashes(text).intersection(query.hashes.tolist())


def test_spellings_of_a_name_share_their_terms():
    assert term_hashes("read_header") == term_hashes("readHeader")
    assert term_hashes("escaping sanitizer") == term_hashes("escaped sanitisation")


def test_each_text_keeps_its_own_terms_once():
    texts = ["", "leak leak readHeader read_header", "", "leak in parse.c", "?"]
    terms, counts = distinct_terms([*map(packed_terms, texts)])
    assert counts.tolist() == [len(term_hashes(text)) for text in texts]
    assert terms.tolist() == [term for text in texts for term in sorted(term_hashes(text))]


def test_a_lost_tree_is_an_error_with_its_cause(repo):
    repo.commit({"a": "1"})
    tree = repo.git("rev-parse", "HEAD^{tree}").strip()
    repo.commit({"a": "2"})
    Path(repo, ".git", "objects", tree[:2], tree[2:]).unlink()
    with pytest.raises(GitvecError, match=f"cannot read the history.*{tree}"):
        history_of(repo)


def test_a_version_spans_its_previews_in_any_style_of_tag(repo):
    commits = repo.import_history([(f"Change {number}", {"a": str(number)}) for number in range(6)])
    for commit, tag in zip(commits[1:], ("log4j-1_9", "log4j-2_0-rc1", "log4j-2_0", "log4j-2_1"), strict=False):
        repo.git("tag", tag, commit)
    history = history_of(repo)
    (fixed,), (newest, older) = Releases(history).spans(["2.0.0", "7.7"], ["2.0", "2.1"], ())
    assert (ids(history, fixed.commits), ids(history, fixed.behind)) == (set(commits[2:4]), set(commits[:2]))
    assert (ids(history, older.commits), ids(history, newest.commits)) == ({commits[4]}, {commits[5]})


def test_a_fix_that_is_merged_forward_has_a_release_on_each_branch(repo):
    repo.commit({"a": "1"})
    repo.git("tag", "v1.0.0")
    repo.commit({"b": "1"})
    repo.git("tag", "v2.0.0")
    repo.git("checkout", "-q", "-b", "old", "v1.0.0")
    fix = repo.commit({"a": "2"})
    repo.git("tag", "v1.0.1")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "-m", "Merge", "old")
    repo.git("tag", "v2.0.1")
    repo.commit({"b": "2"})
    repo.git("tag", "v2.1.0")
    history = history_of(repo)
    assert Releases(history).first_releases([history.positions([fix]).tolist()]) == [("v1.0.1", "v2.0.1")]
