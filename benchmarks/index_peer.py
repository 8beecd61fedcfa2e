"""`gitvec index`, all three views, against code2vec's JavaExtractor merely extracting contexts.

The peer gets the Java files on disk; gitvec reads the repositories.

Usage: index_peer.py LIST JAVA_EXTRACTOR.jar
"""

import statistics
import sys
import tempfile
from pathlib import Path

from measure import GITVEC, export_java, java_extractor, seconds

import gitvec

if __name__ == "__main__":
    sources = gitvec.read_list(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        scratch, theirs, singly = Path(folder), 0, 0
        out, runs = scratch / "out", 3 if len(sources) == 1 else 1
        for source in sources:
            with tempfile.TemporaryDirectory() as tree:
                export_java(source.source, source.revision, Path(tree))
                theirs += seconds(java_extractor(sys.argv[2], tree), out, runs)
            singly += seconds(
                [*GITVEC, "index", source.source, "--revision", source.revision, "--index", scratch / "each"], out
            )
        listed = [*GITVEC, "index", "--list", sys.argv[1], "--index"]
        ours = statistics.median(seconds([*listed, scratch / str(run)], out) for run in range(5))
    print(f"JavaExtractor: {theirs:.1f} s")
    print(f"gitvec index --list: {ours:.2f} s, {theirs / ours:.1f} times as fast")
    print(f"gitvec index, a process for each: {singly:.2f} s, {theirs / singly:.1f} times as fast")
