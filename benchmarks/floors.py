"""The bare work under each command, on all cores and with nothing of gitvec's.

Usage: floors.py FLOOR PATH
"""

import csv
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path


def parse_files(paths):
    import tree_sitter_java
    from tree_sitter import Language, Parser

    parser = Parser(Language(tree_sitter_java.language()))
    for path in paths:
        parser.parse(path.read_bytes())


def parse(tree):
    paths, cores = sorted(tree.rglob("*.java")), os.cpu_count()
    with ProcessPoolExecutor() as pool:
        list(pool.map(parse_files, [paths[core::cores] for core in range(cores)]))


def each_source(listing, *arguments):
    with listing.open() as file, ThreadPoolExecutor(os.cpu_count()) as pool:
        for row in csv.DictReader(file):
            command = ["git", "-C", row["source"], *arguments, row["revision"]]
            pool.submit(subprocess.run, command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def archive(listing):
    each_source(listing, "archive")


def resolve(listing):
    each_source(listing, "rev-parse")


def log(listing):
    each_source(listing, "log", "-p", "--no-merges", "-20")


def whole_log(listing):
    each_source(listing, "log", "-p", "--no-merges")


def vectors(index):
    import numpy as np

    rows = sqlite3.connect(index / "index.sqlite").execute("SELECT vector FROM vectors")
    return np.frombuffer(b"".join(row[0] for row in rows), np.float32).reshape(-1, 384)


def k_means(index):
    from sklearn.cluster import KMeans

    KMeans(40, n_init=1, random_state=0).fit(vectors(index))


def logistic(index):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The threads of NumPy and of SciPy would only wait for each other.
    from sklearn.linear_model import LogisticRegression

    every = vectors(index)
    for _ in range(11):
        LogisticRegression(C=10).fit(every, every[:, 200] > 0)


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
