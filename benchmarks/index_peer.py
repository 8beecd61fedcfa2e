"""`gitvec index`, all three views, against code2vec's JavaExtractor merely extracting contexts.

The peer gets the Java files on disk, with a process for each repository. gitvec reads the repositories.
A shared machine's speed drifts, so the peer's work is split into rounds, and gitvec runs after each.

Usage: index_peer.py LIST JAVA_EXTRACTOR.jar
"""

import statistics
import sys
import tempfile
from pathlib import Path

from measure import GITVEC, clocks, export_java, java_extractor, print_header, print_row

import gitvec

ROUNDS = 5
OPTIONS = ([], ["--no-functions"], ["--no-functions", "--model", "words"])


def peer(source, jar):
    with tempfile.TemporaryDirectory() as tree:
        export_java(source.source, source.revision or "HEAD", Path(tree))
        return clocks(java_extractor(jar, tree))


def ours(arguments):
    with tempfile.TemporaryDirectory() as index:
        return clocks([*GITVEC, "index", *arguments, "--index", index])


if __name__ == "__main__":
    listing, jar = sys.argv[1:]
    ours([Path(__file__).parents[1] / "tests/fixtures"])  # This downloads the encoder and compiles the kernels.
    sources, peers, own = gitvec.read_list(listing), [], [[] for _ in OPTIONS]
    for first in range(ROUNDS):
        peers += [peer(source, jar) for source in sources[first::ROUNDS]]
        for runs, options in zip(own, OPTIONS, strict=True):
            runs.append(ours(["--list", listing, *options]))
    theirs = [*map(sum, zip(*peers, strict=True))]
    print_header("", "Seconds", "Processor seconds", "Times as fast")
    print_row("JavaExtractor", *(f"{time:.1f}" for time in theirs), "")
    for runs, options in zip(own, OPTIONS, strict=True):
        wall, processor = map(statistics.mean, zip(*runs, strict=True))
        print_row(f"`{' '.join(['gitvec index', *options])}`", wall, processor, f"{theirs[0] / wall:.1f}")
