"""Repo2Vec's Tables I and II and Figure 6 on CrossSim's judgements, and LDA's profile of those repositories' clusters.

Usage: repo2vec.py DATA REPOS WORK [MODEL...]
"""

import sys
import zlib
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from repo_data import content, crosssim, indexed, rows
from scipy.stats import spearmanr
from shared import table
from sklearn.metrics import roc_auc_score

import gitvec
from gitvec.repos.models import load_repo_model
from gitvec.repos.views.paper.model import AGGREGATIONS, metadata_document
from gitvec.repos.views.paper.node2vec import node_vectors

VARIANTS = {"M": (1, 0, 0), "MS": (1, 1, 0), "All": (1, 1, 1)}
ALONE = {"structure": (0, 1, 0), "source": (0, 0, 1)}
TOP = 5
HEADER = ["Method", "Judged", "Success", "Precision", "Spearman", "ROC-AUC", "Held-out Spearman", "Held-out ROC-AUC"]


def paper_vectors(source):
    """All six aggregations from one reading: six runs of `gitvec index` would parse every file six times."""
    methods = {name: load_repo_model(f"paper:{name}").method for name in AGGREGATIONS}
    read = content(source, methods["mean"].budget)
    parts = methods["mean"].meta2vec(metadata_document(read)), node_vectors(read.paths), read.functions
    return {name: method.combine(*parts) for name, method in methods.items()}


def paper_indexes(work, sources):
    models = {name: load_repo_model(f"paper:{name}") for name in AGGREGATIONS}
    stores = {
        name: gitvec.Index(work / f"crosssim-paper-{name}", create=(m.name, m.digest)) for name, m in models.items()
    }
    missing = [source for source in sources if not all(store.find(source.name) for store in stores.values())]
    with ProcessPoolExecutor() as pool:
        for source, vectors in zip(missing, pool.map(paper_vectors, missing), strict=True):
            for name, vector in vectors.items():
                stores[name].add([gitvec.Entry(source.name, vector)])
    return stores


def ranked(store, query, weights):
    try:
        return {match.name: match.similarity for match in gitvec.similar(query, store, weights=weights, top=len(store))}
    except gitvec.GitvecError:  # It lacks the only view that counts.
        return {}


def agreement(pairs, scores):
    """Spearman and ROC-AUC over all the pairs together."""
    values = [scores[pair["query"]].get(pair["candidate"], 0) for pair in pairs]
    correlation = spearmanr(values, [float(pair["score"]) for pair in pairs]).statistic
    return f"{correlation:.3f}", f"{roc_auc_score([int(pair['similar']) for pair in pairs], values):.3f}"


def retrieval(pairs, tops):
    """Success and precision count only the results that people judged."""
    verdicts = {(pair["query"], pair["candidate"]): int(pair["similar"]) for pair in pairs}
    judged = [[verdicts[query, name] for name in top if (query, name) in verdicts] for query, top in tops.items()]
    flat = [verdict for own in judged for verdict in own]
    shares = len(flat) / sum(map(len, tops.values())), np.mean([any(own) for own in judged]), np.mean(flat)
    return [f"{share:.0%}" for share in shares]


def grades(pairs, tops):
    """How many of the judged results have each score, rounded down."""
    found = Counter(int(float(pair["score"])) for pair in pairs if pair["candidate"] in tops[pair["query"]])
    return [found[grade] for grade in (4, 3, 2, 1)]


def cluster_table(store):
    clustering = gitvec.cluster(store, count_by="elbow", topics="lda", plain=True)
    phrases = gitvec.cluster(store, count_by="elbow", plain=True).clusters
    found = [
        [one.size, f"{one.cohesion:.2f}", " ".join(one.words[:5]), named.topic]
        for one, named in zip(clustering.clusters, phrases, strict=True)
    ]
    print(table(["Size", "Cohesion", "LDA's topic", "Phrase"], found))


def crosssim_tables(data, repos, work, models):
    sources = crosssim(data, repos)
    if not sources:
        sys.exit(f"{repos} has none of CrossSim's repositories")
    names = {source.name for source in sources}
    pairs = [
        row for row in rows(data / "similarity/crosssim-judgements.csv") if {row["query"], row["candidate"]} <= names
    ]
    queries = sorted({pair["query"] for pair in pairs}, key=lambda query: zlib.crc32(query.encode()))
    # Designs were compared only on the other half of the queries.
    held_out = [pair for pair in pairs if pair["query"] in queries[1::2]]
    print(
        f"{len(sources)} repositories, {len(queries)} queries, {len(pairs)} pairs, {len(held_out)} of them held out\n"
    )

    tops_of = {}

    def row(title, store, weights):
        scores = {query: ranked(store, query, weights) for query in queries}
        tops_of[title] = {query: list(found)[:TOP] for query, found in scores.items()}
        return [title, *retrieval(pairs, tops_of[title]), *agreement(pairs, scores), *agreement(held_out, scores)]

    def peer(tool):
        tops, scores = tops_of.setdefault(tool, defaultdict(list)), defaultdict(dict)
        for pair in pairs:
            tops[pair["query"]] += [pair["candidate"]] * (0 < float(pair[f"rank_{tool}"] or 0) <= TOP)
            scores[pair["query"]][pair["candidate"]] = float(pair["crosssim_score"] or 0)
        agreements = [*agreement(pairs, scores), *agreement(held_out, scores)] if tool == "CrossSim" else [""] * 4
        return [tool, *retrieval(pairs, tops), *agreements]

    papers = paper_indexes(work, sources) if "paper" in models else {}
    stores = {
        model: papers["mean"] if model == "paper" else indexed(work / f"crosssim-{model}", sources, model)
        for model in models
    }
    found = [peer("CrossSim"), peer("RepoPal")]
    for model, store in stores.items():
        found += [row(f"{model} {variant}", store, weights) for variant, weights in VARIANTS.items()]
        if model == "words":  # The model `sentences` has the same two views.
            found += [row(f"words, {view} alone", store, weights) for view, weights in ALONE.items()]
    print(table(HEADER, found), end="\n\n")
    if papers:
        print(
            table(HEADER, [row(f"paper All, {name}", store, (1, 1, 1)) for name, store in papers.items()]), end="\n\n"
        )
    found = [[title, *grades(pairs, tops_of[title])] for title in ("CrossSim", *(f"{model} All" for model in models))]
    print(table(["Method", "Score 4", "3", "2", "1"], found), end="\n\n")
    strangers = [pair for pair in pairs if pair["query"].split("/")[0] != pair["candidate"].split("/")[0]]
    for model, store in stores.items():
        scores = {query: ranked(store, query, (1, 1, 1)) for query in queries}
        print(
            f"{model} All on the {len(strangers)} pairs of different owners:", *agreement(strangers, scores), end="\n\n"
        )
    cluster_table(stores[models[-1]])


if __name__ == "__main__":
    crosssim_tables(*map(Path, sys.argv[1:4]), sys.argv[4:] or ["paper", "words", "sentences"])
