import resource
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from histories import Repo, run, run_json
from projects import project, write

import gitvec


def statuses(sources, index, **options):
    return {record.name: record.status for record in gitvec.index(sources, index, **options)}


def names(index):
    with gitvec.Index(index) as store:
        return [entry.name for entry in store]


def many(folder, count):
    return [write(folder / f"p{number}", project("music", number)) for number in range(count)]


def start(*arguments):
    return subprocess.Popen([sys.executable, "-m", "gitvec", "index", "--quiet", *map(str, arguments)])


def test_add_skip_refresh_list_and_remove(repo, tmp_path):
    repo.commit(project("music", 0))
    folder, index = write(tmp_path / "folder", project("crypto", 0)), tmp_path / "index"
    assert statuses([repo, folder, f"{folder}/"], index) == {"repo": "added", "folder": "added"}
    assert statuses([repo, folder], index) == {"repo": "unchanged", "folder": "unchanged"}
    repo.commit({"README.md": "Now it is about databases and queries."})
    write(folder, {"new.py": "x = 1\n"})
    assert statuses([], index, refresh=True) == {"repo": "refreshed", "folder": "refreshed"}
    assert run("index", "--index", index, "--remove", "folder", "--remove", "typo").returncode == 2
    assert names(index) == ["folder", "repo"]
    assert run("index", "--index", index, "--remove", "folder").returncode == 0
    (listed,) = run_json("index", "--index", index)
    assert (listed["name"], listed["language"], listed["description"]) == (
        "repo",
        "Java",
        "Now it is about databases and queries.",
    )


def test_a_bad_source_costs_only_itself(tmp_path, collection):
    (tmp_path / "damaged" / ".git").mkdir(parents=True)
    sources = [tmp_path / "absent", Repo(tmp_path / "empty"), tmp_path / "damaged", collection / "music0"]
    finished = run("index", *sources, "--index", tmp_path / "index")
    assert (finished.returncode, "2 of 4 sources failed" in finished.stderr) == (2, True)
    assert "absent does not exist" in finished.stderr
    assert "empty: nothing to embed" in finished.stderr
    assert names(tmp_path / "index") == ["music0"]
    assert run("index", *sources, "--index", tmp_path / "index", "--strict").returncode == 1
    assert run("index", sources[0], "--index", tmp_path / "index").returncode == 2
    assert run("index", sources[1], sources[3], "--index", tmp_path / "index").returncode == 0


def test_a_mistyped_url_keeps_its_credentials_to_itself(tmp_path, collection):
    (_, record) = gitvec.index([collection / "music0", "htps://me:hunter2@127.0.0.1/a/b"], tmp_path)
    assert (record.status, record.name, "hunter2" in repr(record)) == ("failed", "a/b", False)


def test_a_source_that_vanished_keeps_its_entry(tmp_path):
    gitvec.index(many(tmp_path, 1), tmp_path / "index")
    shutil.rmtree(tmp_path / "p0")
    assert statuses([], tmp_path / "index", refresh=True) == {"p0": "failed"}
    assert names(tmp_path / "index") == ["p0"]


def test_folders_of_one_name_do_not_replace_each_other(tmp_path):
    folders = [write(tmp_path / owner / "utils", project("music", 0)) for owner in "abcd"]
    for sources in (folders[:2], folders[2:3], folders[3:], folders):
        gitvec.index(sources, tmp_path / "index")
    assert names(tmp_path / "index") == ["a/utils", "b/utils", "d/utils", "utils"]
    with pytest.raises(gitvec.GitvecError, match="two sources"):
        gitvec.index([gitvec.Listed(folder, "same") for folder in folders], tmp_path / "index")


def test_a_taken_name_stays_with_its_source_until_it_is_replaced(tmp_path):
    (first, second, third), index = many(tmp_path, 3), tmp_path / "index"
    gitvec.index([first], index)
    (tmp_path / "list.csv").write_text(f"source,name\n{second},p0\n{third},p2\n")
    command = "index", "--list", tmp_path / "list.csv", "--index", index
    finished = run(*command)
    assert (finished.returncode, f"'p0' belongs to {first}" in finished.stderr) == (2, True)
    assert [entry.origin.source for entry in gitvec.Index(index)] == [str(first), str(third)]
    assert run(*command, "--replace").returncode == 0
    assert [entry.origin.source for entry in gitvec.Index(index)] == [str(second), str(third)]


def test_a_name_that_another_writer_takes_during_the_run_is_not_replaced(tmp_path):
    (first, second), index = many(tmp_path, 2), tmp_path / "index"
    (record,) = gitvec.index([gitvec.Listed(second, "p0")], index, progress=lambda *_: gitvec.index([first], index))
    assert (record.status, gitvec.Index(index).find("p0").origin.source) == ("failed", str(first))


