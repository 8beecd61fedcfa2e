"""Time a first and a second `gitvec find` against `git log --name-only` of the same history.

Usage: find.py REPO FIRST_TEXT SECOND_TEXT
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from measure import GITVEC, git, seconds

EVERY_BRANCH = "--branches", "--tags", "--remotes"


def main(repo, first, second):
    with tempfile.TemporaryDirectory() as folder:
        out, hits = Path(folder, "out"), Path(folder, "hits")
        os.environ["XDG_CACHE_HOME"] = folder

        def find(text):
            return seconds([*GITVEC, "find", repo, "--text", text, "--top", "15", "--format", "json"], out)

        def scoring():
            """Time the detector alone, on the hits of the last search."""
            hits.write_text("".join(f"{hit['commit']}\n" for hit in json.loads(out.read_text())))
            vectors = Path(folder, "vectors.npz")
            return seconds([*GITVEC, "embed", "commits", repo, "--commits", hits, "--no-cache", "-o", vectors], out)

        # This compiles the kernels, which an installation does only once.
        seconds([*GITVEC, "scan", repo, "--max-count", "20", "--no-cache"], out)
        times = {"`git log --name-only`": seconds(["git", "-C", repo, "log", "--name-only", *EVERY_BRANCH], out, 2)}
        times["First search"] = find(first)
        times["The detector alone, on its 15 hits"] = scoring()
        times["A search for another flaw"] = find(second)
        times["The same search again"] = find(second)
    print(f"| {int(git(repo, 'rev-list', '--count', *EVERY_BRANCH)):,} commits | Seconds |\n|---|---|")
    print("\n".join(f"| {name} | {time:.2f} |" for name, time in times.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
