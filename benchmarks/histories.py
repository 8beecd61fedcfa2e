"""Scan whole histories: commits a second, and how many commits with readable code were skipped.

Usage: histories.py REPO...
       histories.py --memory REPO     (peak memory at 2,000 and at 20,000 commits)
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import GITVEC, megabytes, seconds

from gitvec import Reason

# These commits hold no code of the project.
NO_OWN_CODE = {Reason.NO_CODE_FILES, Reason.SUBMODULE, Reason.EXCLUDED}


def history(repo):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        time = seconds([*GITVEC, "scan", repo, "--no-cache", "--format", "jsonl"], out)
        reasons = Counter(json.loads(line)["skipped"] for line in out.read_text().splitlines())
    with_code = sum(count for reason, count in reasons.items() if reason not in NO_OWN_CODE)
    lost = with_code - reasons[None] - reasons[Reason.NO_CODE_CHANGE]
    total = reasons.total()
    cells = [repo, f"{total:,}", f"{total / time:,.0f}", f"{with_code:,}", lost, reasons[Reason.EXCLUDED]]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--memory":
        for count in ("2000", "20000"):
            print(
                count, megabytes([*GITVEC, "scan", sys.argv[2], "--no-cache", "--format", "jsonl", "-n", count]), "MB"
            )
    else:
        print("| Repository | Commits | A second | With code | Of those, lost | Only vendored |")
        for repo in sys.argv[1:]:
            history(repo)
