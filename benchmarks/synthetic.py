"""Large indexes, expanded synthetically from the vectors of a real one."""

from dataclasses import replace

import numpy as np

import gitvec

CHUNK = 10_000
NEIGHBOURS = 20


def expanded(real, folder, count):
    """Each entry is a real one, mixed with some of a neighbour, of a stranger, and of noise. It keeps its terms."""
    with gitvec.Index(real) as source:
        entries, model = list(source), (source.model, source.digest)
    vectors = np.array([entry.vector for entry in entries])
    views, neighbours = vectors.reshape(len(vectors), 3, -1), np.argsort(-vectors @ vectors.T)[:, 1 : NEIGHBOURS + 1]
    with gitvec.Index(folder, create=model) as store:
        for start in range(len(store), count, CHUNK):
            random, size = np.random.default_rng(start), min(CHUNK, count - start)
            bases, strangers = random.integers(len(vectors), size=(2, size))
            near, shares = neighbours[bases, random.integers(NEIGHBOURS, size=size)], random.random((2, size, 1, 1))
            mixed = views[bases] + shares[0] * views[near] + 0.7 * shares[1] * views[strangers]
            mixed += random.normal(0, 0.3 / 128**0.5, mixed.shape)
            mixed *= np.linalg.norm(views[bases], axis=2, keepdims=True) / np.linalg.norm(mixed, axis=2, keepdims=True)
            store.add(
                replace(entries[base], name=f"synthetic/{start + row}", vector=vector.ravel(), sketch=random.bytes(256))
                for row, (base, vector) in enumerate(zip(bases, mixed, strict=True))
            )
    return folder
