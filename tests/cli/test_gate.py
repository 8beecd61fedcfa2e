"""--fail-above and --strict never pass what was not read."""

import pytest
from histories import java, run

import gitvec
from gitvec import Reason
from gitvec.cli.commits.gate import Gate


@pytest.fixture(params=[["--fail-above", "1"], ["--strict"]], ids=["fail-above", "strict"])
def refusal(request, repo):
    """Run a gated scan that must not pass, and return what it says."""
    repo.commit({"Store.java": java("use(index);")})
    repo.commit({"Store.java": java("check(index);")})

    def scan(*arguments):
        finished = run("scan", *arguments, *request.param, "--quiet")
        assert finished.returncode in (1, 2)
        return finished.stderr

    return scan


def test_a_scan_of_nothing_fails(refusal, repo, tmp_path):
    (tmp_path / "none.txt").touch()
    assert "empty" in refusal(repo, "--commits", tmp_path / "none.txt")
    assert "--allow-empty" in refusal(repo, "--path", "misspelt")
    assert "HEAD^..HEAD" in refusal(repo, "HEAD..HEAD^", "--allow-empty")


def test_an_incomplete_clone_fails(refusal, repo):
    assert "git fetch --unshallow" in refusal(repo.clone("shallow", "--depth=1"))
    repo.git("checkout", "-q", "-b", "side", "HEAD^")
    repo.commit({"Other.java": java("use(index);", "Other")})
    repo.git("merge", "-q", "--no-edit", "main")
    assert "git fetch --unshallow" in refusal(repo.clone("merge", "--depth=1"), "--path", "*.java", "--allow-empty")
    blob = repo.git("rev-parse", "HEAD:Store.java")
    (repo.path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    assert "missing git objects" in refusal(repo)


def test_a_failed_fetch_fails_though_a_clone_is_cached(refusal, repo, tmp_path):
    url = repo.path.as_uri()
    assert run("scan", url).returncode == 0
    partial = repo.clone("partial", "--bare", "--filter=blob:none")
    repo.path.rename(tmp_path / "moved")
    assert "cannot fetch" in refusal(url)
    assert "fetch" in refusal(partial, "--no-cache")


def test_an_empty_range_can_be_allowed(repo):
    repo.commit({"Store.java": java("use(index);")})
    assert run("scan", repo, "HEAD..HEAD", "--fail-above", "0", "--allow-empty").returncode == 0
    assert run("scan", repo, "--fail-above", "nan").returncode == 2


def objections(gate, score=None, **fields):
    return list(
        gate.objections([gitvec.RepoScan("", ".", [gitvec.ScanRecord("id", score, score, "", None, **fields)])])
    )


@pytest.mark.parametrize("reason", Reason)
def test_every_reason_but_the_harmless_fails(reason):
    for gate in (Gate(1, False), Gate(None, True)):
        assert (reason in "".join(objections(gate, skipped=reason))) != reason.harmless
        if not reason.harmless:
            in_part = objections(gate, 0.1, unread=(gitvec.UnreadFile("a.c", reason),))
            assert bool(in_part) == (gate.strict or reason is not Reason.EXCLUDED)
    assert not objections(Gate(None, False), skipped=reason)
    lenient = objections(Gate(1, False, allow_unread=True), skipped=reason)
    assert bool(lenient) == (reason in (Reason.SHALLOW, Reason.MISSING))


def test_unread_code_can_be_allowed(repo):
    repo.commit({"Store.java": java("use(index);")})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    repo.commit_index()
    finished = run("scan", repo, "--fail-above", "1")
    assert (finished.returncode, "submodule" in finished.stderr, "--allow-unread" in finished.stderr) == (1, True, True)
    assert run("scan", repo, "--fail-above", "1", "--allow-unread").returncode == 0
