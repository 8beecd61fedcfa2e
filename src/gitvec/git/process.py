"""Run git so that nothing a repository holds can make it start a program or use the network."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from gitvec.errors import GitvecError

STALL_MARK = "stalled"
"""The file that a stalled fetch leaves in its folder, so that the other workers need not wait as well."""

# What `git rev-parse --local-env-vars` names: inside a hook these point at another repository.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    r"|GRAFT_FILE|SHALLOW_FILE|PREFIX|NAMESPACE|CONFIG)"
)
# What git needs to run and to reach the network.
_ANONYMOUS_VARIABLES = re.compile(
    r"(?i)PATH|TMPDIR|SYSTEMROOT|(https|all|no)_proxy|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)|GIT_EXEC_PATH"
)
_SETTINGS = {
    # Older versions of git refuse --origin for a bare clone.
    "clone.defaultRemoteName": "origin",
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    # By default each git process would hold 96 MB of objects, and map all of every pack that it touches.
    "core.deltaBaseCacheLimit": "32m",
    "core.packedGitLimit": "64m",
    "core.packedGitWindowSize": "4m",
    "gc.auto": "0",
    "maintenance.auto": "false",
    # Git distrusts other users' repositories because their config can run programs; here it cannot.
    "safe.directory": "*",
}
_PROTOCOLS = "https:http:ssh:git:file"
_STALL_VARIABLE, _STALL_SECONDS = "GITVEC_GIT_TIMEOUT", 60
_WATCH_SECONDS = 1
_GUARD = Path(__file__).with_name("fetch_guard.py")


class GitError(GitvecError):
    """Git exited with an error."""


@dataclass(frozen=True)
class Git:
    """A way to call git: where, with which settings, and whether it may fetch."""

    location: tuple[str, ...] = ()
    fetch_into: Path | None = None
    """The folder that grows while git fetches. Without one, git may not use the network."""
    settings: Sequence[tuple[str, str]] = field(default=(), repr=False)
    """Passed in the environment, which keeps credentials out of files and process listings."""
    anonymous: bool = False
    """Whether to hide the user's git settings, credential helpers, .netrc and tokens from git."""
    memory: int | None = None
    """On Linux, git fails when it needs more bytes than this."""

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        if self.fetch_into:
            # Input through a pipe would not be resumed after a timeout.
            with tempfile.TemporaryFile() as file:
                file.write(stdin)
                file.seek(0)
                with self.start(*arguments, stdin=file, stderr=subprocess.PIPE) as process:
                    output, errors = _watched(process, self.fetch_into)
        else:
            with self.start(*arguments, stderr=subprocess.PIPE) as process:
                try:
                    output, errors = process.communicate(stdin)
                finally:
                    process.kill()  # An interrupted run would otherwise wait for git to finish.
        if process.returncode == -signal.SIGINT:  # Python tells only its main thread of Ctrl-C.
            raise KeyboardInterrupt
        if process.returncode:
            lines = redact(errors.decode(errors="replace")).strip().splitlines() or ["git gave no reason"]
            cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])
            raise GitError(cause.removeprefix("fatal: ").removeprefix("error: "))
        return output

    def lines(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return os.fsdecode(self.run(*arguments, stdin=stdin)).split("\n")[:-1]

    def start(
        self, *arguments: str, stdin: int | IO[bytes] = subprocess.PIPE, stderr: int = subprocess.DEVNULL
    ) -> "subprocess.Popen[bytes]":
        try:
            process = subprocess.Popen(
                ["git", *self.location, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=self._environment,
                bufsize=2**16,
            )
        except FileNotFoundError:
            raise GitvecError("the git program was not found; install git 2.31 or later") from None
        if self.memory and sys.platform == "linux":
            import resource

            with suppress(OSError):  # Git has ended already, or the user's own limit is lower.
                resource.prlimit(process.pid, resource.RLIMIT_DATA, (self.memory, self.memory))
        return process

    @cached_property
    def _environment(self) -> dict[str, str]:
        """It holds the user's secrets, so a `Git` is never sent to a worker."""
        if self.anonymous:
            environment = {name: value for name, value in os.environ.items() if _ANONYMOUS_VARIABLES.fullmatch(name)}
            environment |= {"HOME": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        else:
            environment = {name: it for name, it in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(name)}
        environment |= {
            "GIT_ALLOW_PROTOCOL": _PROTOCOLS if self.fetch_into else "none",
            "GIT_NO_LAZY_FETCH": "0" if self.fetch_into else "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }
        count = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for key, value in (*_SETTINGS.items(), *self.settings):
            environment[f"GIT_CONFIG_KEY_{count}"], environment[f"GIT_CONFIG_VALUE_{count}"] = key, value
            count += 1
        return environment | {"GIT_CONFIG_COUNT": str(count)}


def _watched(process: "subprocess.Popen[bytes]", folder: Path) -> tuple[bytes, bytes]:
    """Return git's output and errors. Git has no timeout for a silent server, so stop it when nothing moves."""
    command = [sys.executable, "-P", str(_GUARD), str(process.pid)]
    guard = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        limit, state, changed = _stall_seconds(), (0, 0, 0), time.monotonic()
        while time.monotonic() - changed < limit:
            try:
                return process.communicate(timeout=_WATCH_SECONDS)
            except subprocess.TimeoutExpired as waiting:
                current = len(waiting.output or b""), len(waiting.stderr or b""), folder_bytes(folder)
            if current != state:
                state, changed = current, time.monotonic()
        (folder / STALL_MARK).touch()
        raise GitError(f"the server sent nothing for {limit} seconds (set {_STALL_VARIABLE} to wait longer)")
    finally:
        if process.poll() is not None:
            guard.kill()
        guard.communicate()
        process.kill()


def _stall_seconds() -> int:
    stated = os.environ.get(_STALL_VARIABLE) or str(_STALL_SECONDS)
    if not re.fullmatch(r"[1-9][0-9]*", stated):
        raise GitvecError(f"{_STALL_VARIABLE} must be a number of seconds, such as 300, not {stated!r}")
    return int(stated)


def folder_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # Git renames files as it goes.
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def redact(text: str) -> str:
    """Remove the credentials from every URL in `text`. An ssh user name is no secret and is needed."""
    text = re.sub(r"(?i)\b(https?|ftps?|ssh|git):/(?!/)", r"\1://", text)  # A URL read as a path loses a slash.
    text = re.sub(r"(?i)\b(ssh://[^\s/:@]+):\S*@", r"\1@", text)
    text = re.sub(r"(?i)\b(?!ssh:)([a-z][a-z0-9+]*://)(?:[^\s/]*|[^\s/:]*:(?!\d+/)\S*)@", r"\1", text)
    return re.sub(r"(?i)\b(https?://[^\s?]*)\?[^\s'\"]*", r"\1", text)
