"""How closely a patch scanned without its repository agrees with the same patch scanned with it.

Usage: patches.py REPO...
"""

import re
import subprocess
import sys

import numpy as np
from scipy.stats import spearmanr
from shared import table

import gitvec

COMMITS, TOP = 300, 20
CODE = [f"*.{suffix}" for suffix in "java py js ts go c h cc cs php rb rs kt".split()]


def agreement(repo):
    command = [
        "git",
        "-C",
        repo,
        "log",
        "--patch",
        "--no-merges",
        f"--max-count={COMMITS}",
        "--full-history",
        "--",
        *CODE,
    ]
    patch = subprocess.run(command, capture_output=True, check=True).stdout
    commits, whole, hunks = (
        {record.commit: record.code_score for record in records}
        for records in (
            gitvec.scan(
                repo, commits=re.findall(r"(?m)^commit (\w+)$", patch.decode("latin-1")), paths=CODE, code_only=True
            ),
            gitvec.scan(repo, patch=patch, code_only=True),
            gitvec.scan(patch=patch, code_only=True),
        )
    )
    both = [commit for commit in whole if None not in (whole[commit], hunks[commit])]
    return [
        repo,
        f"{np.mean([whole[commit] == commits[commit] for commit in commits]):.0%}",
        f"{np.mean([(whole[commit] is None) == (hunks[commit] is None) for commit in whole]):.0%}",
        f"{spearmanr([whole[commit] for commit in both], [hunks[commit] for commit in both]).statistic:.2f}",
        len(set(list(whole)[:TOP]) & set(list(hunks)[:TOP])),
    ]


if __name__ == "__main__":
    header = ["Repository", "With it: same score as the commit", "Without: same skips", "Spearman", f"Shared top {TOP}"]
    print(table(header, [agreement(repo) for repo in sys.argv[1:]]))
