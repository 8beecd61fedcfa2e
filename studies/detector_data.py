"""Build the data sets of the shipped models, with a fixed split by project.

Usage: detector_data.py FIXES.csv REPOS WORK [held-out] [train] [messages] [methods]
"""

import csv
import hashlib
import sys
from collections import defaultdict
from pathlib import Path

import gitvec

HELD_OUT_FIXES = 8
"""Only a project with this many fixes gives figures steady enough to be held out."""
RARE_LANGUAGE_TESTS = frozenset(
    """comrak immer iperf lepton libzip newsbeuter ntopng pgbouncer qbittorrent quassel sfntly sharpcompress upx
    uwebsockets ytnef""".split()
)
"""Smaller projects that are tested on all the same, so that no one project speaks for C or C++."""
MOST_FIXES = 80
MOST_COMMITS, SAMPLE = 25_000, 0.1
MOST_FILES = {"train": 1500, "validation": 60, "test": 150}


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
        side = {0: "test", 1: "validation"}.get(digest(project) % 5) if len(rows) >= HELD_OUT_FIXES else None
        present = sorted((row for row in rows if row[0].lower() in cloned), key=lambda row: digest(row[1]))
        splits["test" if project in RARE_LANGUAGE_TESTS else side or "train"] += present[:MOST_FIXES]
    return splits


def main(fixes, repos, work, parts):
    work.mkdir(exist_ok=True)
    splits = split_fixes(fixes, repos)
    for side, rows in splits.items():
        names = sorted({repo for repo, _ in rows})
        built = []
        if ("train" if side == "train" else "held-out") in parts:
            labels = work / f"{side}.csv"
            labels.write_text("repo,commit\n" + "".join(f"{repo},{commit}\n" for repo, commit in rows))
            counts = {"negatives": 12} if side == "train" else {"negatives": 24}
            # Screening negatives by their messages would flatter any score that reads messages.
            options = {"repos": repos, "screen_negatives": False, "contexts": False, **counts}
            built += [gitvec.dataset_commits(labels, work / side, **options)]
        if "messages" in parts and side == "train":
            options = {"repos": repos, "max_count": MOST_COMMITS, "sample": SAMPLE, "contexts": False}
            built += [gitvec.dataset_messages(names, work / "messages", **options)]
        if "methods" in parts:
            built += [gitvec.dataset_methods(names, work / f"methods-{side}", repos=repos, max_files=MOST_FILES[side])]
        for dataset in built:
            print(dataset.path, len(dataset), dataset.labels, len(dataset.projects), dataset.skipped, flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), sys.argv[4:] or ["held-out", "train", "messages", "methods"])
