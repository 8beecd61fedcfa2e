import os
import threading
from base64 import b64encode
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from histories import java, run

import gitvec
from gitvec import GitvecError
from gitvec.git.process import redact


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("remote", ["own", "ext", "ssh"])
def test_nothing_in_the_repository_runs_and_nothing_is_written(repo, tmp_path, remote):
    repo.commit({".gitattributes": "* diff=x filter=x\nb linguist-generated\n", "A.java": java("a();")})
    repo.commit({"A.java": java("b();")})
    patch = repo.git("show", "--full-index", text=False)
    clone = repo.clone("clone", "--filter=blob:none")
    marker, program = tmp_path / "ran", tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {marker}\n")
    program.chmod(0o755)
    for hook in ("post-index-change", "reference-transaction", "pre-auto-gc"):
        (clone.path / ".git" / "hooks" / hook).symlink_to(program)
    keys = """core.fsmonitor core.pager core.sshCommand core.askPass core.alternateRefsCommand diff.external gpg.program
        diff.x.textconv diff.x.command filter.x.clean filter.x.smudge credential.helper remote.origin.uploadpack"""
    urls = {"own": repo.path.as_uri(), "ext": f"ext::{program}", "ssh": f"ssh://-oProxyCommand={program}/x"}
    settings = dict.fromkeys(keys.split(), str(program))
    for key, value in (settings | {"protocol.ext.allow": "always", "remote.origin.url": urls[remote]}).items():
        clone.git("config", key, value)
    before = contents(clone)
    records = gitvec.scan(clone)
    gitvec.scan(clone, patch=patch)
    gitvec.explain(clone, "HEAD")
    gitvec.embed_functions(clone)
    with pytest.raises(GitvecError, match="unknown revision"):
        gitvec.scan(clone, commits=["1" * 40])
    assert all(record.skipped is None for record in records) == (remote == "own")
    assert not marker.exists()
    assert contents(clone) == before


def test_a_revision_or_url_is_never_an_option(repo, tmp_path):
    repo.commit({"A.java": java("a();")})
    option = f"--output={tmp_path / 'written'}"
    for attempt in (
        partial(gitvec.scan, repo, option),
        partial(gitvec.scan, repo, f"HEAD {option}"),
        partial(gitvec.scan, repo, commits=[option]),
        partial(gitvec.explain, repo, option),
        partial(gitvec.scan, f"--upload-pack=touch {tmp_path / 'written'}"),
    ):
        with pytest.raises(GitvecError):
            attempt()
    assert gitvec.scan(repo, paths=[option]) == []
    assert not (tmp_path / "written").exists()


class PrivateFiles(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == f"Basic {b64encode(b'me:s3cret').decode()}":
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        return self.end_headers()

    def log_message(self, *_):
        pass


def test_credentials_work_and_reach_neither_output_nor_files(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    repo.commit({"A.java": java("a();")})
    repo.clone("served.git", "--bare").git("update-server-info")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(PrivateFiles, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://me:s3cret@127.0.0.1:{server.server_port}"
        runs = [run("scan", f"{base}/{name}") for name in ("served.git", "served.git", "absent.git")]
        server.shutdown()
    assert [finished.returncode for finished in runs] == [0, 0, 2]
    assert not any("s3cret" in finished.stdout + finished.stderr for finished in runs)
    stored = contents(os.environ["XDG_CACHE_HOME"])
    assert stored and not any(b"s3cret" in content or "s3cret" in str(path) for path, content in stored.items())


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://token@host/a/b", "https://host/a/b"),
        ("https://me:p@ss@host:8443/a", "https://host:8443/a"),
        ("https://me:p/ss@host/a", "https://host/a"),
        ("https://host/a?private_token=x", "https://host/a"),
        ("https://host:8443/@scope/a", "https://host:8443/@scope/a"),
        ("ssh://git:secret@host/a", "ssh://git@host/a"),
        ("ssh://git@host/a", "ssh://git@host/a"),
        ("https:/me:secret@host/a", "https://host/a"),
    ],
)
def test_redaction(url, public):
    assert redact(url) == public
