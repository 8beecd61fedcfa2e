"""Time a first `gitvec find` and later ones against `git log --name-only` of the same history.

Usage: find.py REPO FIRST_TEXT OTHER_TEXT...
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from measure import GITVEC, clocks, git

EVERY_BRANCH = "--branches", "--tags", "--remotes"


def medians(times):
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main(repo, first, *others):
    with tempfile.TemporaryDirectory() as folder:
        out, hits = Path(folder, "out"), Path(folder, "hits")
        os.environ["XDG_CACHE_HOME"] = folder

        def find(text):
            return clocks([*GITVEC, "find", repo, "--text", text, "--format", "json"], out)

        def score_hits():
            """`scan` would also read the history."""
            hits.write_text("".join(f"{hit['commit']}\n" for hit in json.loads(out.read_text())))
            vectors = Path(folder, "vectors.npz")
            return clocks([*GITVEC, "embed", "commits", repo, "--commits", hits, "--no-cache", "-o", vectors])

        # An installation compiles its kernels only once.
        clocks([*GITVEC, "scan", repo, "--max-count", "20", "--no-cache"])
        log = ["git", "-C", repo, "log", "--name-only", *EVERY_BRANCH]
        times = {"`git log --name-only`": min(clocks(log) for _ in range(2))}
        times["First search"] = find(first)
        times["The detector alone, on its hits"] = score_hits()
        times[f"A search for another flaw, median of {len(others)}"] = medians(map(find, others))
        times["The same search again"] = medians(map(find, others))
    commits = int(git(repo, "rev-list", "--count", *EVERY_BRANCH))
    print(f"| {commits:,} commits | Seconds | Processor seconds |\n|---|---|---|")
    print("\n".join(f"| {name} | {wall:.2f} | {processor:.2f} |" for name, (wall, processor) in times.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
