"""Whether the detector knows direction and locality, names the right weakness, and points at the fixing line.

Usage: detector_details.py textbook validation|test [MODEL]
       detector_details.py questions TEST.csv REPOS QUESTIONS.jsonl
       detector_details.py lines REPOS [MODEL]

`questions` writes sampled fixes with their changed lines numbered, for a language model to name the
weakness and the fixing lines. fixing_lines.csv holds its answers, which `lines` compares with a scan.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from detector_data import digest
from edits import HERE, commit_changes, read_edits
from model_labels import read_rows

import gitvec

REVIEW = 0.05
UNRELATED = 30
QUESTIONS, PROJECT_QUESTIONS, MOST_LINES = 300, 9, 300
WORDS = "count total label title width height index name item value color size row page text step".split()


def textbook(side, model="detector"):
    fixes, draw = read_edits(HERE / "textbook" / f"{side}.txt"), random.Random(0)
    cases = {
        "alone": [fix.files() for fix in fixes],
        "reverted": [fix.files(reverted=True) for fix in fixes],
        f"beside {UNRELATED} renames": [fix.files() | _renames(fix, fixes, draw) for fix in fixes],
        "in a file named like a test": [{_test_name(fix.path): (fix.before, fix.after)} for fix in fixes],
    }
    scores = {}
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, changes) in enumerate(cases.items()):
            commits = commit_changes(Path(folder, str(number)), changes)
            found = gitvec.scan(Path(folder, str(number)), commits=commits, model=model, cache=False)
            records = {record.commit: record for record in found}
            scores[name] = np.array([records[commit].code_score or 0 for commit in commits])
            halves = np.mean(scores[name] >= scores["alone"] / 2)
            print(
                f"{name}: {np.mean(scores[name] >= REVIEW):.0%} of {len(fixes)} reach {REVIEW}, {halves:.0%} keep half"
            )


def _renames(fix, fixes, draw):
    """Rename one variable in each of some other files, which are in the fix's language if there are any."""
    suffix = Path(fix.path).suffix
    others = [other for other in fixes if other is not fix]
    others = [other for other in others if other.path.endswith(suffix)] or others
    files = {}
    for number in range(UNRELATED):
        other = draw.choice(others)
        name = draw.choice(re.findall(r"\b([a-z]\w*)(?= :?= |[,)])", other.after) or re.findall(r"\w+", other.after))
        renamed = re.sub(rf"\b{name}\b", f"{name}{draw.choice(WORDS).title()}", other.after)
        files[f"other{number}/{other.path}"] = other.after, renamed
    return files


def _test_name(path):
    folder, _, name = path.rpartition("/")
    return f"testing/{folder}/test_{name}".replace("//", "/")


def questions(labels, repos, output):
    taken = defaultdict(int)
    with Path(output).open("w") as file:
        for row in sorted(read_rows(Path(labels)), key=lambda row: digest(row["commit"])):
            if taken[row["repo"]] == PROJECT_QUESTIONS or sum(taken.values()) == QUESTIONS:
                continue
            options = ["--format=%H%n%B%x00", "--diff-merges=first-parent", "--no-ext-diff", "--no-textconv", "-U3"]
            shown = subprocess.run(
                ["git", "--git-dir", Path(repos, row["repo"]), "show", *options, row["commit"]], capture_output=True
            )
            message, _, diff = shown.stdout.decode(errors="replace").partition("\0")
            text, places = _numbered(diff)
            if 0 < len(places) <= MOST_LINES:
                taken[row["repo"]] += 1
                commit, _, message = message.partition("\n")
                question = {"repo": row["repo"], "commit": commit, "text": f"{message[:500]}\n{text}", "places": places}
                print(json.dumps(question), file=file)


def _numbered(diff):
    """Return a diff whose changed lines are numbered, and the path, side and line of each."""
    shown, places, lines = [], [], {}
    for line in diff.split("\n"):
        if line.startswith("diff --git "):
            path, lines = line.rpartition(" b/")[2], {}
            shown.append(f"--- {path}")
        elif hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            lines = {"removed": int(hunk[1]), "added": int(hunk[2])}
            shown.append(line[:100])
        elif lines and line[:1] in (" ", "+", "-"):
            side = {"+": "added", "-": "removed"}.get(line[0])
            places += [f"{side} {lines[side]} {path}"] if side else []
            shown.append(f"{f'[{len(places)}]' if side else ''}{line[0]}{line[1:].strip()[:160]}")
            lines = {name: number + (side in (None, name)) for name, number in lines.items()}
    return "\n".join(shown), places


def lines(repos, model="detector"):
    by_repo, weaknesses, hits, starts, lengths = defaultdict(dict), [], [], [], []
    for row in read_rows(HERE / "fixing_lines.csv"):
        by_repo[row["repo"]][row["commit"]] = row
    for repo, rows in by_repo.items():
        for record in gitvec.scan(Path(repos, repo), commits=list(rows), model=model):
            row = rows[record.commit]
            if row["weakness"]:
                weaknesses.append(record.weakness and record.weakness == row["weakness"])
            if row["lines"] and record.evidence:
                first, fixing = record.evidence[0], set(row["lines"].split("|"))
                span = [f"{first.side} {line} {first.path}" for line in range(first.start_line, first.end_line + 1)]
                hits.append(bool(fixing.intersection(span)))
                starts.append(span[0] in fixing)
                lengths.append(len(span))
    named = [right for right in weaknesses if right is not None]
    print(f"{len(named)} of {len(weaknesses)} get a weakness, and {np.mean(named or [0]):.0%} of those the right one")
    print(f"The first evidence holds a fixing line for {np.mean(hits):.0%} of {len(hits)}, and starts at one for")
    print(f"{np.mean(starts):.0%}. Its median length is {np.median(lengths):.0f} lines.")


if __name__ == "__main__":
    {"textbook": textbook, "questions": questions, "lines": lines}[sys.argv[1]](*sys.argv[2:])
