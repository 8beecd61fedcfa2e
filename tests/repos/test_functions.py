import shutil
import sqlite3
from contextlib import closing

import pytest
from copies import FIXED, FLAWED, UNRELATED, edited, reformatted, renamed, upstream
from histories import Repo, run, run_json
from projects import TOPICS, project, write

import gitvec

EXTRACT = FLAWED[FLAWED.index("def extract_member") : FLAWED.index("def total_size")]


@pytest.fixture(scope="module")
def forks(tmp_path_factory):
    """An index whose sources, all but upstream, are gone."""
    root = tmp_path_factory.mktemp("forks")
    library = Repo(root / "unzip")
    fix, topics = upstream(library), list(TOPICS)
    trees = {
        "holder": project(topics[0], 0, "java") | {"third_party/unzip/unzip/core.py": reformatted(FIXED)},
        "behind": project(topics[1], 1, "py") | {"vendor/z.py": edited(FLAWED)},
        "renamer": project(topics[1], 2, "py") | {"z.py": renamed(FLAWED)},
        **{f"other{seed}": project(topics[2], seed, "py") | {"unzip/core.py": UNRELATED} for seed in range(3)},
    }
    gitvec.index([library, *(write(root / "gone" / name, files) for name, files in trees.items())], root / "index")
    shutil.rmtree(root / "gone")
    return library, fix, root / "index"


def statuses(library, fix, index):
    return {record.target: record.status for record in gitvec.missing(library, commits=[fix], index=index, jobs=1)}


def test_an_index_answers_without_its_sources(forks):
    others = {f"other{seed}": "absent" for seed in range(3)}
    assert (
        statuses(*forks)
        == {"unzip": "applied", "holder": "applied", "behind": "missing", "renamer": "missing"} | others
    )
    behind = gitvec.missing(forks[0], commits=[forks[1]], index=forks[2], jobs=1)[0]
    assert {(it.path, it.function) for it in behind.evidence} == {
        ("vendor/z.py", "extract_member"),
        ("vendor/z.py", "total_size"),
    }


def test_a_function_is_found_in_its_copies(forks):
    matches = gitvec.similar_functions(None, forks[2], code=EXTRACT, top=4)
    assert {(it.name, it.function.removeprefix("my_")) for it in matches} == {
        (name, "extract_member") for name in ("unzip", "holder", "behind", "renamer")
    }
    assert {match.query for match in matches} == {"extract_member"}


def test_a_few_lines_are_found_in_their_function(forks):
    lines = "".join(FIXED.splitlines(keepends=True)[13:17])
    matches = gitvec.similar_functions(None, forks[2], code=lines, top=2)
    assert {(it.name, it.function, it.similarity, it.vector) for it in matches} == {
        (name, "extract_member", 1, None) for name in ("unzip", "holder")
    }


def test_the_command_takes_a_file_or_stdin(forks):
    found = run_json("similar", forks[0].path / "unzip/core.py", "--index", forks[2], "--top", "2")
    assert [(it["name"], it["function"], it["similarity"]) for it in found] == [
        ("holder", "extract_member", 1),
        ("unzip", "extract_member", 1),
    ]
    assert "third_party/unzip/unzip/core.py:" in run("similar", "-", "--index", forks[2], stdin=EXTRACT).stdout


@pytest.mark.parametrize(
    ("options", "cause"), [({"code": "a = 1"}, "too little"), ({"code": "", "language": "x"}, "no language")]
)
def test_a_bad_snippet_is_refused(forks, options, cause):
    with pytest.raises(gitvec.GitvecError, match=cause):
        gitvec.similar_functions(None, forks[2], **options)


def test_a_holder_is_listed_however_unlike_it_is(forks):
    matches = {match.name: match for match in gitvec.similar("unzip", forks[2], top=2)}
    assert len(matches) == 2
    assert matches["holder"].holds == gitvec.Containment(1, 3, "third_party/unzip")
    assert gitvec.compare("holder", "unzip", index=forks[2]).held == matches["holder"].holds


def test_compare_reads_containment_from_sources(tmp_path):
    library = write(
        tmp_path / "unzip", {"src/core.py": FIXED, "tests/test_core.py": UNRELATED, "README.md": "Unpack archives."}
    )
    holder = write(
        tmp_path / "app", project(next(iter(TOPICS)), 1, "py") | {"vendor/unzip/core.py": FIXED.replace("65536", "1")}
    )
    holds = gitvec.compare(library, holder).holds
    assert (holds.functions, holds.folder) == (2, "vendor/unzip")
    assert 0.4 < holds.share < 0.6
    assert "of the query under vendor/unzip" in run("compare", library, holder).stdout


def test_an_index_without_functions_gains_them_and_follows_its_sources(repo, tmp_path):
    fix, index = upstream(repo), tmp_path / "index"
    fork = write(tmp_path / "fork", {"core.py": FLAWED, "README.md": "Unpack archives."})
    gitvec.index([fork], index, functions=False, jobs=1)
    gitvec.index([], index, refresh=True, jobs=1)
    with pytest.raises(gitvec.GitvecError, match="holds no functions"):
        statuses(repo, fix, index)
    (index / "functions.sqlite").unlink()  # Now it is as earlier releases wrote it.
    assert [record.status for record in gitvec.index([], index, refresh=True, jobs=1)] == ["unchanged"]
    assert statuses(repo, fix, index) == {"fork": "missing"}
    write(fork, {"core.py": FIXED})
    gitvec.index([fork], index, functions=False, jobs=1)
    assert statuses(repo, fix, index) == {"fork": "unclear"}
    gitvec.index([fork], index, functions=True, jobs=1)
    assert statuses(repo, fix, index) == {"fork": "applied"}
    assert run("index", "--index", index, "--remove", "fork").returncode == 0
    with closing(sqlite3.connect(index / "functions.sqlite")) as database:
        assert not database.execute("SELECT * FROM files").fetchall()
