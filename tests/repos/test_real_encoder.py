"""The one test that needs the network: it downloads the default model's encoder, 23 MB."""

from histories import run, run_json
from projects import write

READMES = {
    "fetcher": "Fetcher is an HTTP client that sends requests and follows redirects.",
    "caller": "Call any web service from your program, with sessions, timeouts and retries.",
    "mapper": "Mapper stores your classes in SQL tables, so that you need not write queries.",
    "argue": "Argue turns a function's signature into options, flags and a help screen.",
}


def test_the_default_model_finds_what_is_meant_and_then_works_offline(tmp_path, monkeypatch):
    monkeypatch.delenv("GITVEC_REPO_MODEL")
    index = "--index", tmp_path / "index"
    finished = run("index", *(write(tmp_path / name, {"README.md": text}) for name, text in READMES.items()), *index)
    assert (finished.returncode, finished.stderr) == (0, "4 added\n")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert run_json("similar", "fetcher", *index)[0]["name"] == "caller"
    assert run_json("similar", "--text", "database ORM", *index)[0]["name"] == "mapper"
    assert run_json("similar", "--text", "command line parser", *index)[0]["name"] == "argue"
