"""Fetches that fail, stall or are killed, against servers on loopback, and what runs leave on disk."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from histories import Repo, java

import gitvec
from gitvec import GitvecError, Reason
from gitvec.git.remote import cloned
from gitvec.git.repository import open_repository


@pytest.fixture(autouse=True)
def one_commit(repo, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    repo.commit({"A.java": java("a();")})


@pytest.fixture
def silent():
    """A server that accepts connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server


def address(server, scheme):
    return f"{scheme}://127.0.0.1:{server.getsockname()[1]}/a.git"


def wait_until_closed(connection):
    with connection:
        connection.settimeout(20)
        while connection.recv(4096):
            pass


@pytest.mark.parametrize("scheme", ["git", "http"])
def test_a_stalled_server_is_given_up(silent, monkeypatch, scheme):
    monkeypatch.setenv("GITVEC_GIT_TIMEOUT", "1")
    with pytest.raises(GitvecError, match=r"cannot fetch .* sent nothing for 1 seconds"):
        cloned(address(silent, scheme))
    wait_until_closed(silent.accept()[0])


def test_an_anonymous_clone_and_its_fetch_ignore_the_settings_of_the_user(repo, tmp_path, monkeypatch):
    url, settings = repo.path.as_uri(), tmp_path / "settings"
    settings.write_text(f'[url "{(tmp_path / "missing").as_uri()}"]\ninsteadOf = {url}\n')
    for text in ("cloned", "fetched"):
        commit = repo.commit({"a.txt": text})
        with monkeypatch.context() as patched:
            patched.setenv("GIT_CONFIG_GLOBAL", str(settings))
            with pytest.raises(gitvec.GitvecError):
                cloned(url)
            assert Repo(cloned(url, anonymous=True)).git("rev-parse", "HEAD") == commit


def test_a_partial_clone_waits_for_a_stalled_server_once(repo, silent, monkeypatch):
    monkeypatch.setenv("GITVEC_GIT_TIMEOUT", "1")
    for step in range(5):
        repo.commit({"A.java": java(f"a({step});")})
    partial = repo.clone("partial", "--filter=tree:0", "--bare")
    partial.git("config", "remote.origin.url", address(silent, "git"))
    assert {record.skipped for record in gitvec.scan(partial)} == {Reason.MISSING}
    silent.accept()[0].close()
    silent.setblocking(False)
    with pytest.raises(BlockingIOError):
        silent.accept()


@pytest.mark.parametrize("command", ["scan", "index"])
def test_sigterm_ends_a_stalled_fetch_and_leaves_nothing(silent, tmp_path, command):
    (temporary := tmp_path / "tmp").mkdir()
    options = ["--index", tmp_path / "index"] if command == "index" else []
    arguments = [sys.executable, "-m", "gitvec", command, address(silent, "http"), *options]
    with subprocess.Popen(arguments, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        connection, _ = silent.accept()
        process.terminate()
        assert process.wait(20) == 143
    wait_until_closed(connection)
    assert not list(temporary.glob("gitvec-*"))


def test_a_killed_fetch_does_not_break_the_next(repo):
    clone = cloned(repo.path.as_uri())
    for leftover in ("refs/heads/main.lock", "packed-refs.lock", "HEAD.lock", "objects/pack/tmp_pack_a"):
        (clone / leftover).touch()
    later = repo.commit({"A.java": java("b();")})
    assert Repo(cloned(repo.path.as_uri())).git("rev-parse", "HEAD") == later


def test_only_the_folders_of_dead_runs_are_removed(repo, tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    (temporary / "gitvec-checkout").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    program = "from gitvec.git.scratch import *\nwith scratch_folder() as folder: print(folder, flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen([sys.executable, "-c", program], env=environment, **pipes) as run:
        folder = Path(run.stdout.readline().strip())
        with open_repository(repo):
            assert folder.exists()
        run.kill()
    subprocess.run([sys.executable, "-c", program], env=environment, input=b"\n", check=True)
    assert [path.name for path in temporary.iterdir()] == ["gitvec-checkout"]


def test_the_oldest_clones_make_room_unless_they_are_in_use(repo, monkeypatch):
    urls = [repo.clone(name, "--bare").path.as_uri() for name in "abcd"]
    first = cloned(urls[0])
    monkeypatch.setenv("GITVEC_CLONES_GB", f"{2.5 * int(first.with_suffix('.size').read_text()) / 2**30:.15f}")
    with open_repository(urls[0]):
        second, third = cloned(urls[1]), cloned(urls[2])
        assert [clone.exists() for clone in (first, second, third)] == [True, False, True]
    fourth = cloned(urls[3])
    assert [clone.exists() for clone in (first, third, fourth)] == [False, True, True]


def test_a_url_works_without_a_writable_cache(repo, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file" / "cache"))
    assert gitvec.scan(repo.path.as_uri()) == gitvec.scan(repo)


def test_git_settings_that_restrict_discovery(repo, tmp_path, monkeypatch):
    expected, bare = gitvec.scan(repo), repo.clone("bare", "--bare")
    (tmp_path / "config").write_text("[safe]\nbareRepository = explicit\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    assert gitvec.scan(bare) == gitvec.scan(repo.path / ".git") == gitvec.scan(bare.path.as_uri()) == expected
    # Git before 2.38 does not take safe.directory from the environment.
    monkeypatch.delitem(gitvec.git.process._SETTINGS, "safe.directory")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert gitvec.scan(repo) == gitvec.scan(bare) == expected


@contextmanager
def private_server(root, token):
    """Serve the repositories under `root` by git's smart protocol, to requests that carry the token once."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers.get_all("Authorization") != [token]:
                return self.send_error(403)
            path, _, query = self.path.partition("?")
            variables = {
                "GIT_PROJECT_ROOT": str(root),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = subprocess.check_output(["git", "http-backend"], input=body, env=os.environ | variables)
            return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_partial_clone_fetches_with_the_header_of_its_checkout(repo, tmp_path):
    partial = repo.clone("partial", "--filter=blob:none", "--no-checkout")
    with private_server(tmp_path, "basic s3cret") as base:
        partial.git("config", "remote.origin.url", f"{base}repo/.git")
        assert [record.skipped for record in gitvec.scan(partial)] == [Reason.MISSING]
        partial.git("config", f"http.{base}.extraheader", "AUTHORIZATION: basic s3cret")
        assert gitvec.scan(partial) == gitvec.scan(repo)
