"""Search, clusters and "none of these" on RepoSim4Py's categories, and search across languages.

Usage: repo_search.py DATA REPOS WORK [MODEL...]

Every setting was chosen on half of the categories. The figures for the other half are the unbiased ones.
"""

import sys
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from repo_data import indexed, labelled, metadata_texts, rows
from scipy.cluster.hierarchy import fcluster, linkage
from shared import table
from sklearn.feature_extraction.text import TfidfVectorizer

import gitvec

TOP = 5
HERE = Path(__file__).parent
BASELINE = "README tf-idf"


class Categories:
    def __init__(self, labels):
        self.of, self.sizes = labels, Counter(labels.values())
        ordered = sorted(self.sizes, key=lambda category: zlib.crc32(category.encode()))
        self.tuning, self.held_out = ordered[::2], ordered[1::2]

    def halves(self, scored):
        """The mean of (category, score) pairs in the held-out half, and in the other."""
        scored = list(scored)
        means = (np.mean([score for own, score in scored if own in half]) for half in (self.held_out, self.tuning))
        return "{:.3f} ({:.3f})".format(*means)

    def precision(self, rankings):
        return self.halves((own, [self.of[name] for name in names[:TOP]].count(own) / TOP) for own, names in rankings)

    def purity(self, cluster_of):
        """The share of projects whose category is the commonest in their cluster."""
        pairs = Counter((number, self.of[name]) for name, number in cluster_of.items())
        commonest = dict(reversed([pair for pair, _ in pairs.most_common()]))
        return self.halves((self.of[name], commonest[number] == self.of[name]) for name, number in cluster_of.items())


def similar(store, name=None, text=None, top=TOP):
    return [match.name for match in gitvec.similar(name, store, text=text, top=top)]


def tf_idf(sources):
    """Return the sources' rows, and a function that ranks their names for a text."""
    words, texts = TfidfVectorizer(stop_words="english", sublinear_tf=True), metadata_texts(sources)
    matrix = words.fit_transform(texts)

    def ranked(text):
        return [sources[row].name for row in np.argsort(-(matrix @ words.transform([text]).T).toarray()[:, 0])]

    others = {
        own.name: [name for name in ranked(text) if name != own.name] for own, text in zip(sources, texts, strict=True)
    }
    return matrix, others, ranked


def category_table(sources, categories, stores, queries):
    count, (matrix, others, ranked) = len(categories.sizes), tf_idf(sources)

    def row(title, by_example, by_words, *clusterings):
        return [
            title,
            categories.precision((category, by_example(name)) for name, category in categories.of.items()),
            *(
                categories.precision((query["category"], by_words(query[kind])) for query in queries)
                for kind in ("short", "long")
            ),
            *map(categories.purity, clusterings),
        ]

    def clusters(store, plain):
        return {record.name: record.cluster for record in gitvec.cluster(store, clusters=count, plain=plain).records}

    ward = dict(zip(others, fcluster(linkage(matrix.toarray(), "ward"), count, "maxclust"), strict=True))
    found = [[*row(BASELINE, others.get, ranked, ward), ""]]
    for model, store in stores.items():
        searches = lambda name, store=store: similar(store, name), lambda text, store=store: similar(store, text=text)
        found.append(row(model, *searches, clusters(store, True), clusters(store, False)))
    print(table(["Method", "By example", "By a name", "By a sentence", "Purity, plain", "Purity"], found), end="\n\n")


