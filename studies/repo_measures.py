"""How well a method finds and groups the repositories of one category, and two baselines to set it against."""

import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from repo_data import content
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import gitvec
from gitvec.repos.models import load_repo_model
from gitvec.repos.views.content import Budget
from gitvec.repos.views.paper.model import metadata_document
from gitvec.sources.sentences import opening

TOP = 5
KINDS = ("short", "long")
COLUMNS = ["By example", "By a name", "By a sentence", "Purity with `--plain`", "Purity"]
REFUSALS = ["Words, category there", "taken out", "Not about software", "Example, category there", "taken out"]


class Indexed:
    def __init__(self, store):
        self.store = store

    def like(self, name, top=TOP):
        return [match.name for match in gitvec.similar(name, self.store, top=top)]

    def meaning(self, text):
        return [match.name for match in gitvec.similar(None, self.store, text=text, top=TOP)]

    def clusterings(self, count):
        found = (gitvec.cluster(self.store, clusters=count, plain=plain) for plain in (True, False))
        return [{record.name: record.cluster for record in clustering.records} for clustering in found]


class Baseline:
    """Unit vectors of the metadata, fitted on the very repositories that are scored."""

    def __init__(self, names, vectors, encode, for_words=None):
        self.names, self.vectors, self.encode = names, vectors, encode
        self.for_words = vectors if for_words is None else for_words

    def like(self, name, top=TOP):
        order = np.argsort(-self.vectors @ self.vectors[self.names.index(name)], kind="stable")
        return [self.names[row] for row in order if self.names[row] != name][:top]

    def meaning(self, text):
        return [self.names[row] for row in np.argsort(-self.for_words @ self.encode(text), kind="stable")[:TOP]]

    def clusterings(self, count):
        return [dict(zip(self.names, fcluster(linkage(self.vectors, "ward"), count, "maxclust"), strict=True))]


def baselines(sources):
    names, contents = [source.name for source in sources], [content(source, Budget(0, 0)) for source in sources]
    words = TfidfVectorizer(stop_words="english", sublinear_tf=True)
    rows = words.fit_transform(map(metadata_document, contents)).toarray()
    encode = load_repo_model("sentences").method.encoder.encode
    meanings = np.array([encode(f"{read.metadata.title}. {opening(read.readme, 1000)}") for read in contents])
    return {
        "README tf-idf": Baseline(names, rows, lambda text: words.transform([text]).toarray()[0]),
        "MiniLM alone": Baseline(names, normalize(meanings - meanings.mean(axis=0)), encode, meanings),
    }


def scores(method, labels, queries):
    """For each of COLUMNS that the method has, pairs of a category and a score."""

    def precision(category, names):
        return category, [labels[name] for name in names].count(category) / TOP

    return [
        [precision(category, method.like(name)) for name, category in labels.items()],
        *([precision(query["category"], method.meaning(query[kind])) for query in queries] for kind in KINDS),
        *(purity(cluster_of, labels) for cluster_of in method.clusterings(len(set(labels.values())))),
    ]


def best_scores(labels):
    """What `scores` would give a perfect method: a category may have too few members to fill the first five."""
    sizes = Counter(labels.values())
    by_words = [(category, min(size, TOP) / TOP) for category, size in sizes.items()]
    return [[(category, min(sizes[category] - 1, TOP) / TOP) for category in labels.values()], by_words, by_words]


def purity(cluster_of, labels):
    """Whether each project's category is the commonest in its cluster."""
    pairs = Counter((number, labels[name]) for name, number in cluster_of.items())
    commonest = dict(reversed([pair for pair, _ in pairs.most_common()]))
    return [(labels[name], commonest[number] == labels[name]) for name, number in cluster_of.items()]


@contextmanager
def part_of(store, names):
    with tempfile.TemporaryDirectory() as folder, gitvec.Index(folder, create=(store.model, store.digest)) as part:
        part.add(entry for entry in store if entry.name in names)
        yield part


def refusals(store, labels, queries):
    """The counts of REFUSALS: how often nothing fits, with each query's category in the index and without it."""

    def nothing_fits(index, query=None, text=None):
        return not gitvec.similar(query, index, text=text, top=1)[0].fits

    words_there, words_out, example_there, example_out = [], [], [], []
    for query in queries:
        members = [name for name, category in labels.items() if category == query["category"]]
        words_there += [nothing_fits(store, text=query[kind]) for kind in KINDS]
        example_there += [nothing_fits(store, name) for name in members]
        with part_of(store, labels.keys() - members) as rest:
            words_out += [nothing_fits(rest, text=query[kind]) for kind in KINDS]
            example_out += [nothing_fits(rest, detached(store.named(name))) for name in members]
    unrelated = Path(__file__).with_name("unrelated_queries.txt").read_text().splitlines()
    nonsense = [nothing_fits(store, text=text) for text in unrelated]
    return [counted(answers) for answers in (words_there, words_out, nonsense, example_there, example_out)]


def detached(entry):
    """An entry without its source, so that nothing is read again."""
    return gitvec.Entry(entry.name, entry.vector, keywords=entry.keywords)


def counted(answers):
    return f"{sum(answers)} of {len(answers)}"


def padded(row, header):
    return row + [""] * (len(header) - len(row))
