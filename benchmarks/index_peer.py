"""`gitvec index`, all three views, against code2vec's JavaExtractor merely extracting contexts.

The peer gets the Java files on disk, with a process for each repository. gitvec reads the repositories.

Usage: index_peer.py LIST JAVA_EXTRACTOR.jar
"""

import statistics
import sys
import tempfile
from pathlib import Path

from measure import GITVEC, clocks, export_java, java_extractor

import gitvec

RUNS = 3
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
    theirs = [*map(sum, zip(*(peer(source, jar) for source in gitvec.read_list(listing)), strict=True))]
    print("| | Seconds | Processor seconds | Times as fast |\n|---|---|---|---|")
    print(f"| JavaExtractor | {theirs[0]:.1f} | {theirs[1]:.1f} | |")
    for options in OPTIONS:
        runs = [ours(["--list", listing, *options]) for _ in range(RUNS)]
        wall, processor = map(statistics.median, zip(*runs, strict=True))
        print(f"| `{' '.join(['gitvec index', *options])}` | {wall:.2f} | {processor:.2f} | {theirs[0] / wall:.1f} |")
