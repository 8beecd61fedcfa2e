"""Build the data sets of the shipped models, with a fixed split by project.

Usage: detector_data.py FIXES.csv REPOS WORK [PART]...

The parts are teacher, train, later, validation, test, messages, methods and patch2vec. `later` has further labelled
projects and written edits, which end the learning curve and which no shipped model learned from. `patch2vec` is what
patch2vec.py needs, which has path contexts and no model labels.
"""

import csv
import hashlib
import sys
from collections import defaultdict
from pathlib import Path

from edits import HERE, commit_changes, read_edits
from model_labels import LABELS, read_rows

import gitvec
from gitvec.git.repository import open_repository

HELD_OUT_FIXES = 8
"""Only a project with this many fixes gives figures steady enough to be held out."""
RARE_LANGUAGE_TESTS = frozenset(
    """comrak immer iperf lepton libzip newsbeuter ntopng pgbouncer qbittorrent quassel sfntly sharpcompress upx
    uwebsockets ytnef""".split()
)
"""Smaller projects that are tested on all the same, so that no one project speaks for C or C++."""
FORKS_OF_HELD_OUT = frozenset({"rke", "winter"})
"""These share their history with a held-out project, so they are on no side."""
MOST_FIXES, SAMPLE = 80, 0.1
MOST_FILES = {"train": 1500, "validation": 60, "test": 150}
NEGATIVES = {"train": 12, "later": 12, "validation": 24, "test": 24}
ROUNDS = {"teacher": range(1, 7), "train": range(1, 9), "later": range(9, 11)}
"""The rounds of model labels that each data set has. The teacher labels the commits for pre-training."""
DOUBTFUL = 0.3
"""A listed fix that the judge puts below this counts less, and so does a candidate that it rejects."""
DOUBTFUL_WEIGHT, REJECTED_WEIGHT, PAIR_WEIGHT = 0.3, 0.1, 5
PAIRS = "model-written-edits"
COLUMNS = ("repo", "commit", "label", "project", "probability", "weakness", "weight")


def digest(text):
    return int(hashlib.sha256(text.encode()).hexdigest(), 16)


def split_fixes(fixes, repos):
    """Return the rows of each split. A project's side depends on its name and number of fixes alone."""
    cloned = {path.relative_to(repos).as_posix().lower() for path in repos.glob("*/*")}
    by_project = defaultdict(dict)
    with fixes.open() as lines:
        for row in csv.DictReader(lines):
            by_project[gitvec.project_name(row["repo"])][row["repo"], row["commit"]] = None
    splits = defaultdict(list)
    for project, rows in by_project.items():
        if project in FORKS_OF_HELD_OUT:
            continue
        side = {0: "test", 1: "validation"}.get(digest(project) % 5) if len(rows) >= HELD_OUT_FIXES else None
        present = sorted((row for row in rows if row[0].lower() in cloned), key=lambda row: digest(row[1]))
        splits["test" if project in RARE_LANGUAGE_TESTS else side or "train"] += present[:MOST_FIXES]
    return splits


def training_labels(fixes, repos, work, part):
    """Yield the listed fixes, the model-labelled commits of the same projects, and the model-written edits."""
    judged = {(row["repo"], row["commit"]): row for row in read_rows(LABELS) if int(row["round"]) in ROUNDS[part]}
    for repo in sorted({repo for repo, _ in fixes}):
        with open_repository(repos / repo) as repository:
            listed = repository.resolve([commit for name, commit in fixes if name == repo])
        for commit in dict.fromkeys(filter(None, listed)):
            opinion = judged.pop((repo, commit), {"probability": 1, "weakness": ""})
            weight = DOUBTFUL_WEIGHT if float(opinion["probability"]) < DOUBTFUL else 1
            yield repo, commit, "fix", "", "", opinion["weakness"], weight
    for (repo, commit), opinion in judged.items():
        probability = float(opinion["probability"])
        weight = REJECTED_WEIGHT if probability < DOUBTFUL else 1
        yield repo, commit, "fix" if probability >= 0.5 else "other", "", probability, opinion["weakness"], weight
    edits = read_edits(*sorted(HERE.glob("pairs/**/*.txt" if part == "later" else "pairs/*.txt")))
    for edit, commit in zip(edits, commit_changes(work / "pairs.git", [edit.files() for edit in edits]), strict=True):
        label = "fix" if edit.weakness else "other"
        yield work / "pairs.git", commit, label, PAIRS, int(label == "fix"), edit.weakness, PAIR_WEIGHT


def main(fixes, repos, work, parts):
    work.mkdir(exist_ok=True)
    splits = split_fixes(fixes, repos)
    later = {row["repo"] for row in read_rows(LABELS) if int(row["round"]) in ROUNDS["later"]}
    splits["later"] = [row for row in splits["train"] if row[0] in later]
    splits["train"] = [row for row in splits["train"] if row[0] not in later]
    for side, rows in splits.items():
        names = sorted({repo for repo, _ in rows})
        built = []
        for part in {side, "teacher" if side == "train" else side}.intersection(parts):
            labels, table = work / f"{part}.csv", [COLUMNS[:2], *rows]
            if part in ROUNDS:
                table = [COLUMNS, *training_labels(rows, repos, work, part)]
            with labels.open("w") as file:
                csv.writer(file).writerows(table)
            # Screening negatives by their messages would flatter any score that reads messages.
            options = {"repos": repos, "screen_negatives": False, "negatives": NEGATIVES[side]}
            # Path contexts are needed only to compare with the patch2vec network.
            built += [gitvec.dataset_commits(labels, work / part, contexts=side == "test", **options)]
        if "messages" in parts and side == "train":
            options = {"repos": repos, "sample": SAMPLE, "contexts": False}
            built += [gitvec.dataset_messages(names, work / "messages", **options)]
        if "patch2vec" in parts and side in ("train", "validation"):
            labels = work / f"listed-{side}.csv"
            labels.write_text("repo,commit\n" + "".join(f"{repo},{commit}\n" for repo, commit in rows))
            counts = {"negatives": 10, "hard_negatives": 3} if side == "train" else {"negatives": 20}
            options = {"repos": repos, "screen_negatives": False, **counts}
            built += [gitvec.dataset_commits(labels, labels.with_suffix(""), **options)]
        if "patch2vec" in parts and side == "train":
            built += [gitvec.dataset_messages(names, work / "all-messages", repos=repos, max_count=12_000)]
        if "methods" in parts and side in MOST_FILES:
            built += [gitvec.dataset_methods(names, work / f"methods-{side}", repos=repos, max_files=MOST_FILES[side])]
        for dataset in built:
            print(dataset.path, len(dataset), dataset.labels, len(dataset.projects), dataset.skipped, flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), sys.argv[4:] or ["teacher", *NEGATIVES, "messages", "methods"])
