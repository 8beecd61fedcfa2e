"""Train the shipped models from the data sets of detector_data.py, and measure them.

Usage: detector.py WORK train | functions | test

`train` leaves WORK/detector, and `functions` trains and tests WORK/functions. Only `test` and
`functions` read the test projects. detector_ablation.py and detector_details.py measure the rest.
"""

import sys
from pathlib import Path

import numpy as np
from measures import Scored, project_mean, with_intervals
from shared import once, remembered, table

import gitvec

PREVALENCE = 0.01
LANGUAGE_FIXES = 10
PRETRAINING = [
    {"architecture": "hunks", "epochs": 3},
    {"epochs": 1, "learning_rate": 0.0015},
    {"epochs": 2, "learning_rate": 0.0015},
    {"epochs": 1, "learning_rate": 0.0015, "seed": 1},
    {"epochs": 1, "learning_rate": 0.0015, "seed": 2},
]
"""Each run starts from the one before, so that only the last ones need be repeated when projects are added."""
FINE_TUNING = {"epochs": 1}
FIX_SOURCES = (
    "SAP project KB (Apache-2.0); Go and PyPA advisory databases (CC-BY-4.0); TQRG security-patches-dataset and "
    "secbench, GitLab community advisories, cwe-bench-java (MIT); rubysec (public domain). The other fixes and all "
    "weaknesses are model-labelled, the small edits are model-written, and most negatives are sampled"
)


def scores_of(dataset, model):
    results = gitvec.evaluate(dataset, model=model, include_seen=True)
    return {result.method: [result.runs[0].indices.tolist(), result.runs[0].scores.tolist()] for result in results}


def scored(work, side, model):
    """Return `score` and `code_score` of a model on the test or validation projects."""
    rows = list(gitvec.Dataset(work / side).rows())
    found = remembered(work / "scores" / f"{side}-{Path(model).name}", scores_of, work / side, model)
    return {name: Scored(rows, *run) for name, run in found.items()}


def train(work):
    messages = None
    for number, run in enumerate(PRETRAINING, 1):
        messages = once(
            work / f"pre-{number}", gitvec.train, work / "messages", teacher=work / "teacher", init=messages, **run
        )
    options = {"validation": work / "validation", "prevalence": PREVALENCE, "credit": FIX_SOURCES}
    once(work / "detector", gitvec.train, work / "train", init=messages, **options, **FINE_TUNING)
    for name, one in scored(work, "validation", work / "detector").items():
        print(name, "on the validation projects, all fixes and silent ones:", *one.cells())


def functions(work):
    once(work / "functions", gitvec.train, work / "methods-train", validation=work / "methods-validation")
    (names,) = gitvec.evaluate(work / "methods-test", model=work / "functions")
    print(f"Function names, {len(names.runs[0].indices):,} functions:", names.mean)


def test(work):
    new, old = (scored(work, "test", model) for model in (work / "detector", "patch2vec"))
    score, code_score, header = new["score"], new["code_score"], ["Projects", "ROC-AUC", "Fixes at 5%"]
    methods = {"score": score, "code_score": code_score} | {f"patch2vec, {name}": old[name] for name in new}
    print(f"{len(set(score.projects))} projects, {score.truth.sum()} distinct fixes, {(~score.truth).sum()} others")
    for silent in (False, True):
        chosen = score.commits(silent=silent)
        print(f"\n{(chosen & score.truth).sum()} fixes and {(chosen & ~score.truth).sum()} others that change code")
        lines = [[name, *project_mean(one.by_project(silent=silent))] for name, one in methods.items()]
        for name in new:
            gain = new[name].by_project(silent=silent) - old[name].by_project(silent=silent)
            lines.append([f"gain in {name}", *project_mean(gain)])
        print(table(["", *header], lines))
    lines = []
    for language in np.unique(score.languages):
        places = np.flatnonzero(score.languages == language)
        fixes = places[score.truth[places]]
        cells = [language, len(fixes), len(set(score.projects[fixes]))]
        for one in (code_score, score) if len(fixes) >= LANGUAGE_FIXES else ():
            cells += with_intervals(lambda draw, one=one, places=places: one.measures(places[draw]), len(places))
        lines.append(cells + [f"{old['code_score'].measures(places)[0]:.3f}"] * (len(fixes) >= LANGUAGE_FIXES))
    titles = ["code_score ROC-AUC", "at 5%", "score ROC-AUC", "at 5%", "patch2vec's code_score"]
    print("\n" + table(["Language", "Fixes", "Projects", *titles], lines), "\n")
    lines = []
    for threshold in (0.01, 0.02, 0.05, 0.1, 0.25, 0.5):
        lines.append([threshold, f"{np.mean(score.scores[score.truth & score.is_silent] > threshold):.0%}"])
        for one in (score, code_score):
            recall, false = (np.mean(one.scores[chosen] > threshold) for chosen in (one.truth, ~one.truth))
            flagged = PREVALENCE * recall + (1 - PREVALENCE) * false
            lines[-1] += [f"{recall:.0%}", f"{false:.2%}", f"{PREVALENCE * recall / flagged:.0%}" if flagged else ""]
    print(table(["Above", "Silent fixes found", *["Fixes found", "Others flagged", "Precision at 1%"] * 2], lines))


if __name__ == "__main__":
    {"train": train, "functions": functions, "test": test}[sys.argv[2]](Path(sys.argv[1]))
