"""Search, clusters, "nothing fits" and "none of these" on RepoSim4Py's categories.

Usage: repo_search.py DATA REPOS WORK [MODEL...]

Every setting was chosen on half of the categories. The figures for the other half are the unbiased ones.
"""

import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from repo_data import indexed, labelled, rows
from repo_measures import (
    COLUMNS,
    REFUSALS,
    TOP,
    Indexed,
    baselines,
    best_scores,
    counted,
    detached,
    padded,
    part_of,
    refusals,
    scores,
)
from shared import table

import gitvec

HEADER = ["Method", *COLUMNS]


class Categories:
    def __init__(self, labels):
        self.of = labels
        ordered = sorted(set(labels.values()), key=lambda category: zlib.crc32(category.encode()))
        self.tuning, self.held_out = ordered[::2], ordered[1::2]

    def halves(self, scored):
        """The mean of (category, score) pairs in the held-out half, and in the other."""
        means = (np.mean([score for own, score in scored if own in half]) for half in (self.held_out, self.tuning))
        return "{:.3f} ({:.3f})".format(*means)


def pool_scores(sources, labels, stores, queries):
    """Each method's scores when the labelled projects are the only candidates."""
    queries = [query for query in queries if query["category"] in labels.values()]
    methods = baselines([source for source in sources if source.name in labels])
    found = {title: scores(method, labels, queries) for title, method in methods.items()}
    for model, store in stores.items():
        with part_of(store, labels) as part:
            found[model] = scores(Indexed(part), labels, queries)
    return found | {"The best possible": best_scores(labels)}


def category_table(sources, categories, stores, queries, pools):
    """A pool is a list of categories. Each is searched and clustered by itself."""
    labels = [{name: own for name, own in categories.of.items() if own in pool} for pool in pools]
    scored = [pool_scores(sources, own, stores, queries) for own in labels]
    found = []
    for title in scored[0]:
        columns = zip(*(own[title] for own in scored), strict=True)
        cells = [categories.halves([pair for part in parts for pair in part]) for parts in columns]
        found.append(padded([title, *cells], HEADER))
    print(table(HEADER, found), end="\n\n")


def none_of_these(store, categories):
    """Learn the held-out categories but for one member each, and classify those members and all other projects."""
    known, strangers = [], []
    members = [[name for name, own in categories.of.items() if own == category] for category in categories.held_out]
    given = {name: categories.of[name] for names in members for name in names[1:]}
    for record in gitvec.classify(store, given, folds=3, allow_none=True).records:
        (known if categories.of[record.name] in categories.held_out else strangers).append(record.label is None)
    return counted(known), counted(strangers)


def stripped(store, categories):
    """How often a true neighbour scores higher once it has nothing but its metadata, or lacks just that.

    It keeps all its keywords, which favours it.
    """
    found = []
    for kept in ((1, 0, 0), (0, 1, 1)):
        gains = []
        for entry in (entry for entry in store if categories.of[entry.name] in categories.held_out):
            for match in gitvec.similar(entry.name, store, top=TOP):
                other = detached(store.named(match.name))
                less = replace(other, vector=other.vector * np.repeat(kept, 128).astype(np.float32))
                if (less.vector * entry.vector).any():
                    gains.append(gitvec.compare(detached(entry), less).similarity > match.similarity + 1e-5)
        found.append(f"{np.mean(gains):.0%}")
    return found


if __name__ == "__main__":
    (data, repos, work), models = map(Path, sys.argv[1:4]), sys.argv[4:] or ["words", "sentences"]
    sources, labels = labelled(data / "similarity/python-categories.csv", "category", repos)
    categories, queries = Categories(labels), rows(Path(__file__).with_name("category_queries.csv"))
    stores = {model: indexed(work / f"python-{model}", sources, model) for model in models}
    print(f"{len(sources)} projects in {len(set(labels.values()))} categories, all together and then half by half\n")
    category_table(sources, categories, stores, queries, [categories.held_out + categories.tuning])
    category_table(sources, categories, stores, queries, [categories.held_out, categories.tuning])
    held_out = [query for query in queries if query["category"] in categories.held_out]
    found = [[model, *refusals(store, labels, held_out)] for model, store in stores.items()]
    print(table(["Nothing fits", *REFUSALS], found), end="\n\n")
    found = [[model, *none_of_these(store, categories)] for model, store in stores.items()]
    print(table(["None of these", "A member", "Another category"], found), end="\n\n")
    header = ["Model", "Gains with metadata alone", "Gains without metadata"]
    print(table(header, [[model, *stripped(store, categories)] for model, store in stores.items()]))
