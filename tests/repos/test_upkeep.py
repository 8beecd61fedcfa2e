import shutil
import sqlite3
from contextlib import closing

import pytest
from histories import FIXTURES, run, run_json
from projects import project, write

import gitvec


@pytest.fixture
def old(tmp_path):
    """An index of format 1 with three folders, one of them under a listed name."""
    (tmp_path / "old").mkdir()
    with closing(sqlite3.connect(tmp_path / "old/index.sqlite")) as database:
        database.executescript((FIXTURES / "index-1.sql").read_text() + "DELETE FROM repositories;")
    music, crypto = (write(tmp_path / topic, project(topic, 0)) for topic in ("music", "crypto"))
    stub = write(tmp_path / "stub", {"README.md": project("music", 0)["README.md"]})
    gitvec.index([music, gitvec.Listed(crypto, "acme/locks", description="Keeps secrets"), stub], tmp_path / "old")
    return tmp_path / "old"


def test_format_1_keeps_its_model_and_its_scores(old, monkeypatch):
    monkeypatch.setenv("GITVEC_REPO_MODEL", "sentences")
    assert {record.status for record in gitvec.index([], old, refresh=True, model="default")} == {"unchanged"}
    best = gitvec.similar("music", old)[0]
    assert (best.name, best.similarity) == ("stub", pytest.approx(1, abs=1e-5))
    assert all(record.topic.islower() for record in gitvec.cluster(old).records)
    with gitvec.Index(old) as store:
        store.rename("locks", "safe")
        assert (store.format, store.model, store.names()) == (1, "default", ["music", "safe", "stub"])


def test_one_command_upgrades(old):
    assert run("index", "--upgrade", "--index", old).returncode == 0
    with gitvec.Index(old) as store:
        assert (store.format, store.model, store.names()) == (4, "words", ["acme/locks", "music", "stub"])
        assert store.find("acme/locks").description == "Keeps secrets"
    assert gitvec.similar("music", old)[0].similarity == pytest.approx(1 / 3, abs=1e-5)
    assert {record.status for record in gitvec.index([], old, refresh=True)} == {"unchanged"}
    assert not (old / "upgrade.partial").exists()


def test_a_classifier_from_before_an_upgrade_says_what_to_do(collection, tmp_path):
    labels = {f"{topic}{seed}": topic for topic in ("music", "crypto") for seed in range(2)}
    gitvec.index([collection / name for name in labels], tmp_path / "index")
    gitvec.classify(tmp_path / "index", labels, folds=2, save=tmp_path / "classifier")
    gitvec.upgrade_index(tmp_path / "index", model="paper")
    with pytest.raises(gitvec.GitvecError, match="train it again on this index"):
        gitvec.apply_classifier(tmp_path / "classifier", index=tmp_path / "index")
    assert gitvec.apply_classifier(tmp_path / "classifier", [collection / "music2"]).records[0].label == "music"


def test_a_removal_names_what_a_short_name_stood_for(old):
    finished = run("index", "--remove", "locks", "--remove", "acme/locks", "--index", old)
    assert finished.stderr == "Removed 1 repository: acme/locks\n"


def test_an_upgrade_that_would_lose_an_entry_changes_nothing_and_resumes(old, tmp_path):
    before = (old / "index.sqlite").read_bytes()
    shutil.rmtree(tmp_path / "stub")
    for model in ("words", "paper"):
        with pytest.raises(gitvec.GitvecError, match=r"cannot embed stub.*--prune"):
            gitvec.upgrade_index(old, model=model)
    assert (old / "index.sqlite").read_bytes() == before
    finished = run("index", "--upgrade", "--prune", "--model", "paper", "--index", old)
    assert (finished.returncode, "Pruned 1 repository: stub" in finished.stderr) == (0, True)
    with gitvec.Index(old) as store:
        assert (store.model, store.names()) == ("paper", ["acme/locks", "music"])


def test_an_upgrade_that_an_earlier_version_began_ends_in_the_newest_format(old, tmp_path):
    shutil.rmtree(tmp_path / "stub")
    with pytest.raises(gitvec.GitvecError, match="cannot embed stub"):
        gitvec.upgrade_index(old)
    with closing(sqlite3.connect(old / "upgrade.partial/index.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    gitvec.prune_index(old)
    gitvec.upgrade_index(old)
    with gitvec.Index(old) as store:
        assert store.format == 4


def test_an_upgrade_does_not_drop_what_another_run_adds_meanwhile(old, collection):
    with pytest.raises(gitvec.GitvecError, match="another run changed"):
        gitvec.upgrade_index(old, progress=lambda done, _: done == 3 and gitvec.index([collection / "music1"], old))
    assert len(gitvec.upgrade_index(old)) == len(gitvec.Index(old)) == 4


def test_a_new_name_outlasts_a_refresh_and_takes_no_other(repo, collection, tmp_path):
    commit, index = repo.commit(project("music", 0)), tmp_path / "index"
    gitvec.index([repo, collection / "music1"], index)
    assert run("index", "--rename", "repo", "acme/player", "--index", index).returncode == 0
    assert [(record.name, record.status) for record in gitvec.index([repo], index)] == [("acme/player", "unchanged")]
    for old, new, cause in (
        ("player", "music1", "already"),
        ("typo", "a", "not in the index"),
        ("player", " ", "a name"),
    ):
        with pytest.raises(gitvec.GitvecError, match=cause):
            gitvec.Index(index).rename(old, new)
    assert [record["commit"] for record in run_json("index", "--index", index)] == [commit, None]
    assert gitvec.embed_repos(index=index).fields["commit"] == [commit, None]


def test_pruning_leaves_urls_and_what_exists(repo, collection, tmp_path):
    repo.commit(project("music", 0))
    gitvec.index([repo, gitvec.Listed(repo.path.as_uri(), "url"), collection / "music1"], tmp_path / "index")
    shutil.rmtree(repo.path)
    assert gitvec.prune_index(tmp_path / "index") == ["repo"]
    assert gitvec.Index(tmp_path / "index").names() == ["music1", "url"]
