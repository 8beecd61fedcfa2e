"""`gitvec scan` against PyDriller, and `gitvec contexts` against code2vec's JavaExtractor.

Usage: peers.py REPO REVISION JAVA_EXTRACTOR.jar
       peers.py FOLDER JAVA_EXTRACTOR.jar     (only contexts, of a large folder, once each)
       peers.py REPO REVISION               (only scan)
"""

import os
import sys
import tempfile
from pathlib import Path

from measure import GITVEC, export_java, git, java_extractor, megabytes, seconds

COMMITS, RUNS = 2000, 5


def scan(repo, revision, scratch):
    out, ids = scratch / "out", scratch / "ids"
    ids.write_bytes(git(repo, "rev-list", "--no-merges", f"--max-count={COMMITS}", revision))
    cached = [*GITVEC, "scan", repo, revision, "--max-count", str(COMMITS), "--format", "jsonl"]
    command = [*cached, "--no-cache"]
    ours = seconds(command, out, RUNS)
    print(f"scan: {ours:.2f} s, {megabytes(command)} MB")
    print(f"scan again, cached: {seconds(cached, out, 3, env=os.environ | {'XDG_CACHE_HOME': str(scratch)}):.2f} s")
    print(
        f"git log -p: {seconds(['git', '-C', repo, 'log', '-p', '--no-merges', f'-{COMMITS}', revision], out, 3):.2f} s"
    )
    one = [*GITVEC, "scan", repo, revision, "--max-count", "1", "--no-cache"]
    first = seconds(one, out, env=os.environ | {"NUMBA_CACHE_DIR": str(scratch / "kernels")})
    print(f"one commit: {seconds(one, out, RUNS):.2f} s; on the first run, compiling: {first:.2f} s")
    # PyDriller writes to the repository that it reads, so it gets a clone.
    git(scratch, "clone", "--quiet", "--shared", "--no-checkout", repo, "clone")
    theirs = seconds([sys.executable, Path(__file__).with_name("pydriller_peer.py"), scratch / "clone", ids], out)
    print(f"PyDriller: {theirs:.1f} s, {theirs / ours:.1f} times as long")


def contexts(tree, jar, out, once=False):
    results = {}
    for name, command, runs in (
        ("contexts", [*GITVEC, "contexts", tree], RUNS),
        ("JavaExtractor", java_extractor(jar, tree), 3),
    ):
        time, text = seconds(command, out, 1 if once else runs), out.read_bytes()
        results[name] = time, text.count(b" "), text.count(b"\n")
        print("{}: {:.2f} s, {:,} contexts of {:,} functions".format(name, *results[name]))
    ours, theirs = results.values()
    print(
        f"JavaExtractor takes {theirs[0] / ours[0]:.1f} times as long; we find {ours[1] / theirs[1] - 1:+.0%} contexts"
    )


if __name__ == "__main__":
    source, *revision = sys.argv[1:]
    jar = revision.pop() if revision[-1].endswith(".jar") else None
    with tempfile.TemporaryDirectory() as folder:
        tree, out = Path(folder, "tree"), Path(folder, "out")
        if not revision:
            contexts(source, jar, out, once=True)
        elif jar:
            export_java(source, revision[0], tree)
            contexts(tree, jar, out)
        if revision:
            print(f"--help: {seconds([*GITVEC, '--help'], out, RUNS):.2f} s")
            scan(os.path.abspath(source), revision[0], Path(folder))
