"""Repo2Vec's two applications: Tables III to V, and Figures 7 and 8.

Malware is read from git objects only; nothing is checked out.

Usage: repo2vec_uses.py DATA REPOS WORK FIGURES
"""

import sys
import zlib
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from repo_data import content, crosssim, indexed, labelled, metadata_texts
from scipy.cluster.hierarchy import dendrogram
from shared import table
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import gitvec
from gitvec.repos.views.content import Budget
from gitvec.repos.views.words import text_words

SIZE_RATIO = 1.5
MODELS = ("paper", "words", "sentences")
SEEDS = range(5)
PAPER_MALWARE, PAPER_BENIGN = 433, 580
HEADER = ["Method", "Accuracy", "Precision", "Recall", "F1", "Held-out F1", "F1 at the paper's balance"]
DESIGN_SAMPLE = set(Path(__file__).with_name("design_sample.txt").read_text().partition("\n")[2].split())


def size_matched(malware, benign, sizes):
    """Pair each benign repository, smallest first, with the free malware repository closest in Java files."""
    free, chosen = sorted(malware), []
    for name in sorted(benign, key=lambda name: (sizes[name], name)):
        gaps = [abs(np.log((sizes[other] + 1) / (sizes[name] + 1))) for other in free]
        if gaps and min(gaps) <= np.log(SIZE_RATIO):
            chosen += [name, free.pop(int(np.argmin(gaps)))]
    return chosen


def scores(labels, predicted):
    truth, guess = (np.array([given[name] == "malware" for name in predicted]) for given in (labels, predicted))
    unseen = [f"{zlib.crc32(name.encode()):08x}" not in DESIGN_SAMPLE for name in predicted]
    as_in_paper = np.where(truth, PAPER_MALWARE / truth.sum(), PAPER_BENIGN / (~truth).sum())
    return [
        np.mean(truth == guess),
        *precision_recall_fscore_support(truth, guess, average="binary")[:3],
        f1_score(truth[unseen], guess[unseen]),
        f1_score(truth, guess, sample_weight=as_in_paper),
    ]


def classification_table(title, labels, stores, texts):
    @cache
    def ours(model, method, weights):
        return [
            gitvec.classify(stores[model], labels, method=method, weights=weights, seed=seed).validation
            for seed in SEEDS
        ]

    def sourcefinder(validation):
        """In the same folds."""
        names = [record.name for record in validation.held_out]
        model = make_pipeline(CountVectorizer(analyzer=text_words, binary=True), MultinomialNB())
        split = PredefinedSplit(validation.fold_of)
        guesses = cross_val_predict(model, [texts[name] for name in names], [labels[name] for name in names], cv=split)
        return dict(zip(names, guesses, strict=True))

    def mean(runs):
        return [f"{value:.3f}" for value in np.mean([scores(labels, predicted) for predicted in runs], axis=0)]

    found = [["Naive Bayes on metadata words", *mean(map(sourcefinder, ours("sentences", "naive-bayes", (1, 1, 1))))]]
    for views, weights in (("", (1, 1, 1)), (", source alone", (0, 0, 1))):
        for model, method in (("paper", "naive-bayes"), *product(MODELS[1:], ("naive-bayes", "logistic"))):
            runs = [{record.name: record.label for record in run.held_out} for run in ours(model, method, weights)]
            found.append([f"{model}, {method}{views}", *mean(runs)])
    print(f"{title}: {dict(Counter(labels.values()))}\n")
    print(table(HEADER, found), end="\n\n")


def cluster_tables(store, labels, families, figures):
    clustering = gitvec.cluster(store, count_by="elbow", topics="lda", plain=True)
    print(f"{len(store)} repositories, {len(clustering.duplicates)} groups of near-duplicates\n")
    for clusters, field in ((clustering.clusters, "cluster"), (clustering.coarse, "coarse_cluster")):
        found = []
        for one in clusters:
            members = [record.name for record in clustering.records if getattr(record, field) == one.cluster]
            malware = [name for name in members if labels[name] == "malware"]
            counts = Counter(family for name in malware for family in families[name].split(", ") if family)
            family = "".join(f"{family} ({count})" for family, count in counts.most_common(1) if count > 1)
            found.append([one.cluster, one.size, len(malware), family, f"{one.cohesion:.2f}", " ".join(one.words[:5])])
        print(table(["Cluster", "Size", "Malware", "Commonest family", "Cohesion", "Topic"], found), end="\n\n")
    figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4), width_ratios=(2, 1), layout="constrained")
    tree = clustering.tree
    merges = [[*branch.children, branch.height, 2] for branch in tree if branch.children]
    cuts = [
        (tree[-len(level)].height + tree[1 - len(level)].height) / 2
        for level in (clustering.clusters, clustering.coarse)
    ]
    dendrogram(np.array(merges), color_threshold=cuts[0], no_labels=True, above_threshold_color="grey", ax=left)
    for cut in cuts:
        left.axhline(cut, color="black", linestyle="--", linewidth=0.8)
    left.set(title="Ward's dendrogram, with the coarse and the fine cut", ylabel="distance")
    right.plot(range(1, len(clustering.errors) + 1), clustering.errors)
    right.plot(len(clustering.clusters), clustering.errors[len(clustering.clusters) - 1], "ro")
    right.set(title="The elbow", xlabel="clusters", ylabel="sum of squared errors")
    figure.savefig(figures / "clusters.png", dpi=80)


if __name__ == "__main__":
    data, repos, work, figures = map(Path, sys.argv[1:])
    sources, listed = labelled(data / "malware/sourcefinder-java.csv", "label", repos)
    families = labelled(data / "malware/sourcefinder-java.csv", "family", repos)[1]
    # The malware list has no descriptions, so CrossSim's would give the class away.
    famous = [replace(source, description="") for source in crosssim(data, repos) if source.name not in listed]
    if not sources:
        sys.exit(f"{repos} has none of SourceFinder's repositories")
    sources += famous
    stores = {model: indexed(work / f"combined-{model}", sources, model) for model in MODELS}
    sources = [source for source in sources if stores["sentences"].find(source.name)]
    labels = {source.name: listed.get(source.name, "benign") for source in sources}
    texts = dict(zip(labels, metadata_texts(sources), strict=True))
    sizes = {
        source.name: sum(path.endswith(".java") for path in content(source, Budget(0, 0)).paths) for source in sources
    }
    malware, benign = ([name for name in labels if labels[name] == label] for label in ("malware", "benign"))
    for title, names in (
        ("Against CrossSim", malware + [name for name in benign if name not in listed]),
        ("Against SourceFinder's benign", malware + [name for name in benign if name in listed]),
        ("Size-matched", size_matched(malware, benign, sizes)),
    ):
        classification_table(title, {name: labels[name] for name in names}, stores, texts)
    cluster_tables(stores["sentences"], labels, families, figures)
