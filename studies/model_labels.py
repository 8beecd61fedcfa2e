"""Choose commits of the training projects for a language model to label, and collect its answers.

Usage: model_labels.py requests CANDIDATES.csv REPOS REQUESTS.jsonl
       model_labels.py collect CANDIDATES.csv ANSWERS.jsonl ROUND

CANDIDATES has the columns repo, commit and chosen_by; candidates.py writes it. `collect` adds the
answers to model_labels.csv beside this script.
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

import gitvec

LABELS = Path(__file__).with_name("model_labels.csv")
COLUMNS = ("repo", "commit", "round", "chosen_by", "probability", "weakness")
TOKENS = 450


def read_rows(path):
    with path.open() as lines:
        return list(csv.DictReader(lines))


def requests(candidates, repos, output):
    by_repo = defaultdict(list)
    for row in read_rows(candidates):
        by_repo[row["repo"]].append(gitvec.ScanRecord(row["commit"], 0, 0, "", None))
    with output.open("w") as lines:
        for repo, records in by_repo.items():
            for request in gitvec.judge_requests(repos / repo, records, top=None, tokens=TOKENS, jobs=1):
                print(json.dumps(request.batch_line), file=lines, flush=True)


def collect(candidates, answers, number):
    judgements = gitvec.read_judge_answers(answers).judgements
    rows = {(row["repo"], row["commit"]): row for row in (read_rows(LABELS) if LABELS.exists() else ())}
    for row in read_rows(candidates):
        if judgement := judgements.get(row["commit"]):
            answer = {"round": number, "probability": judgement.probability, "weakness": judgement.weakness}
            rows[row["repo"], row["commit"]] = row | answer
    with LABELS.open("w") as lines:
        writer = csv.DictWriter(lines, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows[key] for key in sorted(rows))


if __name__ == "__main__":
    {"requests": requests, "collect": collect}[sys.argv[1]](*map(Path, sys.argv[2:]))