def refusals(store, categories, queries, work):
    """Take a held-out category out of the index: then nothing should fit its queries, and it is none of the classes."""
    entries, present, absent, known, strangers = list(store), [], [], [], []
    with gitvec.Index(work / "scratch", create=(store.model, store.digest)) as scratch:
        scratch.adopt(store.model, store.digest)
        for query in (query for query in queries if query["category"] in categories.held_out):
            scratch.remove(scratch.names())
            scratch.add(entry for entry in entries if categories.of[entry.name] != query["category"])
            for kind in ("short", "long"):
                for index, answers in ((store, present), (scratch, absent)):
                    answers.append(not gitvec.similar(None, index, text=query[kind], top=1)[0].fits)
        scratch.remove(scratch.names())
    unrelated = (HERE / "unrelated_queries.txt").read_text().splitlines()
    nonsense = [not gitvec.similar(None, store, text=text, top=1)[0].fits for text in unrelated]
    members = [[name for name, own in categories.of.items() if own == category] for category in categories.held_out]
    given = {name: categories.of[name] for names in members for name in names[1:]}
    for record in gitvec.classify(store, given, folds=3, allow_none=True).records:
        (known if categories.of[record.name] in categories.held_out else strangers).append(record.label is None)
    return [f"{sum(answers)} of {len(answers)}" for answers in (present, absent, nonsense, known, strangers)]


def stripped(store, categories):
    """How often a true neighbour scores higher once it has nothing but its metadata, or lacks just that."""
    found = []
    for kept in ((1, 0, 0), (0, 1, 1)):
        gains = []
        for entry in (entry for entry in store if categories.of[entry.name] in categories.held_out):
            for match in gitvec.similar(entry.name, store, top=TOP):
                other = store.named(match.name)
                less = gitvec.Entry(other.name, other.vector * np.repeat(kept, 128).astype(np.float32))
                if (less.vector * entry.vector).any():
                    gains.append(
                        gitvec.compare(gitvec.Entry(entry.name, entry.vector), less).similarity
                        > match.similarity + 1e-5
                    )
        found.append(f"{np.mean(gains):.0%}")
    return found


def language_table(repos, work, models):
    """The purposes are model-labelled. Only repositories in other languages than the query's are ranked."""
    listed = rows(HERE / "purposes.csv")
    labels = {name: row["purpose"] for row in listed for name in row["repos"].split() if (repos / name).exists()}
    sources = [gitvec.Listed(repos / name, name) for name in labels]
    stores = {model: indexed(work / f"purposes-{model}", sources, model) for model in models}
    languages = {entry.name: entry.language for entry in stores[models[0]]}
    methods = {BASELINE: tf_idf(sources)[1]}
    methods |= {model: {own: similar(store, own, top=len(store)) for own in labels} for model, store in stores.items()}
    print(
        f"{len(labels)} projects of {len(set(labels.values()))} purposes in {len(set(languages.values()))} languages\n"
    )
    found = []
    for method, others in methods.items():
        hits = [
            [labels[name] == labels[own] for name in others[own] if languages[name] != languages[own]] for own in labels
        ]
        found.append([method, f"{np.mean([own[0] for own in hits if any(own)]):.0%}"])
    print(table(["Method", "Nearest in another language has the same purpose"], found))


if __name__ == "__main__":
    (data, repos, work), models = map(Path, sys.argv[1:4]), sys.argv[4:] or ["words", "sentences"]
    sources, labels = labelled(data / "similarity/python-categories.csv", "category", repos)
    categories, queries = Categories(labels), rows(HERE / "category_queries.csv")
    stores = {model: indexed(work / f"python-{model}", sources, model) for model in models}
    best = categories.halves((own, min(categories.sizes[own] - 1, TOP) / TOP) for own in labels.values())
    best_by_words = categories.halves((own, min(size, TOP) / TOP) for own, size in categories.sizes.items())
    print(f"{len(sources)} projects in {len(categories.sizes)} categories")
    print(f"The best possible is {best} by example, and {best_by_words} by words\n")
    category_table(sources, categories, stores, queries)
    header = ["Model", "Nothing fits: category there", "taken out", "no software", "None of these: member", "stranger"]
    print(
        table(header, [[model, *refusals(store, categories, queries, work)] for model, store in stores.items()]),
        end="\n\n",
    )
    header = ["Model", "Gains with metadata alone", "Gains without metadata"]
    print(table(header, [[model, *stripped(store, categories)] for model, store in stores.items()]), end="\n\n")
    language_table(repos, work, models)
