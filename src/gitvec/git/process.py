"""Run git so that nothing a repository holds can make it start a program or use the network."""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field

from gitvec.errors import GitvecError

# What `git rev-parse --local-env-vars` names: inside a hook these point at another repository.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    r"|GRAFT_FILE|SHALLOW_FILE|PREFIX|NAMESPACE|CONFIG)"
)
_SETTINGS = {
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


class GitError(GitvecError):
    """Git exited with an error."""


@dataclass(frozen=True)
class Git:
    """A way to call git: where, with which settings, and whether it may fetch."""

    location: tuple[str, ...] = ()
    online: bool = False
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Passed in the environment, which keeps credentials out of files and process listings."""

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        with self.start(*arguments, stderr=subprocess.PIPE) as process:
            output, errors = process.communicate(stdin)
        if process.returncode:
            lines = redact(errors.decode(errors="replace")).strip().splitlines() or ["git gave no reason"]
            cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])
            raise GitError(cause.removeprefix("fatal: ").removeprefix("error: "))
        return output

    def lines(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return os.fsdecode(self.run(*arguments, stdin=stdin)).split("\n")[:-1]

    def start(self, *arguments: str, stderr: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                ["git", *self.location, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=self._environment(),
                bufsize=2**16,
            )
        except FileNotFoundError:
            raise GitvecError("the git program was not found; install git 2.31 or later") from None

    def _environment(self) -> dict[str, str]:
        environment = {name: value for name, value in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(name)}
        environment |= {
            "GIT_ALLOW_PROTOCOL": _PROTOCOLS if self.online else "none",
            "GIT_NO_LAZY_FETCH": "0" if self.online else "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }
        count = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for key, value in {**_SETTINGS, **self.settings}.items():
            environment[f"GIT_CONFIG_KEY_{count}"], environment[f"GIT_CONFIG_VALUE_{count}"] = key, value
            count += 1
        return environment | {"GIT_CONFIG_COUNT": str(count)}


def redact(text: str) -> str:
    """Remove the credentials from every URL in `text`. An ssh user name is no secret and is needed."""
    text = re.sub(r"(?i)\b(ssh://[^\s/:@]+):\S*@", r"\1@", text)
    text = re.sub(r"(?i)\b(?!ssh:)([a-z][a-z0-9+]*://)(?:[^\s/]*|[^\s/:]*:(?!\d+/)\S*)@", r"\1", text)
    return re.sub(r"(?i)\b(https?://[^\s?]*)\?[^\s'\"]*", r"\1", text)
