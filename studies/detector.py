"""Train the shipped models from the data sets of detector_data.py, and measure them.

Usage: detector.py WORK train | ablate | test

`train` leaves WORK/detector and WORK/functions. `ablate` reads only the validation projects, and
needs WORK/jira from patch2vec.py. Only `test` reads the test projects.
"""

import sys
from pathlib import Path

import numpy as np
from shared import once, remembered, table
from sklearn.metrics import roc_auc_score

import gitvec
from gitvec import Architecture

PREVALENCE = 0.01
PROJECT_FIXES, LANGUAGE_FIXES = 3, 10
FIX_SOURCES = (
    "SAP project KB (Apache-2.0); Go and PyPA advisory databases (CC-BY-4.0); TQRG security-patches-dataset and "
    "secbench, GitLab community advisories, cwe-bench-java (MIT); rubysec (public domain). Negatives are sampled, "
    "and pre-training used model-labelled commit messages"
)


class Scored:
    """One method's scores for the distinct commits of a data set."""

    def __init__(self, rows, indices, scores):
        self.rows, self.scores = [rows[index] for index in indices], np.array(scores)
        self.truth = np.array([row.label == "fix" for row in self.rows])
        self.projects, self.languages = (
            np.array([getattr(row, key) for row in self.rows]) for key in ("project", "language")
        )

    def measures(self, chosen):
        """ROC-AUC, and the share of fixes that score above all but 5% of the other commits."""
        truth, scores = self.truth[chosen], self.scores[chosen]
        others = np.sort(scores[~truth])[::-1]
        return roc_auc_score(truth, scores), np.mean(scores[truth] > others[len(others) // 20])

    def by_project(self, fixes=True):
        """`fixes` narrows the positives; the other commits all stay."""
        masks = [(self.projects == name) & (~self.truth | fixes) for name in np.unique(self.projects)]
        usable = [mask for mask in masks if self.truth[mask].sum() >= PROJECT_FIXES and (~self.truth[mask]).sum() >= 20]
        return np.array([self.measures(mask) for mask in usable])


def with_intervals(statistic, size):
    """Return both measures with 95% intervals, from resampling `size` units."""
    draws = [statistic(draw) for draw in np.random.default_rng(0).integers(size, size=(500, size))]
    (auc, recall), (low, high) = statistic(np.arange(size)), np.percentile(draws, [2.5, 97.5], axis=0)
    return f"{auc:.3f} ({low[0]:.3f} to {high[0]:.3f})", f"{recall:.1%} ({low[1]:.0%} to {high[1]:.0%})"


def project_mean(values):
    return len(values), *with_intervals(lambda draw: values[draw].mean(axis=0), len(values))


def scores_of(dataset, options):
    results = gitvec.evaluate(dataset, **options)
    return {result.method: [[run.indices.tolist(), run.scores.tolist()] for run in result.runs] for result in results}


def train(work):
    messages = once(work / "pre-messages", gitvec.train, work / "messages", teacher=work / "train")
    options = {"validation": work / "validation", "prevalence": PREVALENCE, "credit": FIX_SOURCES}
    once(work / "detector", gitvec.train, work / "train", init=messages, **options)
    once(work / "functions", gitvec.train, work / "methods-train", validation=work / "methods-validation")


def ablate(work):
    messages = {"init": work / "pre-messages"}
    variants = {
        "Strong baseline": {"methods": ["strong"]},
        "No pre-training": {},
        "No pre-training, the paper's network": {"architecture": "paper"},
        "No pre-training, one head": {"architecture": Architecture(heads=1)},
        "No pre-training, whole terminals and paths": {"architecture": Architecture(subtokens=False)},
        "No pre-training, no sides or edit marks": {"architecture": Architecture(flags=False)},
        "Function names": {"init": work / "functions"},
        "Jira priorities": {"init": once(work / "pre-jira", gitvec.train, work / "jira", exclude=work / "validation")},
        "Message words": {"init": once(work / "pre-words", gitvec.train, work / "messages")},
        "Message words and teacher (as shipped)": messages | {"repeats": 3},
        "As shipped, no linear term": messages | {"architecture": Architecture(linear=False)},
        "As shipped, no change shape": messages | {"architecture": Architecture(shape=False)},
    }
    rows, lines = list(gitvec.Dataset(work / "validation").rows()), []
    for name, options in variants.items():
        options = {"methods": ["patch2vec"], "train_on": work / "train"} | options
        (runs,) = remembered(work / "ablation" / name, scores_of, work / "validation", options).values()
        if len(runs) > 1:
            named = {f"{name}, seed {seed}": scores for seed, (_, scores) in enumerate(runs)}
            named["As shipped, the three seeds averaged"] = np.mean(list(named.values()), axis=0)
        for label, scores in named.items() if len(runs) > 1 else [(name, runs[0][1])]:
            auc, recall = Scored(rows, runs[0][0], scores).by_project().mean(axis=0)
            lines.append([label, f"{auc:.3f}", f"{recall:.1%}"])
    print(table(["Variant", "ROC-AUC", "Fixes at 5%"], lines))


def test(work):
    rows = list(gitvec.Dataset(work / "test").rows())
    found = scores_of(work / "test", {"model": work / "detector"})
    found |= scores_of(work / "test", {"methods": ["strong"], "train_on": work / "train"})
    methods = {name: Scored(rows, *runs[0]) for name, runs in found.items()}
    score, header = methods["score"], ["Projects", "ROC-AUC", "Fixes at 5%"]
    print(f"{score.truth.sum()} distinct fixes, {(~score.truth).sum()} other commits\n")
    print(table(["", *header], [[name, *project_mean(one.by_project())] for name, one in methods.items()]), "\n")
    gain = methods["code_score"].by_project() - methods["strong"].by_project()
    print("code_score minus strong:", *project_mean(gain), "\n")
    bland = np.array([not gitvec.has_security_words(row.message) for row in score.rows])
    print(f"{(bland & score.truth).sum()} fixes without security words")
    print(table(["", *header], [[name, *project_mean(one.by_project(bland))] for name, one in methods.items()]), "\n")
    lines = []
    for language in np.unique(score.languages):
        places = np.flatnonzero(score.languages == language)
        cells = [language, score.truth[places].sum()]
        for one in (methods["code_score"], score) if cells[1] >= LANGUAGE_FIXES else ():
            cells += with_intervals(lambda draw, one=one, places=places: one.measures(places[draw]), len(places))
        lines.append(cells)
    print(table(["Language", "Fixes", "code_score ROC-AUC", "at 5%", "score ROC-AUC", "at 5%"], lines), "\n")
    lines = []
    for threshold in (0.01, 0.02, 0.05, 0.1, 0.25, 0.5):
        lines.append([threshold])
        for one in (score, methods["code_score"]):
            recall, false = (np.mean(one.scores[chosen] > threshold) for chosen in (one.truth, ~one.truth))
            flagged = PREVALENCE * recall + (1 - PREVALENCE) * false
            lines[-1] += [f"{recall:.0%}", f"{false:.2%}", f"{PREVALENCE * recall / flagged:.0%}" if flagged else ""]
    print(table(["Above", *["Fixes found", "Others flagged", "Precision at 1%"] * 2], lines), "\n")
    (names,) = gitvec.evaluate(work / "methods-test", model=work / "functions")
    print(f"Function names, {len(names.runs[0].indices):,} functions:", names.mean)


if __name__ == "__main__":
    {"train": train, "ablate": ablate, "test": test}[sys.argv[2]](Path(sys.argv[1]))
