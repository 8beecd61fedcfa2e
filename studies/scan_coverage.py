"""Print the share of commits that are neither scored nor free of code. The target is under 0.5%.

Usage: scan_coverage.py [--max-count N] [--jobs N] REPO...
"""

import argparse
from collections import Counter

from shared import table

import gitvec

HEADER = ["Repository", "Commits", "Scored", "Free of code", "Neither", "Share", "Why"]


def row(name, records):
    scored = sum(record.skipped is None for record in records)
    missed = Counter(record.skipped for record in records if record.skipped and not record.skipped.harmless)
    share = missed.total() / max(len(records), 1)
    why = "; ".join(f"{count} {reason}" for reason, count in missed.most_common())
    return [name, len(records), scored, len(records) - scored - missed.total(), missed.total(), f"{share:.2%}", why]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("repos", nargs="+", metavar="REPO")
    parser.add_argument("--max-count", type=int, default=300, help="the newest commits to read of each repository")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    scans = {
        repo: gitvec.scan(repo, max_count=options.max_count, jobs=options.jobs, cache=False) for repo in options.repos
    }
    everything = [record for records in scans.values() for record in records]
    print(table(HEADER, [*(row(repo, records) for repo, records in scans.items()), row("All", everything)]))


if __name__ == "__main__":
    main()
