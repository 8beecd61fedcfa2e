"""Choose the commits of the training projects that a language model is to label.

Usage: candidates.py first FIXES.csv REPOS CANDIDATES.csv
       candidates.py second|third|fourth WORK REPOS MODEL CANDIDATES.csv

The first round needs no model. It takes listed fixes, for their weakness, and commits whose
messages or merges have security words. Each later round takes, from the data sets in WORK and with
the best hunk model so far, the likeliest fixes that have no label yet. It chooses by words, changelog
and release as well as by code, since those find fixes that the network does not know. The last
round also draws at random, by the odds, so that it meets fixes that do not look like the known ones.
Rounds 5 and 6 of model_labels.csv are `first` and `third` for projects that were added later, and so
are rounds 7 and 8, and 9 and 10. Round 8 judged the code by the linear model.
"""

import csv
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
from detector_data import digest, split_fixes
from model_labels import LABELS, read_rows
from shared import remembered

import gitvec
from gitvec.git.ancestry.timeline import read_timeline
from gitvec.git.repository import open_repository
from gitvec.model.vocabulary import Vocabulary
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.network.fitting import Schedule
from gitvec.training.network.hunk_learner import HunkLearner
from gitvec.training.network.second_stage import teacher_log_odds

LISTED, BY_MESSAGE, BY_MERGE = 8, 12, 3
SMALL_RELEASE = 12
TAKEN = {
    "second": {"changelog": 500, "release": 1000, "words": 2500, "code": 3000, "code and words": 1000},
    "third": {"changelog": 300, "code": 1200, "code and words": 7000},
    "fourth": {"changelog": 300, "words": 1500, "code": 1200, "code and words": 3000, "drawn": 6000},
}
NOISE = 0.7
CROWDING = 0.6
"""How much each doubling of a project's candidates lowers the log-odds of its next one."""


def first(fixes, repos):
    listed = defaultdict(list)
    for repo, commit in split_fixes(fixes, repos)["train"]:
        listed[repo].append(commit)
    for repo, commits in listed.items():
        with open_repository(repos / repo) as repository:
            known = [commit for commit in repository.resolve(commits) if commit]
            events = sorted(read_timeline(repository).values(), key=lambda event: digest(event.commit))
        events = {event.subject: event for event in events if not event.is_merge and event.commit not in known}
        announced = [event for event in events.values() if _alarms(event)]
        merged = [event for event in events.values() if not _alarms(event) and _alarms(event.merge)]
        yield from ((repo, commit, "list") for commit in known[:LISTED])
        yield from ((repo, event.commit, "message") for event in announced[:BY_MESSAGE])
        yield from ((repo, event.commit, "merge") for event in merged[:BY_MERGE])


def later(taken, work, repos, model):
    dataset, teacher = gitvec.Dataset(work / "messages"), Corpus.read(gitvec.Dataset(work / "train"))
    rows = list(dataset.rows())
    words = remembered(work / "words", lambda: teacher_log_odds(teacher, teacher.distinct(), rows).tolist())
    names = {row.repo for row in rows if "release" in taken}
    released = set(remembered(work / "small-releases", _in_small_releases, repos, names)) if names else ()
    code, words = np.array(remembered(work / f"code-{model.name}", _code_log_odds, dataset, model)), np.array(words)
    is_silent = np.array([not gitvec.has_security_words(row.message) for row in rows])
    beside = ("changelog", "comments", "tests")
    hinted = np.array([any(gitvec.has_security_words(row.texts.get(place, "")) for place in beside) for row in rows])
    rankings = {
        "changelog": np.where(is_silent & hinted, code + words, -np.inf),
        "release": np.where(is_silent & [row.id in released for row in rows], code + words, -np.inf),
        "words": np.where(is_silent, words, -np.inf),
        "code": np.where(is_silent, code, -np.inf),
        "code and words": (code + words) / 2,
        "drawn": np.where(
            is_silent, (code + words) / 2 + np.random.default_rng(0).gumbel(0, NOISE, len(rows)), -np.inf
        ),
    }
    labelled = {row["commit"] for row in read_rows(LABELS)} | {
        row.id for row in teacher.dataset.rows() if row.label == "fix"
    }
    seen = {(row.project, row.message[:60]) for row in rows if row.id in labelled}
    for name, most in taken.items():
        scores, counts, adjusted = rankings[name], defaultdict(int), []
        for index in np.argsort(-scores)[:60_000].tolist():
            row = rows[index]
            if np.isfinite(scores[index]) and (row.project, row.message[:60]) not in seen:
                counts[row.project] += 1
                adjusted.append((CROWDING * np.log2(counts[row.project]) - scores[index], index))
        for _, index in sorted(adjusted)[:most]:
            if (key := (rows[index].project, rows[index].message[:60])) not in seen:
                seen.add(key)
                yield rows[index].repo, rows[index].id, name


def _code_log_odds(dataset, folder):
    model = gitvec.load_model(folder)
    architecture, vocabulary = model.config.architecture, Vocabulary(model.weights["token_slots"])
    learner = HunkLearner(architecture, [vocabulary], ["fix", "other"], Schedule(1), torch.device("cpu"), model, "fix")
    return torch.cat([logits[:, 0] for *_, logits in learner.predict(dataset, np.arange(len(dataset)))]).tolist()


def _in_small_releases(repos, names):
    commits = []
    for name in sorted(names):
        releases = defaultdict(list)
        with open_repository(repos / name) as repository:
            for event in read_timeline(repository).values():
                releases[event.release and event.release.commit].append(event.commit)
        commits += [commit for members in releases.values() if len(members) <= SMALL_RELEASE for commit in members]
    return commits


def _alarms(event):
    subject = event.subject.decode(errors="replace") if event else ""
    return gitvec.has_security_words(subject) and not subject.lower().startswith(("bump", "update", "upgrade", "chore"))


if __name__ == "__main__":
    rounds = {"first": first} | {name: partial(later, taken) for name, taken in TAKEN.items()}
    with open(sys.argv[-1], "w") as output:
        writer = csv.writer(output)
        writer.writerow(("repo", "commit", "chosen_by"))
        writer.writerows(rounds[sys.argv[1]](*map(Path, sys.argv[2:-1])))
