"""Among 100,000 synthetic repositories: a search by words on the served page, and `classify` with a label for each.

INDEX is a real index to expand.

Usage: large_index.py INDEX WORK
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from fastapi import FastAPI
from fastapi.testclient import TestClient
from measure import GITVEC
from synthetic import expanded

import gitvec
from gitvec.web.repo_routes import repo_routes

COUNT = 100_000
QUERIES = ["parse JSON", "web framework", "python orm", "build a REST API", "HTTP client with retries in Go"] * 5


def search(store):
    app = FastAPI()
    app.include_router(repo_routes(store))
    times = []
    with TestClient(app) as client:
        for text in QUERIES:
            wall, processor = time.perf_counter(), time.process_time()
            client.post("/similar", json={"text": text}).raise_for_status()
            times.append((time.perf_counter() - wall, time.process_time() - processor))
    wall, processor = (1000 * statistics.median(column) for column in zip(*times, strict=True))
    print(f"A search by words: {wall:.0f} ms, {processor:.0f} ms of processor time")


def classify(store, labels):
    labels.write_text("name,label\n" + "".join(f"{entry.name},{entry.language == 'Java'}\n" for entry in store))
    command, start = [*GITVEC, "classify", "--index", store.folder, "--labels", labels], time.perf_counter()
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert not status
    seconds = f"{time.perf_counter() - start:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of processor time"
    print(f"classify with {COUNT:,} labels: {seconds}, {used.ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    work = Path(sys.argv[2])
    with gitvec.Index(expanded(sys.argv[1], work / f"index-{COUNT}", COUNT)) as store:
        classify(store, work / "labels.csv")  # It comes first, because a child's peak memory starts at its parent's.
        search(store)
