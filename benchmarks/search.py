"""Search a million synthetic repositories: recall, and time against the bare usearch call.

Usage: search.py REAL_INDEX WORK
"""

import sys
import time
from pathlib import Path

import numpy as np
from measure import GITVEC, megabytes, milliseconds, seconds
from synthetic import expanded

import gitvec
from gitvec.indexes.hnsw import as_bytes, open_graphs, update_graph
from gitvec.indexes.vectors import similarities
from gitvec.repos.search import excused_in
from gitvec.repos.views.vectors import VIEWS, checked_weights, present

COUNT, QUERIES, TOP = 1_000_000, 1000, 10


def exact(store, queries):
    scores, weights = [], checked_weights((1, 1, 1))
    for _, vectors in store.vectors():
        has = present(vectors)
        scores.append(
            [similarities(vectors, has, query.vector, weights, excused_in(store, query.vector)) for query in queries]
        )
    best = np.argpartition(-np.hstack(scores), TOP + 1)[:, : TOP + 1]
    return [{f"synthetic/{row}" for row in rows} - {query.name} for query, rows in zip(queries, best, strict=True)]


def bare(graph, query):
    return graph.search(as_bytes(query.vector), TOP, threads=1)


if __name__ == "__main__":
    folder = expanded(sys.argv[1], Path(sys.argv[2], f"index-{COUNT}"), COUNT)
    store, start = gitvec.Index(folder), time.perf_counter()
    update_graph(store, len(VIEWS))
    print(f"Building the graphs, if they were not there: {time.perf_counter() - start:.0f} s")
    sizes = [sum(file.stat().st_size for file in folder.glob(pattern)) / 1e9 for pattern in ("*.sqlite", "*/*")]
    print("On disk: {:.1f} GB of SQLite and {:.1f} GB of graphs".format(*sizes))
    queries = [store.find(f"synthetic/{row}") for row in range(1, COUNT, COUNT // QUERIES)]
    queries = [query for query in queries if present(query.vector).all()]  # The others are searched exactly.
    found = [{match.name for match in gitvec.similar(query.name, store, top=TOP)} for query in queries]
    recalls = np.array([len(ours & best) / TOP for ours, best in zip(found, exact(store, queries), strict=True)])
    print(f"Recall@{TOP}: {recalls.mean():.3f} over {len(queries)} queries")
    graphs = open_graphs(store)
    largest = max(graphs.parts.values(), key=len)
    for title, call in (
        ("gitvec.similar", lambda query: gitvec.similar(query.name, store, top=TOP)),
        ("usearch on the same graphs", lambda query: [bare(part, query) for part in graphs.parts.values()]),
        ("usearch on the largest alone", lambda query: bare(largest, query)),
    ):
        print(f"{title}: {milliseconds(call, queries):.2f} ms")
    unequal = milliseconds(lambda query: gitvec.similar(query.name, store, weights=(1, 0.5, 1)), queries[:3])
    print(f"gitvec.similar with unequal weights, exact: {unequal:.0f} ms")
    command = [*GITVEC, "similar", "synthetic/0", "--index", folder]
    print(f"gitvec similar: {seconds(command, folder.with_name('out'), 5):.2f} s, {megabytes(command)} MB")
