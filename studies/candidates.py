"""Choose the commits of the training projects that a language model is to label.

Usage: candidates.py first FIXES.csv REPOS CANDIDATES.csv

The first round needs no model. It takes listed fixes, for their weakness, and commits whose
messages or merges have security words.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

from detector_data import digest, split_fixes

import gitvec
from gitvec.git.repository import open_repository
from gitvec.git.timeline import read_timeline

LISTED, BY_MESSAGE, BY_MERGE = 8, 12, 3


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


def _alarms(event):
    subject = event.subject.decode(errors="replace") if event else ""
    return gitvec.has_security_words(subject) and not subject.lower().startswith(("bump", "update", "upgrade", "chore"))


if __name__ == "__main__":
    with open(sys.argv[-1], "w") as output:
        writer = csv.writer(output)
        writer.writerow(("repo", "commit", "chosen_by"))
        writer.writerows({"first": first}[sys.argv[1]](*map(Path, sys.argv[2:-1])))
