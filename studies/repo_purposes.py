"""Search, "nothing fits" and the number of clusters, on projects in many languages with model-labelled purposes.

Usage: repo_purposes.py REPOS WORK [MODEL...]
"""

import sys
from pathlib import Path

import numpy as np
from repo_data import indexed, rows
from repo_measures import COLUMNS, REFUSALS, Indexed, baselines, best_scores, padded, part_of, refusals, scores
from shared import table
from sklearn.metrics import adjusted_rand_score

import gitvec

DRAWS = 8


def means(columns):
    return [f"{np.mean([score for _, score in column]):.3f}" for column in columns]


def across_languages(method, labels, languages):
    """How often the nearest project in another language has the same purpose, where one has."""
    others = {own: method.like(own, len(labels)) for own in labels}
    hits = [
        [labels[name] == labels[own] for name in others[own] if languages[name] != languages[own]] for own in labels
    ]
    return f"{np.mean([own[0] for own in hits if any(own)]):.0%}"


def count_row(store, labels, count):
    """The mean number of clusters by each method, and their adjusted Rand index, among `count` random purposes."""
    purposes, random, found = sorted(set(labels.values())), np.random.default_rng(0), []
    for _ in range(DRAWS if count < len(purposes) else 1):
        drawn = set(random.choice(purposes, count, replace=False))
        with part_of(store, {name for name, purpose in labels.items() if purpose in drawn}) as part:
            for method in ("elbow", "silhouette"):
                records = gitvec.cluster(part, count_by=method, topics="terms").records
                numbers = [record.cluster for record in records]
                found += max(numbers), adjusted_rand_score([labels[record.name] for record in records], numbers)
    cells = np.reshape(found, (-1, 2, 2)).mean(axis=0)
    return [count, *(f"{clusters:.0f} ({agreement:.2f})" for clusters, agreement in cells)]


if __name__ == "__main__":
    (repos, work), models = map(Path, sys.argv[1:3]), sys.argv[3:] or ["sentences"]
    listed = rows(Path(__file__).with_name("purposes.csv"))
    labels = {name: row["category"] for row in listed for name in row["repos"].split() if (repos / name).exists()}
    queries = [row | {"short": row["category"]} for row in listed]
    sources = [gitvec.Listed(repos / name, name) for name in labels]
    stores = {model: indexed(work / f"purposes-{model}", sources, model) for model in models}
    languages = {entry.name: entry.language for entry in stores[models[0]]}
    print(f"{len(labels)} projects of {len(listed)} purposes in {len(set(languages.values()) - {None})} languages\n")
    methods = baselines(sources) | {model: Indexed(store) for model, store in stores.items()}
    header = ["Method", "Across languages", *COLUMNS]
    found = [
        [title, across_languages(method, labels, languages), *means(scores(method, labels, queries))]
        for title, method in methods.items()
    ]
    found.append(["The best possible", "", *means(best_scores(labels))])
    print(table(header, [padded(row, header) for row in found]), end="\n\n")
    found = [[model, *refusals(store, labels, queries)] for model, store in stores.items()]
    print(table(["Nothing fits", *REFUSALS], found), end="\n\n")
    found = [count_row(stores[models[-1]], labels, count) for count in (4, 8, 16, 32, len(listed))]
    print(table(["Purposes", "Elbow", "Silhouette"], found))
