import os

from histories import java, run


def test_an_unknown_ending_or_format_is_refused_before_any_work(tmp_path):
    for options, message in ((["-o", tmp_path / "out.xlsx"], "give --format"), (["--format", "xml"], "choose one of")):
        finished = run("scan", tmp_path / "absent", *options)
        assert (finished.returncode, message in finished.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_csv_is_utf8_in_an_ascii_locale(repo):
    repo.commit({"Store.java": java("use(index);")}, "Prüfe 索引")
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert ",Prüfe 索引," in run("scan", repo, "--format", "csv", env=ascii_locale, encoding="utf-8").stdout


def test_a_usage_error_shows_no_password():
    url = "https://user:hunter2@example.invalid/repo"
    for arguments in (["scan", "a", "b", url], [url]):
        finished = run(*arguments)
        assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
        assert "example.invalid" in finished.stderr and "hunter2" not in finished.stderr
