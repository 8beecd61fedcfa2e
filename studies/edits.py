"""Turn the model-written edits of pairs/ and textbook/ into git repositories."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Edit:
    weakness: str | None
    """None for a harmless edit."""
    path: str
    before: str
    after: str

    def files(self, *, reverted=False):
        return {self.path: (self.after, self.before) if reverted else (self.before, self.after)}


def read_edits(*paths):
    edits = []
    for path in paths:
        for kind, name, diff in re.findall(r"(?m)^=== (\S+) (\S+)\n((?:(?!=== ).*\n)*)", path.read_text()):
            lines = diff.splitlines()
            before, after = ("".join(f"{line[1:]}\n" for line in lines if line[:1] != other) for other in "+-")
            edits.append(Edit(None if kind == "harmless" else kind, name, before, after))
    return edits


def commit_changes(folder, changes):
    """Make a commit without a message for each mapping of paths to their two versions, and return their ids."""
    subprocess.run(["git", "init", "--quiet", "--bare", folder], check=True)
    script = []
    for number, files in enumerate(changes):
        for side in (0, 1):
            script.append(f"commit refs/edits/{number}\ncommitter a <a@example.org> {number} +0000\ndata 0\n")
            for path, versions in files.items():
                script.append(f"M 100644 inline {path}\ndata {len(versions[side].encode())}\n{versions[side]}\n")
    git = ["git", "--git-dir", folder]
    subprocess.run([*git, "fast-import", "--quiet", "--force"], input="".join(script).encode(), check=True)
    names = [f"refs/edits/{number}" for number in range(len(changes))]
    return subprocess.run([*git, "rev-parse", *names], capture_output=True, text=True, check=True).stdout.split()
