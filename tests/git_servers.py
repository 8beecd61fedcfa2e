"""Git's own HTTP backend and OpenSSH's server on loopback, with a switch that stalls a clone in the middle."""

import getpass
import os
import shlex
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psutil

_HOOK = """#!/bin/sh
if [ -e {hold} ]; then
    "$@" | head -c 100
    touch {held}
    while [ -e {hold} ]; do sleep 0.1; done
    exit 1
fi
exec "$@"
"""


class Stall:
    """While it is on, a server sends the start of a pack and then nothing."""

    def __init__(self, folder):
        self._hold, self._held, hook = folder / "hold", folder / "held", folder / "hook"
        hook.write_text(_HOOK.format(hold=shlex.quote(str(self._hold)), held=shlex.quote(str(self._held))))
        hook.chmod(0o755)
        self.settings = folder / "settings"
        self.settings.write_text(f"[uploadpack]\npackObjectsHook = {hook}\n")

    def __enter__(self):
        self._held.unlink(missing_ok=True)
        self._hold.touch()
        return self

    def __exit__(self, *_):
        self._hold.unlink()

    def has_begun(self):
        return self._held.exists()


def connections_to(url):
    """How many clients the server of this URL has."""
    port = urlsplit(url).port
    return sum(one.status == "ESTABLISHED" and one.raddr.port == port for one in psutil.net_connections("tcp4"))


@contextmanager
def http_server(stall, authorization):
    """Yield the host and port. A request's path is that of a repository."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers["Authorization"] != authorization:
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="git"')
                return self.end_headers()
            path, _, query = self.path.partition("?")
            variables = {
                "PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": stall.settings, "GIT_HTTP_EXPORT_ALL": "1",
                "PATH_TRANSLATED": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            }  # fmt: skip
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(["git", "http-backend"], env=variables, **pipes) as git, suppress(ConnectionError):
                git.stdin.write(body)
                git.stdin.close()
                headers = dict(line.decode().strip().split(": ", 1) for line in iter(git.stdout.readline, b"\r\n"))
                self.send_response(int(headers.pop("Status", "200")[:3]))
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                while chunk := git.stdout.read1():
                    self.wfile.write(chunk)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def ssh_command(folder):
    """The command of a client for `ssh_server`, which reads none of the user's own settings and keys."""
    options = ["BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", "HostKeyAlias=tested"]
    options.append(f"UserKnownHostsFile={folder / 'known'}")
    return shlex.join(["ssh", "-F", os.devnull, "-i", str(folder / "user"), *(f"-o{option}" for option in options)])


@contextmanager
def ssh_server(sshd, folder, stall):
    """Yield the user, host and port of a server that lets in only the key of `ssh_command`."""
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (folder / "known").write_text("tested " + (folder / "host.pub").read_text())
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder / 'host'}\nAuthorizedKeysFile {folder / 'user.pub'}\n"
        "AuthenticationMethods publickey\nPidFile none\nUsePAM no\nPermitUserRC no\nDisableForwarding yes\n"
        "StrictModes no\n"  # Otherwise it refuses a key below the world-writable /tmp.
        f"SetEnv GIT_CONFIG_GLOBAL={stall.settings} HOME={folder}\n"
    )
    with subprocess.Popen(
        [sshd, "-D", "-e", "-f", folder / "sshd_config"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert "listening" in (line := server.stderr.readline()), line
            yield f"{getpass.getuser()}@127.0.0.1:{port}"
        finally:
            server.terminate()
