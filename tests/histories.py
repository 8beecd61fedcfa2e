"""Repositories built in code, and ways to run gitvec on them."""

import json
import os
import subprocess
import sys
from pathlib import Path

from gitvec.commits.reading.difference import difference
from gitvec.git.changes import Commit, FileChange
from gitvec.syntax.miner import Extraction

FIXTURES = Path(__file__).parent / "fixtures"
MARKUP = '</script><img class="injected" src=x onerror=alert(1)>'
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_NAME": "Tester" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "tester@example.org" for role in ("AUTHOR", "COMMITTER")},
}


class Repo:
    def __init__(self, path, *init_options):
        self.path, self.commits = path, 0
        if not path.exists():
            path.mkdir(parents=True)
            self.git("init", "-q", "-b", "main", *init_options)

    def __fspath__(self):
        return str(self.path)

    def git(self, *arguments, date=None, stdin=None, text=True):
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
        environment = os.environ | GIT_ENVIRONMENT | dates
        command = ["git", "-C", self.path, *arguments]
        output = subprocess.run(command, env=environment, input=stdin, capture_output=True, check=True).stdout
        return output.decode().strip() if text else output

    def commit(self, files, message="Change", date=None):
        """Write the files, delete those given as None, and return the commit's id."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A")
        return self.commit_index(message, date)

    def commit_index(self, message="Change", date=None):
        self.commits += 1
        date = date or f"{1_600_000_000 + 3600 * self.commits} +0000"
        self.git("commit", "-q", "--allow-empty", "--cleanup=verbatim", "-m", message, date=date)
        return self.git("rev-parse", "HEAD")

    def clone(self, name, *options):
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "-q", *options, self.path.as_uri(), self.path.parent / name)
        return Repo(self.path.parent / name)

    def import_history(self, commits):
        """Add (message, files) commits in one call, and return their ids."""
        stream = ""
        for number, (message, files) in enumerate(commits):
            stream += f"commit refs/heads/main\ncommitter T <t@example.org> {1_600_000_000 + 3600 * number} +0000\n"
            stream += f"data {len(message)}\n{message}\n"
            stream += "".join(f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items())
        self.git("fast-import", "--quiet", stdin=stream.encode())
        return self.git("rev-list", "--reverse", "main").split()


def java(body, name="Store"):
    return f"class {name} {{\n    int read(int index) {{\n        {body}\n        return index;\n    }}\n}}\n"


def diff(before, after, path="Store.java", **settings):
    """The difference of one file's two versions."""
    change = FileChange(path, *(side if isinstance(side, bytes) else side.encode() for side in (before, after)))
    return difference(Commit("id", files=[change]), None, Extraction(**settings))


def same_bag(first, second):
    return all((getattr(first, name) == getattr(second, name)).all() for name in ("terminals", "contexts", "shape"))


def double_or_die(batch):
    """Work that a worker can import. A text kills it, and a path only the first time."""
    for item in batch:
        if isinstance(item, str) and not os.path.exists(item):
            if os.path.isabs(item):
                Path(item).touch()
            os.kill(os.getpid(), 9)
    return [2 * item for item in batch]


def by_id(records):
    return {record.commit: record for record in records}


def run(*arguments, stdin=None, **options):
    command = [sys.executable, "-m", "gitvec", *map(os.fspath, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=300, **options)


def run_json(*arguments, **options):
    finished = run(*arguments, "--format", "json", **options)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)
