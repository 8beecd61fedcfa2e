"""The patch2vec paper's Table 1 and Figures 2, 5, 8 and 9, as tables: what Jira priorities look like as labels.

Usage: jira_priorities.py DATA REPOS
"""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from repo_data import rows
from shared import table

PRIORITIES = ["Blocker", "Critical", "Major", "Minor", "Trivial"]
CLASSES = [*PRIORITIES, "NoTicket"]
MOST_COMMITS = 5


def linked_keys(repo, projects):
    """Yield each commit of the default branch that is no merge, with the keys that its message names."""
    command = ["git", "-C", repo, "log", "-z", "--no-merges", "--format=%H %B"]
    for entry in subprocess.check_output(command).decode(errors="replace").split("\0")[:-1]:
        commit, _, message = entry.upper().partition(" ")
        keys = re.findall(r"\b([A-Z][A-Z0-9_]+)-(\d+)\b", message)
        yield commit.lower(), {f"{project}-{number}" for project, number in keys if project in projects}


def shares(title, labels):
    counts = Counter(filter(None, labels))
    return [title, f"{counts.total():,}", *(f"{counts[name] / max(counts.total(), 1):.1%}" for name in CLASSES)]


if __name__ == "__main__":
    data, repos = map(Path, sys.argv[1:])
    tickets = rows(data / "jira/priorities.csv")
    priority = {row["key"]: row["priority"] for row in tickets if row["priority"] in PRIORITIES}
    projects = {key.rpartition("-")[0] for key in priority}
    fixes = {row["commit"] for row in rows(data / "fixes/fixes.csv")}
    found, labels, commits_of = [], {}, Counter()
    for repo in sorted({row["repo"] for row in tickets if (repos / row["repo"]).exists()}):
        own = {}
        for commit, keys in linked_keys(repos / repo, projects):
            known = [priority[key] for key in keys if key in priority]
            own[commit] = min(known, key=PRIORITIES.index, default=None) if keys else "NoTicket"
            commits_of.update(keys)
        found.append(shares(repo, own.values()))
        labels |= own
    found += [shares("All", labels.values()), shares("Known fixes", map(labels.get, fixes))]
    print(table(["Commits of", "Labelled", *CLASSES], found), end="\n\n")
    print(f"{sum(label is None for label in labels.values()):,} more commits name a ticket of unknown priority\n")
    counts = Counter(min(count, MOST_COMMITS) for count in commits_of.values())
    numbers = range(1, MOST_COMMITS + 1)
    header = ["Commits that name the ticket", *numbers[:-1], f"{MOST_COMMITS} or more"]
    print(table(header, [["Tickets", *(f"{counts[number]:,}" for number in numbers)]]))