def test_a_name_that_moves_takes_nothing_along(tmp_path):
    first, second = many(tmp_path, 2)
    gitvec.index([gitvec.Listed(first, description="The first")], tmp_path / "index")
    gitvec.index([gitvec.Listed(second, "p0"), first], tmp_path / "index", replace=True)
    entries = {entry.origin.source: entry for entry in gitvec.Index(tmp_path / "index")}
    assert entries.keys() == {str(first), str(second)}
    assert entries[str(second)].description != "The first"


def test_a_url_is_one_source_however_it_ends_and_whatever_its_branch(repo, tmp_path):
    repo.commit(project("music", 0))
    remote = repo.clone("tool.git", "--bare")
    gitvec.index([remote.path.as_uri()], tmp_path / "index")
    remote.git("branch", "-m", "main", "trunk")
    assert statuses([], tmp_path / "index", refresh=True) == {"tool": "unchanged"}
    assert gitvec.similar(remote.path.as_uri().removesuffix(".git"), tmp_path / "index") == []


def test_an_empty_index_takes_any_model(tmp_path, collection):
    gitvec.index([tmp_path / "absent"], tmp_path / "index")
    assert statuses([collection / "music0"], tmp_path / "index", model="paper") == {"music0": "added"}


def test_a_list_gives_metadata_that_outlasts_it(tmp_path):
    write(tmp_path / "code", {"a.py": "x = 1\n"})
    (tmp_path / "list.csv").write_text(
        "My list\n\nName;SOURCE;Description;Topics\nmine;code;Plays songs;music, audio\n"
    )
    assert gitvec.read_list(tmp_path / "list.csv") == [
        gitvec.Listed(str(tmp_path / "code"), "mine", None, "Plays songs", ("music", "audio"))
    ]
    gitvec.index(gitvec.read_list(tmp_path / "list.csv"), tmp_path / "index")
    assert statuses([tmp_path / "code"], tmp_path / "index") == {"mine": "unchanged"}
    assert gitvec.similar(None, tmp_path / "index", text="music")[0].metadata > 0.3


def test_an_index_keeps_to_its_model(tmp_path, collection):
    gitvec.index([collection / "music0"], tmp_path / "index", model="paper:max")
    gitvec.index([collection / "music1"], tmp_path / "index")
    exported = gitvec.embed_repos(index=tmp_path / "index").vectors
    assert (exported[1] == gitvec.embed_repos([collection / "music1"], model="paper:max").vectors[0]).all()
    for other in ("default", "paper"):
        with pytest.raises(gitvec.GitvecError, match="built with the model 'paper:max'"):
            gitvec.index([collection / "music2"], tmp_path / "index", model=other)
    with pytest.raises(gitvec.GitvecError, match="is a model of commits"):
        gitvec.index([collection / "music2"], tmp_path / "new", model="detector")


def test_a_refresh_embeds_again_what_an_earlier_version_read_differently(tmp_path, collection, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("gitvec.repos.reading.READING_VERSION", 1)
        gitvec.index([collection / "music0"], tmp_path, jobs=1)
    assert gitvec.index([collection / "music0"], tmp_path, jobs=1)[0].status == "refreshed"


def test_a_killed_run_keeps_what_it_stored(tmp_path):
    sources, index = many(tmp_path, 150), tmp_path / "index"
    with start(*sources, "--index", index, "--jobs", "1") as process:
        stored = []
        while not stored and process.poll() is None:
            with suppress(gitvec.GitvecError):
                stored = names(index)
        process.kill()
    found = statuses(sources, index)
    assert {found[name] for name in stored} == {"unchanged"}
    assert len(names(index)) == 150


def test_two_writers_lose_nothing(tmp_path):
    sources = many(tmp_path, 60)
    writers = [start(*part, "--index", tmp_path / "index") for part in (sources[:40], sources[:19:-1])]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert names(tmp_path / "index") == sorted(source.name for source in sources)


def test_a_full_disk_keeps_what_was_stored(tmp_path):
    sources, index = many(tmp_path, 60), tmp_path / "index"
    gitvec.index(sources[:3], index)
    room = (index / "index.sqlite").stat().st_size + 20_000

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    finished = run("index", *sources, "--index", index, preexec_fn=limit)
    assert (finished.returncode, "space" in finished.stderr) == (2, True)
    assert 3 <= len(names(index)) < 60
    assert "failed" not in statuses(sources, index).values()
    assert len(names(index)) == 60
