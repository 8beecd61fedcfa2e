"""What a strong language model adds when it judges the top tenth of each validation project's ranking.

Usage: judge.py WORK REPOS requests REQUESTS.jsonl
       judge.py WORK REPOS measure [ANSWERS.jsonl]

Without ANSWERS, `measure` uses the model's answers that judged_validation.csv holds.
"""

import json
import sys
from collections import defaultdict
from copy import copy
from pathlib import Path

import numpy as np
from detector import scored
from model_labels import read_rows
from shared import table

import gitvec

SHARE = 0.1
ANSWERS = Path(__file__).with_name("judged_validation.csv")


def top_of(score):
    return [
        place
        for project in np.unique(score.projects)
        for places in [np.flatnonzero((score.projects == project) & score.is_code)]
        for place in places[np.argsort(-score.scores[places])][: round(SHARE * len(places))]
    ]


def requests(score, repos, output):
    by_repo, tokens = defaultdict(list), []
    for place in top_of(score):
        by_repo[score.rows[place].repo].append(score.rows[place].id)
    with Path(output).open("w") as lines:
        for repo, commits in by_repo.items():
            for request in gitvec.judge_requests(repos / repo, gitvec.scan(repos / repo, commits=commits), top=None):
                print(json.dumps(request.batch_line), file=lines)
                tokens.append(request.tokens)
    print(f"{len(tokens)} requests of {np.mean(tokens):.0f} input tokens on average")


def measure(score, _repos, answers=None):
    if answers:
        found = gitvec.read_judge_answers(answers).judgements
        ANSWERS.write_text(
            "commit,probability\n" + "".join(f"{key},{found[key].probability}\n" for key in sorted(found))
        )
    probabilities = {row["commit"]: float(row["probability"]) for row in read_rows(ANSWERS)}
    # As in a scan, judged commits come first, by their probability, and ties keep their order.
    judged = copy(score)
    judged.scores = score.scores / 1000 + [1 + probabilities.get(row.id, -1) for row in score.rows]
    lines = [
        [
            name,
            *(
                f"{one.by_project(silent=silent, rate=rate)[:, 1].mean():.0%}"
                for silent in (False, True)
                for rate in (0.01, 0.05)
            ),
        ]
        for name, one in (("score", score), ("With the judge", judged))
    ]
    print(table(["", "Fixes at 1%", "At 5%", "Silent fixes at 1%", "At 5%"], lines))
    is_judged, is_likely = judged.scores >= 1, judged.scores >= 1.5
    for name, chosen in (("listed fixes", score.truth), ("other commits", ~score.truth)):
        print(f"It calls {(is_likely & chosen).sum()} of the {(is_judged & chosen).sum()} {name} that it read a fix")


if __name__ == "__main__":
    work, repos = map(Path, sys.argv[1:3])
    ranking = scored(work, "validation", work / "detector")["score"]
    {"requests": requests, "measure": measure}[sys.argv[3]](ranking, repos, *sys.argv[4:])
